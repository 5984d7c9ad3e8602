"""verify SCAN SCAN"""

from pathlib import Path

from peer.describing import describe_all
from peer.matching import THRESHOLD


def main(*scans):
    first, second = describe_all(list(map(Path, scans))).features
    score = first @ second
    print(f"{'same person' if score >= THRESHOLD else 'different people'}  (score {score:.3f})")

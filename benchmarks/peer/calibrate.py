"""calibrate FOLDER OUTPUT.json: the threshold that accepts 1% of strangers."""

import json
from pathlib import Path

import numpy as np

from peer.describing import describe_all
from peer.folders import scan_files


def main(folder, output):
    scans = describe_all(scan_files(folder))
    scores = scans.features @ scans.features.T
    threshold = np.quantile(scores[scans.people[:, None] != scans.people], 0.99)
    Path(output).write_text(json.dumps({"threshold": float(threshold)}))
    print(f"Calibrated on {len(scans.paths)} scans.")

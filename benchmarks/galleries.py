"""Time opening, searching and changing a large gallery. It needs about 7 GB of disk for 100,000 people.

python benchmarks/galleries.py [--people 100000] [--cpu]
"""

import argparse
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median

from crowds import crowded
from timing import print_table

import lbp3d
from lbp3d.demo import SAMPLES
from lbp3d.readers import scan_files


def timings(path: Path, clock: Callable[[], float]) -> dict[str, list[float]]:
    seconds = defaultdict(list)

    def timed(label: str, call: Callable[..., object], *arguments: object) -> None:
        start = clock()
        call(*arguments)
        seconds[label].append(clock() - start)

    probes = [lbp3d.normalize(scan) for scan in scan_files(SAMPLES / "probes")]
    newcomer = lbp3d.normalize(scan_files(SAMPLES / "gallery")[0])
    for _ in range(3):
        timed("Open, and a first answer", lambda: lbp3d.Gallery(path).identify(probes[0]))
    gallery = lbp3d.Gallery(path)
    matcher = gallery.matcher()
    for probe in probes:
        timed("Search", matcher.identify, gallery.describer.features(probe))
        timed("See that nothing has changed", gallery.matcher)
    for number in range(15):
        timed("Check and save one scan", gallery.enroll, "newcomer", newcomer)
        timed("Rename", gallery.rename, "newcomer", "renamed")
        gallery.remove("renamed")
        timed("Remove", gallery.remove, f"person {len(gallery) * (number + 1) // 17}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=100_000)
    parser.add_argument("--cpu", action="store_true", help="count processor time, on a busy machine")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        members = lbp3d.Gallery(Path(scratch) / "members.db")
        members.enroll_many((scan.parent.name, scan) for scan in scan_files(SAMPLES / "gallery")[1:])
        members.identify(scan_files(SAMPLES / "probes")[0])
        crowd = crowded(Path(scratch) / "crowd.db", members, options.people, faces=True)
        seconds = timings(crowd.path, time.process_time if options.cpu else time.perf_counter)
    rows = ((job, f"{1000 * median(each):.1f}", f"{1000 * max(each):.1f}") for job, each in seconds.items())
    print_table((f"{options.people:,} people", "Median, ms", "Slowest, ms"), rows)


if __name__ == "__main__":
    main()

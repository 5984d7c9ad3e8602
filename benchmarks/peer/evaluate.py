"""evaluate GALLERY_FOLDER PROBE_FOLDER [OUTPUT_FOLDER]"""

import csv
import json
from pathlib import Path

from peer.describing import describe_all
from peer.folders import scan_files
from peer.matching import scores_by_person
from peer.metrics import rank1_interval, rates


def main(gallery_folder, probe_folder, output=None):
    gallery, probes = describe_all(scan_files(gallery_folder)), describe_all(scan_files(probe_folder))
    people, scores = scores_by_person(probes.features, gallery.features, gallery.people)
    genuine = probes.people[:, None] == people
    summary = rates(scores, genuine) | {"rank1_interval": rank1_interval(scores, genuine, probes.people)}
    print(f"Probes: {len(scores)}.", json.dumps(summary))
    if output:
        from peer.plots import save_curves

        folder = Path(output)
        folder.mkdir(exist_ok=True)
        (folder / "summary.json").write_text(json.dumps(summary))
        with (folder / "scores.csv").open("w", newline="") as file:
            csv.writer(file).writerows(
                (path, person, score)
                for path, row in zip(probes.paths, scores.round(6).tolist(), strict=True)
                for person, score in zip(people, row, strict=True)
            )
        save_curves(scores, genuine, folder)

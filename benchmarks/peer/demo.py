"""demo SAMPLES FOLDER: copy the samples, enrol gallery/, identify probes/ and strangers/, and draw them."""

import shutil
from pathlib import Path

from peer import enroll, gallery
from peer.describing import describe_all
from peer.folders import scan_files
from peer.matching import answer, scores_by_person
from peer.plots import save_sheet


def main(samples, folder):
    folder = Path(shutil.copytree(samples, folder))
    enroll.main(folder / "gallery", folder / "gallery.h5")
    visitors = describe_all(scan_files(folder / "probes") + scan_files(folder / "strangers"))
    names, features = gallery.read(folder / "gallery.h5", "features")
    people, scores = scores_by_person(visitors.features, features, names)
    titles = [f"{answer(people, row)[0] or 'unknown'} {row.max():.2f}" for row in scores]
    for path, title in zip(visitors.paths, titles, strict=True):
        print(path, title)
    save_sheet(list(zip(titles, visitors.images, strict=True)), folder / "result.png", columns=9, inches=1.5)
    print(f"Picture: {folder / 'result.png'}")

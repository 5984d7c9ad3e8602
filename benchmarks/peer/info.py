"""info PATH: what a dataset, scan, store or gallery holds."""

from collections import Counter
from pathlib import Path

from peer.folders import scan_files


def about_scan(path):
    from peer.normalizing import load_face

    print(f"{path}: scan with a nose at {load_face(path).pose[:3, 3].round(1)}")


def about_file(path):
    import h5py
    import numpy as np

    with h5py.File(path) as file:
        if "names" in file:
            return about_people(path, "gallery", file["names"].asstr()[:])
        depth = file["depth"]
        for start in range(0, len(depth), 1024):  # As `lbp3d info` does, read a store through for damage.
            if np.isinf(depth[start : start + 1024]).any():
                raise SystemExit(f"{path} is damaged")
        return about_people(path, "store", file["people"].asstr()[:])


def about_people(path, kind, names):
    print(f"{path}: {kind}", dict(Counter(names)))


def main(path):
    path = Path(path)
    if path.is_dir():
        about_people(path, "dataset", [scan.parent.name for scan in scan_files(path)])
    elif path.suffix == ".h5":
        about_file(path)
    else:
        about_scan(path)

"""The scans of FOLDER/<person>/."""

from pathlib import Path

SUFFIXES = (".png", ".ply", ".obj", ".stl", ".off", ".glb")


def scan_files(path):
    path = Path(path)
    if path.is_file():
        return [path]
    return sorted(file for file in path.rglob("*") if file.suffix in SUFFIXES and ".color." not in file.name)

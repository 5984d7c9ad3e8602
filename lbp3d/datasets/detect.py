"""From a path to a dataset."""

from pathlib import Path

from lbp3d.datasets.dataset import Dataset, Entry
from lbp3d.errors import InputError
from lbp3d.files import PathLike
from lbp3d.readers import scan_files


def open_dataset(path: PathLike) -> Dataset:
    root = Path(path)
    if not root.is_dir():
        raise InputError(f"{root}: no such folder; check the path")
    entries = [
        Entry(file, file.relative_to(root).parts[0]) for file in scan_files(root) if file.parent != root
    ]
    if not entries:
        raise InputError(f"{root}: holds no scans; arrange them as FOLDER/<person>/<scan files>")
    return Dataset(root, "folders", entries)

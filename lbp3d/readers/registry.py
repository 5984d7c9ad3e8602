"""Which files are scans, and the module that reads each."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from pathlib import Path

from lbp3d.files import PathLike
from lbp3d.readers.contents import Contents, Unusable

# The first pattern that fits the lower-case name wins. Each module has `read(path, color) -> Contents`.
DATASET_NAMES = {
    r"depth_\d{4}_s\d_[a-z]+\.(txt|obj)": "eurecom",
    r"\w+_\d{4}_\d{3}_\d{14}_range\.png": "texas",
    r"\w+_depth\.bin": "biwi",
}
EXTENSIONS = {
    ".png": "image",
    ".tif": "image",
    ".tiff": "image",
    ".pgm": "image",
    ".npy": "npy",
    ".obj": "obj",
    ".ply": "mesh",
    ".stl": "mesh",
    ".off": "mesh",
    ".glb": "mesh",
    ".wrl": "vrml",
    ".vrml": "vrml",
    ".wrz": "vrml",
    ".wrl.gz": "vrml",
    ".pcd": "pcd",
    ".xyz": "table",
    ".csv": "table",
    ".tsv": "table",
    ".pts": "table",
    ".asc": "table",
    ".txt": "table",
    ".abs": "frgc",
    ".abs.gz": "frgc",
    ".bnt": "bosphorus",
}
_COLOR_NAME = re.compile(r".*\.color\.\w+|.*_(rgb|color|portrait)\.png")
_HAS_PHOTOGRAPH = (".bnt", ".obj", ".mtl", ".ply", ".wrl")


def _module_name(name: str) -> str | None:
    name = name.lower()
    for pattern, module in DATASET_NAMES.items():
        if re.fullmatch(pattern, name):
            return module
    return next((module for extension, module in EXTENSIONS.items() if name.endswith(extension)), None)


def reader_for(path: Path) -> Callable[[Path, bool], Contents]:
    module = _module_name(path.name)
    if module is None:
        raise Unusable(f"is not a known kind of scan; use one of {' '.join(EXTENSIONS)}")
    return import_module(f"lbp3d.readers.{module}").read


def is_scan_file(path: PathLike) -> bool:
    """Whether a file found in a folder is a scan, and not a companion, a note or a stray."""
    path = Path(path)
    name = path.name.lower()
    module = _module_name(name)
    if module is None or name.startswith(".") or _COLOR_NAME.fullmatch(name):
        return False
    if module == "image":
        return not any(path.with_suffix(suffix).exists() for suffix in _HAS_PHOTOGRAPH)
    return not (module == "table" and name.endswith(".txt"))


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        yield from (Path(parent, name) for name in names)


def scan_files(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """List the scans among files and folders. A path that is missing stays, so that reading reports it."""
    found: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if path.is_dir():
            found += sorted(filter(is_scan_file, _walk(path)))
        elif is_scan_file(path) or not path.exists():
            found.append(path)
    return found

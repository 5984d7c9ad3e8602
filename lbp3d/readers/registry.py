"""The module that reads each kind of file: it has `read(path, color) -> Contents`, and loads on use."""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType

from lbp3d.readers.color import color_places, read_color
from lbp3d.readers.contents import Beside, Contents, Unusable

# The files that only their "folder/name" tells apart, in lower case.
NAMES = {
    "eurecom": re.compile(r".*/depth_\d{4}_s\d_[a-z]+\.(txt|obj)"),
    "texas": re.compile(r".*/(\w+_)?\d{4}_\d{3}_\d+_range\.png"),
    "biwi": re.compile(r".*_depth\.bin"),
    "raw": re.compile(r".*_depth\.raw"),
    "lock3dface": re.compile(r"\d+_kinect_[a-z]+_\d+depth/\d+\.png"),
}
EXTENSIONS = {
    ".png": "png",
    ".tif": "tiff",
    ".tiff": "tiff",
    ".pgm": "pgm",
    ".npy": "npy",
    ".obj": "obj",
    ".ply": "ply",
    ".stl": "stl",
    ".off": "off",
    ".glb": "glb",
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
PICTURES = (".jpg", ".jpeg", ".bmp", ".ppm", ".webp")


def format_of(path: Path) -> str | None:
    name = "/".join((path if len(path.parts) > 1 else path.absolute()).parts[-2:]).lower()
    for module, pattern in NAMES.items():
        if pattern.fullmatch(name):
            return module
    return next((module for extension, module in EXTENSIONS.items() if name.endswith(extension)), None)


def _module(name: str) -> ModuleType:
    is_published = name in (*NAMES, "frgc", "bosphorus") and name != "raw"
    return import_module(f"lbp3d.readers.{'published' if is_published else 'formats'}.{name}")


def reader_for(path: Path) -> Callable[[Path, bool], Contents]:
    if module := format_of(path):
        return _module(module).read
    if path.suffix.lower() in PICTURES:
        return lambda path, color: Contents(depth=read_color(path))
    raise Unusable(f"is not a known kind of scan; use one of {' '.join(EXTENSIONS)}")


def beside(path: Path) -> Beside:
    """The formats that come with other files have a `beside` of their own."""
    module = format_of(path)
    if module in (*NAMES, "frgc", "bosphorus"):
        return _module(module).beside(path)
    return Beside(color_places(path))

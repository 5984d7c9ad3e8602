"""The module that reads each kind of file. It has `read(path, color) -> Contents`."""

import re
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from lbp3d.readers.color import color_places, read_color
from lbp3d.readers.contents import Beside, Contents, Unusable
from lbp3d.readers.formats import (
    exr,
    glb,
    heic,
    mat,
    npy,
    npz,
    obj,
    off,
    pcd,
    pfm,
    pgm,
    ply,
    png,
    raw,
    stl,
    table,
    tiff,
    vrml,
)
from lbp3d.readers.published import biwi, bosphorus, eurecom, frgc, lock3dface, texas

# The files that only their "folder/name" tells apart, in lower case.
NAMES = {
    eurecom: re.compile(r".*/depth_\d{4}_s\d_[a-z]+\.(txt|obj)"),
    texas: re.compile(r".*/(\w+_)?\d{4}_\d{3}_\d+_range\.png"),
    biwi: re.compile(r".*_depth\.bin"),
    lock3dface: re.compile(r"\d+_kinect_[a-z]+_\d+depth/\d+\.png"),
}
EXTENSIONS = {
    png: (".png",),
    tiff: (".tif", ".tiff"),
    pgm: (".pgm",),
    pfm: (".pfm",),
    exr: (".exr",),
    heic: (".heic", ".heif"),
    raw: (".raw", ".bin"),
    npy: (".npy",),
    npz: (".npz",),
    mat: (".mat",),
    obj: (".obj",),
    ply: (".ply",),
    stl: (".stl",),
    off: (".off",),
    glb: (".glb",),
    vrml: (".wrl", ".vrml", ".wrz", ".wrl.gz"),
    pcd: (".pcd",),
    table: (".xyz", ".csv", ".tsv", ".pts", ".asc", ".txt"),
    frgc: (".abs", ".abs.gz"),
    bosphorus: (".bnt",),
}
PICTURES = (".jpg", ".jpeg", ".bmp", ".ppm", ".webp")


def format_of(path: Path) -> ModuleType | None:
    name = "/".join((path if len(path.parts) > 1 else path.absolute()).parts[-2:]).lower()
    for module, pattern in NAMES.items():
        if pattern.fullmatch(name):
            return module
    return next((module for module, extensions in EXTENSIONS.items() if name.endswith(extensions)), None)


def reader_for(path: Path) -> Callable[[Path, bool], Contents]:
    if module := format_of(path):
        return module.read
    if path.suffix.lower() in PICTURES:
        return lambda path, color: Contents(depth=read_color(path))
    known = " ".join(extension for extensions in EXTENSIONS.values() for extension in extensions)
    raise Unusable(f"is not a known kind of scan; use one of {known}")


def beside(path: Path) -> Beside:
    """Where a scan's other files may lie. A format that comes with its own says so with a `beside`."""
    own = getattr(format_of(path), "beside", None)
    return own(path) if own else Beside(color_places(path))

"""Colour images, and finding the one that belongs to a scan."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from lbp3d._support.files import PathLike
from lbp3d.limits import MAX_COLOR_PIXELS, MAX_SCAN_BYTES
from lbp3d.readers.contents import Unusable, check_file, check_limit, decoding, reading
from lbp3d.readers.text import first_file

if TYPE_CHECKING:
    from PIL import Image

# Named, because some of Pillow's other formats start outside programs.
_FORMATS = ("PNG", "JPEG", "BMP", "PPM", "TIFF", "WEBP")
_SUFFIXES = (".png", ".jpg", ".jpeg")
_COLOR_WORDS = ("color", "colour", "rgb")
_DEPTH_WORD = re.compile(r"(?<![a-z])depth(?![a-z])", re.IGNORECASE)


def read_color(path: PathLike) -> np.ndarray:
    """Read a photograph as (H, W, 3) uint8 RGB."""
    with reading(path):
        check_file(Path(path), MAX_SCAN_BYTES)
        return picture_from(path)


def picture_from(file: PathLike | BinaryIO) -> np.ndarray:
    from PIL import Image

    with decoding("picture"), Image.open(file, formats=_FORMATS) as image:
        return pixels_of(image)


def pixels_of(image: "Image.Image") -> np.ndarray:
    check_limit(image.width * image.height, MAX_COLOR_PIXELS, "pixels")
    if image.mode.startswith("I;16"):  # Pillow would clip it to white.
        return np.dstack([(np.asarray(image) >> 8).astype(np.uint8)] * 3)
    return np.array(image.convert("RGB"))


def first_color(places: Iterable[Path]) -> np.ndarray | None:
    path = first_file(places)
    return read_color(path) if path else None


def color_places(path: Path) -> list[Path]:
    """X.color.png for X.png, and then the path with "color" or "rgb" for "depth" in its name or folder."""
    folder = path.parent if path.parent.name else path.absolute().parent
    stems = [path.parent / f"{path.stem}.color", *(path.parent / name for name in _in_color(path.stem))]
    for sibling in _in_color(folder.name):
        stems += [folder.with_name(sibling) / name for name in (path.stem, *_in_color(path.stem))]
    return [stem.with_name(stem.name + suffix) for stem in stems for suffix in _SUFFIXES]


def _in_color(name: str) -> list[str]:
    """The name with each word for colour in place of "depth", in the same case. Empty if it lacks "depth"."""
    if not (found := _DEPTH_WORD.search(name)):
        return []
    words = (
        _COLOR_WORDS if found[0].islower() else [*map(str.title, _COLOR_WORDS), *map(str.upper, _COLOR_WORDS)]
    )
    return [_DEPTH_WORD.sub(word, name) for word in words]


def companion(path: Path) -> np.ndarray | None:
    return first_color(color_places(path))


def fitted(color: np.ndarray, height: int, width: int) -> np.ndarray:
    """Bring registered colour to the size of its depth frame."""
    rows, columns = color.shape[:2]
    if (rows, columns) == (height, width):
        return color
    if abs(columns * height / rows - width) > 1:
        raise Unusable(
            f"is {width}×{height} but its colour image is {columns}×{rows}; register the colour to the depth"
        )
    from PIL import Image

    return np.array(Image.fromarray(color).resize((width, height), Image.Resampling.BILINEAR))


def sampled(image: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """The colours at fractions of an image's width and height; black outside it."""
    height, width = image.shape[:2]
    inside = (across >= 0) & (across <= 1) & (down >= 0) & (down <= 1)
    rows = np.where(inside, down * height, 0).astype(int).clip(max=height - 1)
    columns = np.where(inside, across * width, 0).astype(int).clip(max=width - 1)
    return image[rows, columns] * inside[..., None]


def in_folder(scan: Path, name: str) -> Path | None:
    """The file that a mesh names, if it lies in or below the mesh's own folder."""
    folder, name = scan.parent.resolve(), name.strip().replace("\\", "/")
    # Exporters often write the full path that the file had on their machine.
    for relative in (name, name.rpartition("/")[2]):
        if relative.startswith("/") or ":" in relative:
            continue
        try:
            path = (folder / relative).resolve()
            if path.is_relative_to(folder) and path.is_file():
                return path
        except (OSError, ValueError, RuntimeError):  # A name too long, with a null, or a loop of links.
            continue
    return None

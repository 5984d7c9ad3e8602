"""Colour images, and finding the one that belongs to a scan."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lbp3d._support.files import PathLike
from lbp3d.limits import MAX_COLOR_PIXELS, MAX_SCAN_BYTES
from lbp3d.readers.contents import Unusable, check_file, check_limit, decoding, reading
from lbp3d.readers.text import first_file

if TYPE_CHECKING:
    from PIL import Image

# Named, because some of Pillow's other formats start outside programs.
_FORMATS = ("PNG", "JPEG", "BMP", "PPM", "TIFF", "WEBP")


def read_color(path: PathLike) -> np.ndarray:
    """Read a photograph as (H, W, 3) uint8 RGB."""
    from PIL import Image

    with reading(path):
        check_file(Path(path), MAX_SCAN_BYTES)
        with decoding("picture"), Image.open(path, formats=_FORMATS) as image:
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
    """X.color.png or X.color.jpg, for the scan X.png."""
    return [path.with_suffix(f".color.{kind}") for kind in ("png", "jpg", "jpeg")]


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

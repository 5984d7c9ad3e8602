"""Colour images, and finding the one that belongs to a scan."""

from pathlib import Path

import numpy as np
from PIL import Image

from lbp3d.files import PathLike
from lbp3d.limits import MAX_COLOR_PIXELS, MAX_SCAN_BYTES
from lbp3d.readers.contents import check_file, check_limit, decoding, reading


def read_color(path: PathLike) -> np.ndarray:
    """Read a photograph as (H, W, 3) uint8 RGB."""
    with reading(path):
        check_file(Path(path), MAX_SCAN_BYTES)
        with decoding("picture"), Image.open(path) as image:
            check_limit(image.width * image.height, MAX_COLOR_PIXELS, "pixels")
            return np.array(image.convert("RGB"))


def companion(path: Path) -> np.ndarray | None:
    for suffix in (".color.png", ".color.jpg"):
        if path.with_suffix(suffix).exists():
            return read_color(path.with_suffix(suffix))
    return None

"""16-bit PNG depth frames."""

from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngImageFile

from lbp3d.limits import MAX_PIXELS
from lbp3d.readers.contents import Contents, check_limit, decoding


def read(path: Path, color: bool) -> Contents:
    with decoding("PNG image"), PngImageFile(path) as image:
        return Contents(depth=depth_of(image))


def depth_of(image: Image.Image) -> np.ndarray:
    check_limit(image.width * image.height, MAX_PIXELS, "pixels")
    return np.asarray(
        image if image.mode.startswith(("I", "F")) or image.mode == "L" else image.convert("RGB")
    )

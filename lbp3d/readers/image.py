"""Depth frames saved as PNG, TIFF or PGM."""

from pathlib import Path

import numpy as np
from PIL import Image

from lbp3d.limits import MAX_PIXELS
from lbp3d.readers.contents import Contents, check_limit, decoding


def read(path: Path, color: bool) -> Contents:
    with decoding("image"), Image.open(path) as image:
        check_limit(image.width * image.height, MAX_PIXELS, "pixels")
        return Contents(depth=np.asarray(image))

"""16-bit PNG depth frames."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lbp3d.limits import MAX_PIXELS
from lbp3d.readers.arrays import from_channels
from lbp3d.readers.contents import Contents, check_limit, damaged, decoding

if TYPE_CHECKING:
    from PIL import Image

_UNWRITTEN = 54321


def read(path: Path, color: bool) -> Contents:
    from PIL.PngImagePlugin import PngImageFile

    with decoding("PNG image"), PngImageFile(path) as image:
        check_limit(image.width * image.height, MAX_PIXELS, "pixels")
        with PngImageFile(path) as unread:
            unread.verify()  # Decoding alone skips the checksums.
        if image.tile[0].args in ("RGB;16B", "RGBA;16B"):
            # Pillow keeps each sample's high byte. Told that the order is reversed, it keeps the low one.
            with PngImageFile(path) as low:
                low.tile = [tile._replace(args=f"{image.mode};16L") for tile in low.tile]
                return from_channels(np.asarray(image, np.uint16) << 8 | np.asarray(low))
        if image.mode != "I;16":
            return Contents(depth=depth_of(image))
        # Pillow says nothing when the pixels end before the header's last row, so mark that row.
        image.load_prepare()
        image.im.putpixel((0, image.height - 1), _UNWRITTEN)
        depth = depth_of(image)
        if depth[-1, 0] == _UNWRITTEN and not depth[-1, 1:].any():
            raise damaged(
                f"is cut short: it holds fewer than the {image.height:,} rows that its header promises"
            )
        return Contents(depth=depth)


def depth_of(image: "Image.Image") -> np.ndarray:
    return np.asarray(
        image if image.mode.startswith(("I", "F")) or image.mode == "L" else image.convert("RGB")
    )

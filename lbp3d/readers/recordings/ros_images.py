"""The pixels of ROS Image and CompressedImage messages."""

import re
import struct
from io import BytesIO
from typing import Any

import numpy as np

from lbp3d.limits import MAX_PIXELS
from lbp3d.readers.color import picture_from
from lbp3d.readers.contents import Contents, Unusable, check_limit, excerpt

_DEPTH_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_RGB_CHANNELS = {"rgb8": [0, 1, 2], "rgba8": [0, 1, 2], "bgr8": [2, 1, 0], "bgra8": [2, 1, 0]}
# What compressedDepth puts before its PNG: a format code, and the two numbers that quantised inverse depth.
_DEPTH_HEADER = struct.Struct("<iff")
_PNG = b"\x89PNG"


def is_depth(message: Any) -> bool:
    return _encoding(message) in _DEPTH_TYPES


def is_color(message: Any) -> bool:
    return _encoding(message) in (*_RGB_CHANNELS, "jpeg", "jpg")


def depth_of(message: Any) -> Contents:
    """ROS has integers in millimetres and floats in metres."""
    if not _is_compressed(message):
        kind = np.dtype((">" if message.is_bigendian else "<") + _DEPTH_TYPES[message.encoding])
        return Contents(depth=_rows(message, kind.itemsize).view(kind), unit=1000 if kind.kind == "f" else 1)
    from PIL import Image

    data = message.data.tobytes()
    png = data if data.startswith(_PNG) else data[_DEPTH_HEADER.size :]
    if not png.startswith(_PNG):
        raise Unusable(f"is compressed as '{excerpt(message.format)}'; record depth raw, or as PNG")
    with Image.open(BytesIO(png), formats=["PNG"]) as image:
        check_limit(image.width * image.height, MAX_PIXELS, "pixels")
        counts = np.asarray(image)
    if _encoding(message) != "32FC1":
        return Contents(depth=counts, unit=1)
    _, numerator, offset = _DEPTH_HEADER.unpack_from(data)
    return Contents(depth=np.where(counts > 0, numerator / (counts - np.float32(offset)), 0), unit=1000)


def picture_of(message: Any) -> np.ndarray:
    """(H, W, 3) uint8 RGB."""
    if _is_compressed(message):
        return picture_from(BytesIO(message.data))
    channels = len(message.encoding.removesuffix("8"))
    pixels = _rows(message, channels).reshape(message.height, message.width, channels)
    return pixels[..., _RGB_CHANNELS[message.encoding]]


def _is_compressed(message: Any) -> bool:
    return hasattr(message, "format")


def _encoding(message: Any) -> str:
    """A compressed image's format starts with it, as in "16UC1; compressedDepth png"."""
    return re.split("[; ]", message.format)[0] if _is_compressed(message) else message.encoding


def _rows(message: Any, bytes_a_pixel: int) -> np.ndarray:
    """The bytes of each row, less its padding."""
    rows = message.data.reshape(message.height, message.step)
    return np.ascontiguousarray(rows[:, : message.width * bytes_a_pixel])

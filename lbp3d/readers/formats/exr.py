"""OpenEXR images. Record3D puts metres in the red channel, and renderers in one named Z or depth."""

import re
from contextlib import closing
from pathlib import Path

import numpy as np

from lbp3d.limits import MAX_NUMBERS, MAX_PIXELS
from lbp3d.readers.arrays import from_channels, from_named_arrays
from lbp3d.readers.contents import Contents, check_limit, damaged, decoding

_DEPTH_CHANNEL = re.compile(r"z|.*depth.*", re.IGNORECASE)


def read(path: Path, color: bool) -> Contents:
    with decoding("EXR image"):
        planes = _planes(path)
    if planes.keys() >= set("XYZ"):
        return from_named_arrays(planes)
    depths = {name: plane for name, plane in planes.items() if _DEPTH_CHANNEL.fullmatch(name)}
    if not depths and planes.keys() >= set("RGB"):
        return from_channels(np.dstack([planes[name] for name in "RGB"]))
    return from_named_arrays(depths or {name: plane for name, plane in planes.items() if name != "A"})


def _planes(path: Path) -> dict[str, np.ndarray]:
    import Imath
    import OpenEXR

    header = OpenEXR.File(str(path), header_only=True).header()
    (left, top), (right, bottom) = (corner.tolist() for corner in header["dataWindow"])
    height, width = bottom - top + 1, right - left + 1
    names = [channel.name for channel in header["channels"]]
    check_limit(height * width, MAX_PIXELS, "pixels")
    check_limit(height * width * len(names), MAX_NUMBERS, "numbers")
    # On damaged pixels InputFile raises, where File would print a warning among our results.
    with closing(OpenEXR.InputFile(str(path))) as file:
        if not file.isComplete():
            raise damaged("is cut short: some of its rows are missing")
        channels = file.channels(names, Imath.PixelType(Imath.PixelType.FLOAT))
    return {
        name: np.frombuffer(channel, np.float32).reshape(height, width)
        for name, channel in zip(names, channels, strict=True)
    }

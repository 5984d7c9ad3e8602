"""Snapshots from RealSense Viewer: bare 16-bit pixels, with their size and intrinsics in a CSV file."""

import re
from pathlib import Path

import numpy as np

from lbp3d.readers.color import color_places
from lbp3d.readers.contents import Beside, Contents, Unusable, damaged, decoding, reading
from lbp3d.readers.intrinsics import checked
from lbp3d.readers.text import first_file, numbers_in, read_sidecar


def beside(path: Path) -> Beside:
    return Beside(color_places(path), cameras=[path.with_name(f"{path.stem}_metadata.csv")])


def read(path: Path, color: bool) -> Contents:
    (place,) = beside(path).cameras
    if not (metadata := first_file([place])):
        raise Unusable(f"has no size of its own; keep the viewer's {place.name} beside it")
    with reading(metadata), decoding("RealSense metadata file"):
        fields = dict(re.findall(r'^"?([a-z ]+)"?[,;\t](.*)', read_sidecar(metadata).lower(), re.MULTILINE))
        width, height = (abs(int(numbers_in(fields[f"resolution {axis}"])[0])) for axis in "xy")
        camera = checked([numbers_in(fields[key])[0] for key in ("fx", "fy", "ppx", "ppy")])
    if (size := path.stat().st_size) != 2 * width * height:
        raise damaged(f"has {size:,} bytes, which are not {width}×{height} pixels of 16 bits")
    return Contents(depth=np.fromfile(path, "<u2").reshape(height, width), camera=camera)

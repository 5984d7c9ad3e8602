"""Snapshots from RealSense Viewer: bare 16-bit pixels, with their size and intrinsics in a CSV file."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lbp3d.readers.color import color_places
from lbp3d.readers.contents import Beside, Contents, Unusable, damaged, decoding, reading
from lbp3d.readers.intrinsics import checked
from lbp3d.readers.text import first_file, numbers_in, read_sidecar

# From 0.1 to 16 metres in float16. As counts, these would all be too far away for a face.
_HALF_FLOAT_BITS = (0x2E66, 0x4C00)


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


def frame_of(data: bytes, sizes: Sequence[tuple[int, int]]) -> np.ndarray:
    """Shape headerless pixels as (H, W) depth, in the proportions of one of a camera's (width, height)."""
    frames = []
    for sample in (np.dtype("<u2"), np.dtype("<f4")):
        for across, down in sizes:
            width = math.isqrt(len(data) // sample.itemsize * across // down)
            height = width * down // across
            if width * height * sample.itemsize == len(data):
                pixels = np.frombuffer(data, sample)
                frames += [pixels.reshape(height, width), pixels.reshape(width, height)]
    if not frames:
        known = " or ".join(f"{width}×{height}" for width, height in sizes)
        raise Unusable(
            f"has {len(data):,} bytes, which are not {known} pixels of 16 or 32 bits; "
            "check that it is whole, and that --camera is the one that took it"
            if sizes
            else "does not record its width and height; pass --camera with a name, or a file that has them"
        )
    frame = min(frames, key=_roughness)
    return frame.view("<f2") if frame.itemsize == 2 and _is_half_float(frame) else frame


def _roughness(frame: np.ndarray) -> float:
    """The mean step from one row to the next, which is least when the rows have their true length."""
    return float(np.abs(np.diff(np.nan_to_num(frame.astype(float), posinf=0, neginf=0), axis=0)).mean())


def _is_half_float(samples: np.ndarray) -> bool:
    seen = samples[(samples > 0) & np.isfinite(samples.view("<f2"))]
    least, greatest = _HALF_FLOAT_BITS
    return bool(len(seen) and ((seen >= least) & (seen <= greatest)).mean() > 0.98)

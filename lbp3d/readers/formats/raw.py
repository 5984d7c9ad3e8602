"""Headerless frames. Their size comes from the camera, or from the CSV file that RealSense Viewer saves."""

import math
import re
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np

from lbp3d.geometry.camera import Camera
from lbp3d.limits import MAX_PIXELS
from lbp3d.readers.color import color_places
from lbp3d.readers.contents import Beside, Contents, Unusable, check_limit, damaged, decoding, reading
from lbp3d.readers.intrinsics import checked
from lbp3d.readers.text import first_file, numbers_in, read_sidecar

# From 0.1 to 16 metres in float16. As counts, these would all be too far away for a face.
_HALF_FLOAT_BITS = (0x2E66, 0x4C00)


def beside(path: Path) -> Beside:
    return Beside(color_places(path), cameras=[path.with_name(f"{path.stem}_metadata.csv")])


def read(path: Path, color: bool) -> Contents:
    if not (metadata := first_file(beside(path).cameras)):
        return Contents(headerless=path.read_bytes())
    width, height, camera = _viewer_metadata(metadata)
    if (size := path.stat().st_size) != 2 * width * height:
        raise damaged(f"has {size:,} bytes, which are not {width}×{height} pixels of 16 bits")
    of_color = first_file([path.with_name(f"{path.stem.rpartition('_')[0]}_Color_metadata.csv")])
    if color and of_color:
        color_width, _, color_camera = _viewer_metadata(of_color)
        if not math.isclose(color_camera.fx / color_width, camera.fx / width, rel_tol=0.02):
            raise Unusable(
                "its colour is not registered to its depth; align them before saving, or leave out --color"
            )
    return Contents(depth=np.fromfile(path, "<u2").reshape(height, width), camera=camera)


def _viewer_metadata(path: Path) -> tuple[int, int, Camera]:
    """The width, the height and the camera."""
    with reading(path), decoding("RealSense metadata file"):
        fields = dict(re.findall(r'^"?([a-z ]+)"?[,;\t](.*)', read_sidecar(path).lower(), re.MULTILINE))
        width, height = (max(int(numbers_in(fields[f"resolution {axis}"])[0]), 1) for axis in "xy")
        return width, height, checked([numbers_in(fields[key])[0] for key in ("fx", "fy", "ppx", "ppy")])


def frame_of(data: bytes, sizes: Sequence[tuple[int, int]]) -> np.ndarray:
    """Shape headerless pixels as (H, W) depth, in the proportions of one of a camera's (width, height)."""
    if not sizes:
        raise Unusable(
            "does not record its width and height; pass --camera with a name or a file that has them, "
            "or keep RealSense Viewer's _metadata.csv beside it"
        )
    check_limit(len(data), 4 * MAX_PIXELS, "bytes")
    frames = []
    for sample, (across, down) in product(("<u2", "<f4"), sizes):
        count, left_over = divmod(len(data), np.dtype(sample).itemsize)
        width = math.isqrt(count * across // down)
        height = width * down // across
        if width * height == count and min(width, height) > 1 and not left_over:
            pixels = np.frombuffer(data, sample)
            frames += [pixels.reshape(height, width), pixels.reshape(width, height)]
    if not frames:
        known = " or ".join(f"{width}×{height}" for width, height in sizes)
        raise Unusable(
            f"has {len(data):,} bytes, which are not {known} pixels of 16 or 32 bits; "
            "check that it is whole, and that the camera is the one that took it"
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

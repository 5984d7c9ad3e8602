"""iPhone portraits: a HEIC photograph with a small depth image, whose calibration is in Apple's XMP."""

import re
from io import BytesIO
from pathlib import Path

import numpy as np

from lbp3d.geometry.camera import Camera
from lbp3d.limits import MAX_COLOR_PIXELS, MAX_PIXELS
from lbp3d.readers.color import pixels_of
from lbp3d.readers.contents import Contents, Unusable, check_limit, decoding
from lbp3d.readers.intrinsics import checked

# HEVC's codes for what the grey levels are proportional to. Apple's disparity is 1 / metres.
_DISPARITY = 1


def read(path: Path, color: bool) -> Contents:
    try:
        from pillow_heif import open_heif
    except ImportError:
        raise Unusable('reading HEIC files needs an extra; run pip install "lbp3d[heic]"') from None

    data = path.read_bytes()
    with decoding("HEIC image"):
        photograph = open_heif(BytesIO(data))
        if not photograph.info["depth_images"]:
            raise Unusable("is a photograph with no depth; take it in Portrait mode, and export the original")
        if _apple_field(data, b"Accuracy") == b"relative":
            raise Unusable(
                "holds relative depth, which is no true distance; use a portrait from the TrueDepth camera"
            )
        image = photograph.info["depth_images"][0]
        width, height = image.size
        check_limit(width * height, MAX_PIXELS, "pixels")
        levels = np.atleast_3d(np.asarray(image))[..., 0]
        contents = Contents(
            depth=_metres(levels, image.info["metadata"]), unit=1000.0, camera=_camera(data, width, height)
        )
        if color:
            check_limit(photograph.size[0] * photograph.size[1], MAX_COLOR_PIXELS, "pixels")
            contents.color = pixels_of(photograph.to_pillow())
        return contents


def _metres(levels: np.ndarray, metadata: dict) -> np.ndarray:
    if metadata.get("representation_type") != _DISPARITY or not metadata.keys() >= {"d_min", "d_max"}:
        raise Unusable("does not say what distances its depth image spans; export the original portrait")
    return 1 / np.interp(levels, (0, np.iinfo(levels.dtype).max), (metadata["d_min"], metadata["d_max"]))


def _camera(data: bytes, width: int, height: int) -> Camera | None:
    matrix = re.findall(rb"<rdf:li>([^<]+)", _apple_field(data, b"IntrinsicMatrix"))
    reference = [_apple_field(data, b"IntrinsicMatrixReference" + side) for side in (b"Width", b"Height")]
    if not matrix or not all(reference):
        return None
    # The matrix is for the sensor, and the image may have been turned. Its centre is the same either way.
    focal_length = float(matrix[0]) * max(width, height) / max(map(float, reference))
    return checked([focal_length, focal_length, (width - 1) / 2, (height - 1) / 2])


def _apple_field(data: bytes, name: bytes) -> bytes:
    """A field of the depth image's XMP, which pillow-heif does not hand over. It lies in the file as text."""
    found = re.search(rb"<depthData:%b>(.{0,4096}?)</depthData:" % name, data, re.DOTALL)
    return found[1].strip() if found else b""

"""The fields of camera files and SDK objects: Open3D, OpenCV, ROS, RealSense, Azure and Apple."""

import base64
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from lbp3d.geometry.camera import Camera
from lbp3d.readers.contents import Unusable, excerpt
from lbp3d.readers.intrinsics import CameraMode, checked, from_numbers
from lbp3d.readers.text import numbers_in

Fields = dict[str, Any]

# Keys are compared in lower case, without punctuation.
_MATRIX = ("intrinsicmatrix", "cameramatrix", "k", "camk", "intrinsics", "intrinsic", "mtx")
_LENS = (
    "distortioncoefficients",
    "distortioncoeffs",
    "distcoeffs",
    "distcoeff",
    "distortion",
    "dist",
    "coeffs",
)
_COEFFICIENTS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
_SIZES = (("width", "height"), ("imagewidth", "imageheight"), ("w", "h"))
_FISHEYES = re.compile(r"equidistant|fisheye|kannala|ftheta|^[35]$")  # 3 and 5 in RealSense's numbering
# Of rs.intrinsics, ROS's CameraInfo and Open3D's PinholeCameraIntrinsic.
_ATTRIBUTES = (
    "width height fx fy ppx ppy cx cy model coeffs K D R P k d r p distortion_model intrinsic_matrix"
)
# An Azure Kinect's frame sizes, each with the whole sensor's size at that scale, and the crop's corner.
_AZURE_MODES = {
    "D0": [((640, 576), (1024, 1024), (192, 180)), ((1024, 1024), (1024, 1024), (0, 0))],
    "PV0": [((1920, 1080), (1920, 1440), (0, 180)), ((2048, 1536), (2048, 1536), (0, 0))],
}
_MOST_NESTED = 64  # maps looked at, on each level
_MOST_NUMBERS = 17  # taken from each list


def modes_of(source: Any) -> list[CameraMode]:
    """The modes that numbers, a parsed file or an SDK's object describe."""
    if isinstance(source, list) and source and isinstance(source[0], Mapping):
        source = source[0]  # Apple's apps save the camera again for each frame.
    if isinstance(source, list | tuple | np.ndarray):
        return [CameraMode(from_numbers(_numbers(source)))]
    if not isinstance(source, Mapping):
        source = {name: getattr(source, name) for name in _ATTRIBUTES.split() if hasattr(source, name)}
    if azure := list(_azure_modes(source.get("CalibrationInformation", {}).get("Cameras", []))):
        return azure
    modes = {_mode(fields) for fields in _camera_maps(source)}
    if len(modes) > 1:
        raise Unusable(f"describes {len(modes)} cameras; keep only the one that took the depth")
    if not modes:
        raise Unusable(
            "holds no intrinsics; it needs intrinsic_matrix, camera_matrix, K, or fx, fy, cx and cy"
        )
    return list(modes)


def _camera_maps(tree: Mapping[str, Any], levels: int = 2) -> list[Fields]:
    """The maps that hold intrinsics, at the top or nested, each with the keys of the maps around it."""
    fields = _plain_keys(tree)
    if "fx" in fields or "intrinsicmatrix0" in fields or _matrix(fields, *_MATRIX, "projectionmatrix"):
        return [fields]
    nested = ((key, value) for key, value in fields.items() if levels and isinstance(value, Mapping))
    inner = {key: _camera_maps(value, levels - 1) for key, value in islice(nested, _MOST_NESTED)}
    chosen = [key for key in inner if "depth" in key and inner[key]] or list(inner)
    return [fields | found for key in chosen for found in inner[key]]


def _plain_keys(tree: Mapping[str, Any]) -> Fields:
    return {re.sub(r"^camera\d?\.|[\W_]", "", str(key).lower()): value for key, value in tree.items()}


def _mode(fields: Fields) -> CameraMode:
    reference = _matrix(fields, "intrinsicmatrixreferencedimensions") or _named_numbers(
        fields, "intrinsicreferencedimensionwidth", "intrinsicreferencedimensionheight"
    )
    numbers = (
        _matrix(fields, *_MATRIX)
        or _named_numbers(fields, "fx", "fy", *(("ppx", "ppy") if "ppx" in fields else ("cx", "cy")))
        or _named_numbers(fields, "intrinsicmatrix0", "intrinsicmatrix1", "intrinsicmatrix2")
    )
    sides = next((found for keys in _SIZES if len(found := _named_numbers(fields, *keys)) == 2), None)
    sides = sides or _matrix(fields, "imagesize", "resolution")
    # The app that saves the matrix row by row has already scaled it to the frame, whatever it says.
    if reference and "intrinsicmatrix0" not in fields:
        sides = reference
    size = (round(sides[0]), round(sides[1])) if len(sides) == 2 and min(sides) > 0 else None
    # Record3D and Apple describe the colour image, of which the depth is a smaller copy.
    resizable = bool(reference) or {"w", "h", "k"} <= set(fields)

    projection = _matrix(fields, "projectionmatrix", "p")
    rectified = from_numbers(projection) if len(projection) == 12 and projection[0] > 0 else None
    if rectified and _is_rectified(fields, numbers):
        return CameraMode(rectified, size, resizable, _unit(fields))
    camera = from_numbers(numbers, _lens(fields))
    if size and (table := fields.get("lensdistortionlookup") or fields.get("lensdistortionlookuptable")):
        camera = _with_apple_lens(camera, size, table)
    return CameraMode(camera, size, resizable, _unit(fields), rectified)


def _is_rectified(fields: Fields, raw_matrix: list[float]) -> bool:
    """Whether a ROS camera can only mean its rectified images. A stereo pair's depth is always rectified."""
    turn = _matrix(fields, "rectificationmatrix", "r")
    return (
        str(fields.get("rectified")).lower() == "true"
        or not (raw_matrix and raw_matrix[0] > 0 and np.isfinite(raw_matrix).all())
        or (len(turn) == 9 and any(turn) and not np.allclose(turn, np.eye(3).ravel(), atol=1e-4))
        or not any(_lens(fields))
    )


def _lens(fields: Fields) -> list[float]:
    inner: Fields = next((fields[key] for key in _LENS if isinstance(fields.get(key), Mapping)), {})
    named = fields | _plain_keys(inner)
    coefficients = _matrix(fields, *_LENS, "d") or [float(named.get(key, 0)) for key in _COEFFICIENTS]
    model = str(fields.get("distortionmodel", fields.get("model", ""))).lower()
    if _FISHEYES.search(model) and any(coefficients):
        raise Unusable(
            f"has the fisheye lens model '{excerpt(model)}', which lbp3d lacks; "
            "undistort the frames, and give the intrinsics that result"
        )
    if any(coefficients[len(_COEFFICIENTS) :]) or not np.isfinite(coefficients).all():
        raise Unusable(
            "its lens coefficients cannot be used; give up to eight: k1, k2, p1, p2, k3, k4, k5, k6"
        )
    return coefficients


def _with_apple_lens(camera: Camera, size: tuple[int, int], table: Any) -> Camera:
    """Apple lists how much the lens magnifies, at even steps from the centre to the farthest corner."""
    gains = (
        np.frombuffer(base64.b64decode(table), "<f4") if isinstance(table, str) else np.array(table, float)
    )
    corner = math.hypot(max(camera.cx, size[0] - camera.cx), max(camera.cy, size[1] - camera.cy))
    radii = np.linspace(0, corner / camera.fx, len(gains))
    k1, k2, k3 = np.linalg.lstsq(radii[:, None] ** [2, 4, 6], gains, rcond=None)[0]
    return replace(camera, distortion=(k1, k2, 0, 0, k3))


def _azure_modes(cameras: list[Fields]) -> Iterator[CameraMode]:
    """The depth camera's modes, and the colour camera's for depth that was aligned to it."""
    for entry in cameras:
        cx, cy, fx, fy, k1, k2, k3, k4, k5, k6, *rest = _numbers(entry["Intrinsics"]["ModelParameters"])
        p2, p1 = rest[2:4] if len(rest) >= 4 else (0, 0)
        for size, (across, whole), (left, top) in _AZURE_MODES.get(
            entry["Location"].rpartition("Location")[2], []
        ):
            # The parameters are fractions of the sensor. Early units calibrated only its middle 16:9.
            down = across * entry["SensorHeight"] / entry["SensorWidth"]
            row = cy * down + (whole - down) / 2
            pinhole = (fx * across, fy * down, cx * across - left - 0.5, row - top - 0.5)
            yield CameraMode(checked(pinhole, (k1, k2, p1, p2, k3, k4, k5, k6)), size, resizable=True)


def _unit(fields: Fields) -> float | None:
    """depth_scale is metres a count to RealSense, mm a count to BOP, and counts a metre to Open3D."""
    scale = float(fields.get("depthscale") or fields.get("depthmapfactor") or 0)
    if not 0 < scale < math.inf:
        return None
    return scale * 1000 if scale <= 0.01 else scale if scale < 100 else 1000 / scale


def _matrix(fields: Fields, *keys: str) -> list[float]:
    """The first of these fields that holds several numbers."""
    return next((numbers for key in keys if len(numbers := _numbers(fields.get(key))) > 1), [])


def _named_numbers(fields: Fields, *keys: str) -> list[float]:
    return [number for key in keys for number in _numbers(fields.get(key))]


def _numbers(value: Any, levels: int = 2) -> list[float]:
    """Flatten a number, a text, a list of rows, or a matrix in the manner of OpenCV and ROS."""
    if isinstance(value, Mapping):
        value = value.get(
            "data", [value["width"], value["height"]] if set(value) == {"width", "height"} else None
        )
    if isinstance(value, list | tuple | np.ndarray):
        # The limits matter, because YAML aliases can nest a small file into a vast one.
        parts = [_numbers(part, levels - 1) for part in value[:_MOST_NUMBERS] if levels]
        return [number for part in parts for number in part or [math.nan]]  # A gap must not shift the rest.
    if isinstance(value, str):
        return numbers_in(value[:1000]) if re.fullmatch(r"[-+.,;\deE\s()\[\]]+", value[:1000]) else []
    return [float(value)] if isinstance(value, int | float | np.number) else []

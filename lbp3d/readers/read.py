"""From a path or an array to a `Scan`."""

import math
import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from lbp3d._support.files import PathLike
from lbp3d.errors import InputError
from lbp3d.geometry.camera import Camera
from lbp3d.limits import MAX_PIXELS, MAX_POINTS, MAX_SCAN_BYTES, MAX_TRIANGLES
from lbp3d.readers.arrays import check_spread, from_array
from lbp3d.readers.cameras import CameraLike, ChosenCamera, camera_file, choose_camera, frame_sizes
from lbp3d.readers.color import companion, fitted
from lbp3d.readers.contents import Contents, Unusable, check_file, check_limit, damaged, decoding, reading
from lbp3d.readers.formats.raw import frame_of
from lbp3d.readers.lenses import undistorted
from lbp3d.readers.registry import beside, reader_for
from lbp3d.readers.text import first_file
from lbp3d.readers.units import (
    FITS_A_HEAD,
    check_byte_order,
    check_depth_scale,
    cloud_units,
    extent_of,
    frame_units,
    sample_of,
)
from lbp3d.scan import Provenance, Scan

_FROM_FORMAT = "from the file or its format"
_SATURATED = 65535
_PLACEHOLDER = 999_999  # Scanners mark missing points with this, or with something larger.


def read_scan(
    source: PathLike | ArrayLike | Scan,
    *,
    camera: CameraLike | None = None,
    depth_scale: float | None = None,
    color: bool = False,
) -> Scan:
    """Read a depth frame, a cloud or a mesh into millimetres, and undo the distortion of a frame's lens.

    Args:
        source: a file, (H, W) depth, or (N, 3) points. A `Scan` is only undistorted, if it needs that.
        camera: a frame's intrinsics, as a `Camera`, a file, (fx, fy, cx, cy), a 3×3 matrix, a name such as
            "kinect-v2", an `rs.intrinsics` or a ROS `CameraInfo`. By default, the nearest camera.json in or
            above the file's folder.
        depth_scale: millimetres a count. By default, the camera's own, millimetres or metres, whichever
            shows a face.
        color: also read the scan's colour, if it has any.

    Raises:
        InputError: naming the file, the cause and the remedy.
    """
    if isinstance(source, Scan):
        return undistorted(source)
    if not isinstance(source, str | os.PathLike):
        with reading("the array"), decoding("array"):
            contents = from_array(np.ma.filled(np.asanyarray(source), 0))
        return scan_from(contents, "the array", camera=camera, depth_scale=depth_scale)
    path = Path(source)
    with reading(path):
        check_file(path, MAX_SCAN_BYTES)
        contents = reader_for(path)(path, color)
        if color and contents.color is None and contents.points is None:
            contents.color = companion(path)
    return scan_from(contents, str(path), camera=camera, depth_scale=depth_scale, path=path)


def scan_from(
    contents: Contents,
    name: str,
    *,
    camera: CameraLike | None = None,
    depth_scale: float | None = None,
    path: Path | None = None,
) -> Scan:
    """Make a scan of a file's numbers. A camera file is looked for only above `path`, if that is given."""
    if depth_scale is not None and not 0 < depth_scale < math.inf:
        raise InputError(f"--depth-scale is {depth_scale}; give millimetres a count, such as 1 or 0.25")
    with reading(name):
        if contents.points is not None:
            return _cloud(contents, contents.points, name, depth_scale)
        counts = contents.depth
        if counts is None:
            assert contents.headerless is not None
            counts = frame_of(contents.headerless, frame_sizes(camera, path))
        _check_counts(counts)
        height, width = counts.shape
        if camera is None and contents.camera:
            chosen = ChosenCamera(contents.camera, _FROM_FORMAT)
        else:
            chosen = choose_camera(width, height, camera, path, "/".join(path.parts[-2:]) if path else "")
        return undistorted(_frame(contents, counts, name, depth_scale, chosen))


def companion_files(path: PathLike, *, camera: CameraLike | None = None, color: bool = False) -> list[Path]:
    """The camera, landmark and colour files that bear on how a scan is read, less a mesh's textures."""
    path = Path(path)
    places = beside(path)
    wanted = [*places.cameras, *places.landmarks, *(places.color if color else ())]
    found = [camera_file(camera, path), *(first_file([place]) for place in wanted)]
    return list(dict.fromkeys(filter(None, found)))


def _check_counts(counts: np.ndarray) -> None:
    if counts.itemsize == 1:
        kind = "an 8-bit preview" if counts.ndim == 2 else "a colour picture or colourised depth"
        raise Unusable(
            f"is {kind}, which holds no true distances; save the raw depth as 16-bit PNG or as NPY"
        )
    check_limit(counts.size, MAX_PIXELS, "pixels")
    if not counts.size:
        raise damaged("has no pixels")
    check_byte_order(counts)


def _frame(
    contents: Contents, counts: np.ndarray, name: str, scale: float | None, chosen: ChosenCamera
) -> Scan:
    depth, camera = counts.astype(np.float32, order="C"), chosen.camera
    np.putmask(depth, (depth <= 0) | (depth == _SATURATED) | (depth >= _PLACEHOLDER), np.nan)
    if scale and len(seen := sample_of(depth)[0]):
        check_depth_scale(scale, seen[len(seen) // 2])
    known = scale or contents.unit
    unit, *others = [known] if known else frame_units(depth, camera, chosen.unit)
    provenance = _provenance(unit, scale, contents.unit)
    if not known and unit == chosen.unit:
        provenance = provenance._replace(unit_reason="the camera's own")
    if unit != 1:
        depth *= np.float32(unit)
    return Scan(
        depth=depth,
        camera=camera,
        color=None if contents.color is None else fitted(contents.color, *depth.shape),
        landmarks=_frame_landmarks(contents.nose, depth, camera),
        other_scales=tuple(other / unit for other in others),
        source=name,
        provenance=provenance._replace(camera_reason=chosen.reason, camera_name=chosen.name),
    )


def _provenance(unit: float, given: float | None, own: float | None) -> Provenance:
    if given:
        return Provenance(unit)
    return Provenance(unit, _FROM_FORMAT) if own else Provenance(unit, FITS_A_HEAD, is_guess=True)


def _frame_landmarks(nose: np.ndarray | None, depth: np.ndarray, camera: Camera) -> dict[str, np.ndarray]:
    if nose is None or not ((nose >= 0) & (nose < depth.shape[::-1])).all():
        return {}
    column, row = map(round, nose)
    patch = depth[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
    if np.isnan(patch).all():
        return {}
    right, down = camera.rays(np.array(column), np.array(row))
    return {"nose": np.array([right, -down, -1], np.float32) * np.nanmedian(patch)}


def _cloud(contents: Contents, points: np.ndarray, name: str, scale: float | None) -> Scan:
    check_limit(len(points), MAX_POINTS, "points")
    # Copied unless the reader made it: a caller's array, or a mapped file, always arrives as a view.
    points = np.require(points, np.float32, ["C_CONTIGUOUS", "OWNDATA", "WRITEABLE", "ENSUREARRAY"])
    color, triangles = contents.color, contents.triangles
    if triangles is None or not len(triangles):
        triangles = None
    else:
        check_limit(len(triangles), MAX_TRIANGLES, "triangles")
        if not 0 <= triangles.min() <= triangles.max() < len(points):
            raise damaged(f"has a face with a corner that is not among its {len(points):,} vertices")
        triangles = triangles.astype(np.int32, order="C", copy=False)
    kept = _real_points(points, is_mesh=triangles is not None)
    if not kept.any():
        raise Unusable("holds no points; check the file's extension, or export the scan again")
    if not kept.all():
        points, color = points.compress(kept, axis=0), None if color is None else color[kept]
        if triangles is not None:
            triangles = (np.cumsum(kept, dtype=np.int32) - 1)[triangles[kept[triangles].all(1)]]
    check_spread(points)
    if scale:
        check_depth_scale(scale, extent_of(points))
    # Other programs write the data sets' formats too, and some of them in metres.
    own = contents.unit if contents.unit and extent_of(points) > 20 else None
    unit, *others = [known] if (known := scale or own) else cloud_units(points, triangles is not None)
    if unit != 1:
        points *= np.float32(unit)
    has_nose = contents.nose is not None and (np.abs(contents.nose) < _PLACEHOLDER).all()
    return Scan(
        points=points,
        triangles=triangles,
        color=None if color is None else _bytes_of(color),
        landmarks={"nose": np.array(contents.nose, np.float32) * np.float32(unit)} if has_nose else {},
        other_scales=tuple(other / unit for other in others),
        source=name,
        provenance=_provenance(unit, scale, own),
    )


def _real_points(points: np.ndarray, is_mesh: bool) -> np.ndarray:
    """Which points do not stand for missing ones, as those at the origin of a cloud do."""
    in_range = points.min(initial=0) > -_PLACEHOLDER and points.max(initial=0) < _PLACEHOLDER
    if in_range and (is_mesh or not (points[:, 2] == 0).any()):
        return np.ones(len(points), bool)
    x, y, z = np.abs(points).T
    largest = np.maximum(np.maximum(x, y), z)
    return (largest < _PLACEHOLDER) & (is_mesh | (largest > 0))


def _bytes_of(color: np.ndarray) -> np.ndarray:
    """Files give colour from 0 to 1, or from 0 to 255."""
    if color.dtype.kind == "f":
        color = np.nan_to_num(color)
        color = (color * (255 if color.max() <= 1 else 1)).round().clip(0, 255)
    return np.ascontiguousarray(color, np.uint8)

"""From a path or an array to a `Scan`."""

import math
import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from lbp3d._support.files import PathLike
from lbp3d.errors import InputError
from lbp3d.limits import MAX_PIXELS, MAX_POINTS, MAX_SCAN_BYTES, MAX_TRIANGLES
from lbp3d.readers.arrays import from_array
from lbp3d.readers.cameras import CameraLike, camera_file, intrinsics_for
from lbp3d.readers.color import companion, fitted
from lbp3d.readers.contents import Contents, Unusable, check_file, check_limit, damaged, decoding, reading
from lbp3d.readers.intrinsics import Intrinsics
from lbp3d.readers.lenses import undistorted
from lbp3d.readers.registry import beside, reader_for
from lbp3d.readers.text import first_file
from lbp3d.readers.units import check_depth_scale, cloud_units, extent_of, frame_units
from lbp3d.scan import Scan

_SATURATED = 65535
_PLACEHOLDER = 999_999  # Scanners mark missing points with this, or with something larger.


def read_scan(
    source: PathLike | ArrayLike | Scan,
    *,
    camera: CameraLike | None = None,
    depth_scale: float | None = None,
    color: bool = False,
) -> Scan:
    """Read a depth frame, a cloud or a mesh into millimetres.

    Args:
        source: a file, (H, W) depth, or (N, 3) points. A `Scan` is returned as it is.
        camera: a frame's intrinsics, as a `Camera`, a file, (fx, fy, cx, cy), a 3×3 matrix or a name
            such as "kinect-v2". By default, the nearest camera.json in or above the file's folder.
        depth_scale: millimetres a count. By default, a guess that the face finder confirms.
        color: also read the scan's colour, if it has any.

    Raises:
        InputError: naming the file, the cause and the remedy.
    """
    if isinstance(source, Scan):
        return undistorted(source)
    if depth_scale is not None and not 0 < depth_scale < math.inf:
        raise InputError(f"--depth-scale is {depth_scale}; give millimetres a count, such as 1 or 0.25")
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    name = str(path or "the array")
    with reading(name):
        if path:
            check_file(path, MAX_SCAN_BYTES)
            contents = reader_for(path)(path, color)
            if color and contents.color is None and contents.depth is not None:
                contents.color = companion(path)
        else:
            with decoding("array"):
                contents = from_array(np.ma.filled(np.asanyarray(source), 0))
        if contents.depth is not None:
            return undistorted(_frame(contents, contents.depth, name, depth_scale, camera, path))
        assert contents.points is not None
        return _cloud(contents, contents.points, name, depth_scale)


def companion_files(path: PathLike, *, camera: CameraLike | None = None, color: bool = False) -> list[Path]:
    """The camera, landmark and colour files that bear on how a scan is read, less a mesh's textures."""
    path = Path(path)
    places = beside(path)
    wanted = [*places.cameras, *places.landmarks, *(places.color if color else ())]
    found = [camera_file(camera, path), *(first_file([place]) for place in wanted)]
    return list(dict.fromkeys(filter(None, found)))


def _frame(
    contents: Contents,
    counts: np.ndarray,
    name: str,
    scale: float | None,
    given: CameraLike | None,
    path: Path | None,
) -> Scan:
    if counts.itemsize == 1:
        kind = "an 8-bit preview" if counts.ndim == 2 else "a colour picture or colourised depth"
        raise Unusable(
            f"is {kind}, which holds no true distances; save the raw depth as 16-bit PNG or as NPY"
        )
    height, width = counts.shape
    check_limit(counts.size, MAX_PIXELS, "pixels")
    if not counts.size:
        raise damaged("has no pixels")
    own = contents.camera if given is None else None
    camera, _, _, usual = Intrinsics(own) if own else intrinsics_for(width, height, given, path)
    depth = counts.astype(np.float32, order="C")
    np.putmask(depth, (depth <= 0) | (depth == _SATURATED) | (depth >= _PLACEHOLDER), np.nan)
    sample = depth.ravel()[:: 1 + depth.size // 997]
    if scale and len(seen := sample[np.isfinite(sample)]):
        check_depth_scale(scale, float(np.median(seen)))
    unit, *others = [known] if (known := scale or contents.unit) else frame_units(depth, camera, usual)
    if unit != 1:
        depth *= np.float32(unit)
    landmarks = {}
    if contents.nose is not None and ((contents.nose >= 0) & (contents.nose < (width, height))).all():
        column, row = map(round, contents.nose)
        patch = depth[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
        if np.isfinite(patch).any():
            ray = [(column - camera.cx) / camera.fx, (camera.cy - row) / camera.fy, -1]
            landmarks["nose"] = np.array(ray, np.float32) * np.nanmedian(patch)
    return Scan(
        depth=depth,
        camera=camera,
        color=None if contents.color is None else fitted(contents.color, height, width),
        landmarks=landmarks,
        other_scales=tuple(other / unit for other in others),
        source=name,
    )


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

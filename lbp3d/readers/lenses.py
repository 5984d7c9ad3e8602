"""Undistorting a frame, so that everything after the reader sees a pinhole camera."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from lbp3d._support.jit import fast_kernel
from lbp3d.geometry.camera import Camera
from lbp3d.scan import RawFrame, Scan

_WIDEST_RAY = np.tan(np.radians(60))
_LEAST_GROWTH, _MOST_GROWTH = 1.05, 2.0  # of a frame's sides
_NEGLIGIBLE_SHIFT = 0.5  # pixels
_EDGE = 0.02  # Neighbours whose depths differ by more than this share lie on different surfaces.


def undistorted(scan: Scan) -> Scan:
    """The frame that a pinhole of the same focal length would have taken, grown to hold the whole view."""
    if scan.depth is None or scan.camera is None or not scan.camera.distortion:
        return scan
    pinhole, places = _pinhole_and_places(scan.camera, scan.depth.shape)
    if places is None:
        return replace(scan, camera=pinhole)
    depth = _remap_depth(np.ascontiguousarray(scan.depth, np.float32), places)
    color = None if scan.color is None else _remap_color(np.ascontiguousarray(scan.color, np.uint8), places)
    return replace(
        scan, depth=depth, camera=pinhole, color=color, raw=RawFrame(scan.camera, scan.depth.shape)
    )


@lru_cache(maxsize=4)
def _pinhole_and_places(lens: Camera, shape: tuple[int, int]) -> tuple[Camera, np.ndarray | None]:
    """The pinhole, and the raw column and row that each of its pixels shows: None if the lens moves none."""
    pinhole = replace(lens, distortion=())
    some = pinhole.unproject(np.ones(shape, np.float32))[::8, ::8]
    if np.abs(lens.project(some) - pinhole.project(some)).max() < _NEGLIGIBLE_SHIFT:
        return pinhole, None
    reach = _unfolded_reach(lens)
    first, last = _corners_of_view(lens, np.array(shape[::-1]), min(reach, _WIDEST_RAY))
    pinhole = replace(pinhole, cx=float(lens.cx - first[0]), cy=float(lens.cy - first[1]))
    width, height = (last - first + 1).astype(int)
    points = pinhole.unproject(np.ones((height, width), np.float32))
    places = np.ascontiguousarray(lens.project(points)[..., :2], np.float32)
    places[np.hypot(points[..., 0], points[..., 1]) > reach] = -1
    return pinhole, places


def _corners_of_view(lens: Camera, size: np.ndarray, widest_ray: float) -> tuple[np.ndarray, np.ndarray]:
    """The first and last column and row that a pinhole needs, to see as far along each axis as the lens."""
    rays = np.linspace(-widest_ray, widest_ray, 2001)[:, None]
    across, down = (lens.project(rays * axis - (0, 0, 1)) for axis in ([1, 0, 0], [0, -1, 0]))
    raw = np.column_stack([across[:, 0], down[:, 1]])
    straight = rays * (lens.fx, lens.fy) + (lens.cx, lens.cy)
    seen = np.where((raw >= 0) & (raw <= size - 1), straight, size // 2)
    margin = size * (_MOST_GROWTH - 1) / 2
    first = np.clip(seen.min(axis=0), -margin, 0).round()
    last = np.clip(seen.max(axis=0), size - 1, size - 1 + margin).round()
    return (np.zeros(2), size - 1) if (last - first < size * _LEAST_GROWTH).all() else (first, last)


def _unfolded_reach(lens: Camera) -> float:
    """Past some angle a lens's polynomial turns back, and would show the frame again in a mirror."""
    radii = np.linspace(0, 4, 2001)
    radial = replace(lens, distortion=tuple(np.multiply(lens.distortion, [1, 1, 0, 0, 1, 1, 1, 1])))
    with np.errstate(all="ignore"):
        rising = np.diff(radial.project(radii[:, None] * (1, 0, 0) - (0, 0, 1))[:, 0]) > 0
    return float(radii[np.argmin(np.append(rising, False))])


@fast_kernel
def _remap_depth(depth: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Bilinear within one surface, and the nearest pixel at an edge or a hole."""
    height, width = depth.shape
    out = np.full((places.shape[0], places.shape[1]), np.nan, np.float32)
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            x, y = places[row, column, 0], places[row, column, 1]
            if not (0 <= x < width - 1 and 0 <= y < height - 1):
                continue
            left, top = np.uint32(x), np.uint32(y)
            right, bottom = left + np.uint32(1), top + np.uint32(1)
            x, y = x - np.float32(left), y - np.float32(top)
            a, b, c, d = depth[top, left], depth[top, right], depth[bottom, left], depth[bottom, right]
            if abs(a - d) + abs(b - c) < np.float32(2 * _EDGE) * a and abs(a - b) < np.float32(_EDGE) * a:
                upper = a + x * (b - a)
                out[row, column] = upper + y * (c + x * (d - c) - upper)
            else:
                out[row, column] = depth[bottom if y > 0.5 else top, right if x > 0.5 else left]
    return out


@fast_kernel
def _remap_color(color: np.ndarray, places: np.ndarray) -> np.ndarray:
    height, width = color.shape[:2]
    out = np.zeros((places.shape[0], places.shape[1], 3), np.uint8)
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            x, y = places[row, column, 0], places[row, column, 1]
            if not (0 <= x < width - 1 and 0 <= y < height - 1):
                continue
            left, top = int(x), int(y)
            x, y = x - left, y - top
            for channel in range(3):
                upper = (1 - x) * color[top, left, channel] + x * color[top, left + 1, channel]
                lower = (1 - x) * color[top + 1, left, channel] + x * color[top + 1, left + 1, channel]
                out[row, column, channel] = upper + y * (lower - upper) + 0.5
    return out

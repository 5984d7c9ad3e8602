"""From a depth image and a fitted template to a clean surface on the cylinder.

Repair works on the difference between the scan and the fitted template. That difference is smooth where
the face is not, so averaging it removes noise and closes holes without rounding off the nose or lips.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lbp3d.face import cylinder
from lbp3d.face.fit import Fit
from lbp3d.face.template import template
from lbp3d.geometry.camera import Camera, Intrinsics
from lbp3d.geometry.filters import smooth
from lbp3d.geometry.raster import rasterize
from lbp3d.geometry.rotation import transformed

# How far outside or inside the fitted face the skin may lie, in mm. Further out is a hand, hair or a spike.
_OUTSIDE, _INSIDE = 11.0, 14.0
# Finer pixels than this add nothing that the cylinder's cells can hold.
_FINEST_PIXEL = 0.9
_HOLE_SIGMA, _HOLE_SUPPORT = 3.5, 0.55


class Unwrapped(NamedTuple):
    """The radius of the scan, and that of the fitted template, on the cylinder."""

    radius: np.ndarray
    fitted: np.ndarray


def unwrap(depth: np.ndarray, camera: Camera, fit: Fit) -> Unwrapped:
    """Draw the pixels about the face, joined into triangles, on the cylinder."""
    corners = camera.project(transformed(fit.points[::7], fit.pose))
    pixel_size = max(-fit.pose[2, 3], 1) / camera.fx
    stride, margin = int(np.ceil(_FINEST_PIXEL / pixel_size - 0.2)) or 1, 10 / pixel_size
    left, top = np.clip(corners[:, :2].min(axis=0) - margin, 0, depth.shape[::-1]).astype(int)
    right, bottom = np.clip(corners[:, :2].max(axis=0) + margin, 0, depth.shape[::-1]).astype(int)
    window = np.ascontiguousarray(depth[top : bottom + 1 : stride, left : right + 1 : stride])
    points = _lift(window, left, top, stride, camera.intrinsics, fit.pose)
    triangles = _join(window, 7 + 3 * stride * pixel_size)
    drawn = rasterize(cylinder.to_cells(points), triangles, cylinder.SHAPE)
    return Unwrapped(-drawn[..., 0], template_radius(fit.points))


def template_radius(points: np.ndarray) -> np.ndarray:
    """The template's mesh, with its points moved to `points`, on the cylinder."""
    return -rasterize(cylinder.to_cells(points), template().triangles, cylinder.SHAPE)[..., 0]


def repair(scan: Unwrapped) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the clean radius, the mask of what was measured, and the noise that was found."""
    # The template's facets must not show in the result.
    fitted = scan.fitted + _facet_detail()
    difference = scan.radius - fitted
    occluded = np.where(np.isnan(difference), difference, difference > _OUTSIDE)
    # The rim of an occluder is blurred into the skin, so it goes too.
    difference[(smooth(occluded, 1.2)[0] > 0.12) | (occluded > 0) | (difference < -_INSIDE)] = np.nan
    broad, support = smooth(difference, _HOLE_SIGMA)
    difference[support < 0.25] = np.nan
    detail = np.abs(difference - broad)
    known = detail[np.isfinite(detail)][::5]
    noise = 1.48 * float(np.median(known)) if known.size else 0.0
    difference[detail > 4 * noise + 3] = np.nan
    measured = np.isfinite(difference)
    fine, _ = smooth(difference, min(0.45 + 1.1 * noise, 2.6))
    radius = fitted + np.where(measured, fine, np.where(support > _HOLE_SUPPORT, broad, np.float32(np.nan)))
    return radius, measured, noise


@lru_cache(maxsize=1)
def _facet_detail() -> np.ndarray:
    face = template()
    return np.clip(np.nan_to_num(face.radius - template_radius(face.points)), -0.4, 0.4)


def _lift(
    window: np.ndarray, left: int, top: int, stride: int, intrinsics: Intrinsics, pose: np.ndarray
) -> np.ndarray:
    """Each pixel's place in the face's frame."""
    fx, fy, cx, cy = intrinsics
    rows, columns = (stride * np.arange(length) for length in window.shape)
    right, up = (left + columns - cx) / fx, (cy - top - rows[:, None]) / fy
    origin = pose[:3, 3] @ pose[:3, :3]
    axes = [
        window * (right * x + (up * y - z)) - origin[axis] for axis, (x, y, z) in enumerate(pose[:3, :3].T)
    ]
    return np.stack(axes, axis=-1, dtype=np.float32).reshape(-1, 3)


def _join(window: np.ndarray, jump: float) -> np.ndarray:
    """Two triangles for each square of pixels, but none across a jump in depth."""
    width = window.shape[1]
    pixels = np.arange(window.size, dtype=np.int32).reshape(window.shape)[:-1, :-1]
    b, c = window[:-1, 1:], window[1:, :-1]
    low, high = np.minimum(b, c), np.maximum(b, c)
    halves = []
    for a, corner in ((window[:-1, :-1], 0), (window[1:, 1:], width + 1)):
        first = pixels[np.maximum(a, high) - np.minimum(a, low) < jump]
        halves.append(np.stack([first + corner, first + 1, first + width], axis=1))
    return np.concatenate(halves)

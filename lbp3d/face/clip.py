"""Fusing several frames of one person into one cleaner face."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lbp3d.face import cylinder
from lbp3d.face.surface import Face

# A cell further than this from the frames' median, in mm, is taken for a blink, a word or a fault.
_TOLERANCE = 4.0


def average_faces(faces: Sequence[Face]) -> Face:
    """One face from several that are known to be one person's. It has the pose of the best."""
    best = max(faces, key=lambda face: face.quality)
    radii = np.stack([_moved_onto(face, best) for face in faces])
    known = np.isfinite(radii)
    lower_middle = np.maximum(known.sum(axis=0, keepdims=True) - 1, 0) // 2
    median = np.take_along_axis(np.sort(radii, axis=0), lower_middle, axis=0)
    kept = np.abs(radii - median) < _TOLERANCE
    measured = np.stack([face.measured for face in faces]) & kept
    precision = np.array([1 / (face.noise**2 + 0.1) for face in faces], np.float32)[:, None, None]
    weights = kept * np.where(measured, precision, 0.01 * precision)
    with np.errstate(invalid="ignore"):
        radius = (np.nan_to_num(radii) * weights).sum(axis=0) / weights.sum(axis=0)
    return replace(
        best,
        radius=radius.astype(np.float32),
        measured=measured.any(axis=0),
        noise=best.noise / len(faces) ** 0.5,
        color=_mean_color(faces),
    )


def _moved_onto(face: Face, target: Face) -> np.ndarray:
    """Each frame is aligned on its own. Take out the small rigid motion that is left between two."""
    points = cylinder.to_points(face.radius)
    normals = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
    outward = (points - [0, 0, cylinder.AXIS_Z]) * [1, 0, 1] / face.radius[..., None]
    # How the radius of each cell changes with each of the six motions.
    slant = np.sum(normals * outward, axis=2, keepdims=True)
    motions = np.nan_to_num(np.concatenate([np.cross(points, normals), normals], axis=2) / slant)
    difference = target.radius - face.radius
    usable = (np.abs(difference) < 2 * _TOLERANCE) & (np.abs(motions[..., 3:]).max(axis=2) < 2)
    motion = np.linalg.lstsq(motions[usable], difference[usable], rcond=1e-4)[0]
    return face.radius + np.clip(motions @ motion, -_TOLERANCE, _TOLERANCE).astype(np.float32)


def _mean_color(faces: Sequence[Face]) -> np.ndarray | None:
    colored = [(face.color, np.isfinite(face.radius)) for face in faces if face.color is not None]
    if not colored:
        return None
    colors, seen = zip(*colored, strict=True)
    return (np.sum(colors, axis=0) / np.maximum(np.sum(seen, axis=0), 1)[..., None]).round().astype(np.uint8)

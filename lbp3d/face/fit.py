"""Fitting the template's pose and shape to a depth image, by robust projective point-to-plane ICP."""

from functools import cache
from typing import NamedTuple

import numpy as np

from lbp3d.face.template import template
from lbp3d.geometry.camera import Camera, Intrinsics
from lbp3d.geometry.filters import sample
from lbp3d.geometry.linear import dot_rows, solve_bordered
from lbp3d.jit import fast_kernel

IDENTITY_MODES, EXPRESSION_MODES = 20, 8

# Each round's outlier distance in mm, and whether it may change the shape as well as the pose.
_ROUNDS = np.array([(22, 0), (16, 1), (12, 1), (9, 1), (7, 1), (6, 1), (6, 1)], np.float32)
# Errors are alike over about this many mm² of skin, and have about this variance there.
_PATCH_AREA, _VARIANCE = 120.0, 3.0
# Surfaces that face the camera less squarely than this cosine are taken as unseen.
_GRAZING = 0.15
# Slanted surfaces read about this many mm × (1 − cos) too far, give or take the spread.
_BIAS, _BIAS_SPREAD = 3.0, 3.5
_POSE_TERMS = 7  # Three of rotation, three of translation, and the sensor's slope bias.


class Fit(NamedTuple):
    """`gaps` is how far the scan lies outside each template point: NaN for no depth, inf if turned away."""

    pose: np.ndarray
    weights: np.ndarray
    points: np.ndarray
    gaps: np.ndarray


@cache
def _modes() -> tuple[np.ndarray, np.ndarray]:
    face = template()
    modes = np.concatenate([face.identity[:IDENTITY_MODES], face.expression[:EXPRESSION_MODES]])
    return modes.reshape(len(modes), -1), np.einsum("kvi,vi->kv", modes, face.normals, order="C")


def fit_template(depth: np.ndarray, camera: Camera, pose: np.ndarray) -> Fit:
    """Refine a pose that is within about 15 mm and 20°."""
    face, pose = template(), pose.astype(np.float64)
    return Fit(pose, *_fit(depth, camera.intrinsics, pose, face.points, face.normals, face.areas, *_modes()))


@fast_kernel
def _fit(
    depth: np.ndarray,
    intrinsics: Intrinsics,
    pose: np.ndarray,
    mean: np.ndarray,
    normals: np.ndarray,
    areas: np.ndarray,
    modes: np.ndarray,
    normal_modes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count = len(mean)
    points, weights = mean.copy(), np.zeros(len(modes), np.float32)
    flat_points = points.reshape(count * 3)
    gaps, cosines, trust = (
        np.empty(count, np.float32),
        np.empty(count, np.float32),
        np.empty(count, np.float32),
    )
    bias = 0.0
    for round_ in range(len(_ROUNDS)):
        limit, free_modes = _ROUNDS[round_, 0], int(_ROUNDS[round_, 1]) * len(modes)
        terms = _POSE_TERMS + free_modes
        _measure(depth, intrinsics, pose, points, normals, gaps, cosines)
        design = np.empty((terms + 1, count), np.float32)
        for v in range(count):
            slope = -cosines[v] * (1 - cosines[v])
            gap = gaps[v] - bias * slope
            # Hair, beards and hands all lie outside the skin, so that side is trusted less.
            excess = gap / (0.75 * limit if gap > 0 else limit)
            inlier = abs(excess) < 1
            # The square root of Tukey's biweight, times that of the evidence this point carries.
            evidence = np.sqrt(areas[v] * min(1.0, 2 * abs(cosines[v])) / (_PATCH_AREA * _VARIANCE))
            trust[v] = weight = (1 - excess**2) * evidence if inlier else 0.0
            for axis in range(3):
                a, b = (axis + 1) % 3, (axis + 2) % 3
                design[axis, v] = weight * (points[v, a] * normals[v, b] - points[v, b] * normals[v, a])
                design[3 + axis, v] = weight * normals[v, axis]
            design[6, v], design[terms, v] = weight * slope, weight * gap if inlier else 0.0
        for mode in range(free_modes):
            target, source = design[_POSE_TERMS + mode], normal_modes[mode]
            for v in range(count):
                target[v] = trust[v] * source[v]
        system = dot_rows(design, design)
        for axis in range(3):
            system[axis, axis] += 1 / 0.1**2
            system[3 + axis, 3 + axis] += 1 / 6.0**2
        system[6, 6] += 1 / _BIAS_SPREAD**2
        system[terms, 6] -= (bias - _BIAS) / _BIAS_SPREAD**2
        for mode in range(free_modes):
            system[_POSE_TERMS + mode, _POSE_TERMS + mode] += 1
            system[terms, _POSE_TERMS + mode] -= weights[mode]
        step = solve_bordered(system)
        _move(pose, step)
        bias += step[6]
        for mode in range(free_modes):
            change, source = step[_POSE_TERMS + mode], modes[mode]
            weights[mode] += change
            for index in range(count * 3):
                flat_points[index] += change * source[index]
    _measure(depth, intrinsics, pose, points, normals, gaps, cosines)
    for v in range(count):
        gaps[v] += bias * cosines[v] * (1 - cosines[v])
    return weights, points, gaps


@fast_kernel
def _measure(
    depth: np.ndarray,
    intrinsics: Intrinsics,
    pose: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    gaps: np.ndarray,
    cosines: np.ndarray,
) -> None:
    fx, fy, cx, cy = intrinsics
    for v in range(len(points)):
        x, y, z, nx, ny, nz = pose[0, 3], pose[1, 3], pose[2, 3], 0.0, 0.0, 0.0
        for axis in range(3):
            p, n = points[v, axis], normals[v, axis]
            x, y, z = x + pose[0, axis] * p, y + pose[1, axis] * p, z + pose[2, axis] * p
            nx, ny, nz = nx + pose[0, axis] * n, ny + pose[1, axis] * n, nz + pose[2, axis] * n
        facing = -(nx * x + ny * y + nz * z)
        cosines[v] = facing / np.sqrt(x * x + y * y + z * z)
        gaps[v] = np.inf
        if cosines[v] > _GRAZING and z < 0:
            inverse = -1 / z
            gaps[v] = facing * (1 - sample(depth, cx + fx * x * inverse, cy - fy * y * inverse) * inverse)


@fast_kernel
def _move(pose: np.ndarray, step: np.ndarray) -> None:
    """Apply a small turn and shift in the face's own frame, through the turn's quaternion."""
    a, b, c = step[0] / 2.0, step[1] / 2.0, step[2] / 2.0
    scale = 2 / (1 + a * a + b * b + c * c)
    for row in range(3):
        x, y, z = pose[row, 0], pose[row, 1], pose[row, 2]
        pose[row, 3] += x * step[3] + y * step[4] + z * step[5]
        u, v, w = y * c - z * b, z * a - x * c, x * b - y * a
        pose[row, 0] = x + scale * (u + v * c - w * b)
        pose[row, 1] = y + scale * (v + w * a - u * c)
        pose[row, 2] = z + scale * (w + u * b - v * a)

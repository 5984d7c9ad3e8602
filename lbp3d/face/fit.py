"""Fitting the template's pose and shape to a depth image, by robust projective point-to-plane ICP."""

from functools import cache
from typing import NamedTuple

import numpy as np

from lbp3d._support.jit import fast_kernel
from lbp3d.face.template import template
from lbp3d.geometry.camera import Camera, Intrinsics
from lbp3d.geometry.filters import sample
from lbp3d.geometry.linear import dot_rows, solve_bordered

IDENTITY_MODES, EXPRESSION_MODES = 32, 12

# Each round's outlier distance in mm, whether it may change the shape, and whether it renews the normals.
_ROUNDS = np.array(
    [(22, 0, 0), (16, 1, 0), (12, 1, 0), (9, 1, 1), (7, 1, 0), (6, 1, 1), (6, 1, 0)], np.float32
)
# A face that was fitted in the frame before is already close, in shape and in pose.
_FOLLOWING_ROUNDS = np.array([(22, 0, 0), (14, 0, 0), (9, 1, 0), (6, 1, 0)], np.float32)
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
def _modes() -> np.ndarray:
    """(modes, 3, V), so that the kernels' loops run along the points."""
    face = template()
    modes = np.concatenate([face.identity[:IDENTITY_MODES], face.expression[:EXPRESSION_MODES]])
    return modes.transpose(0, 2, 1).copy()


def fit_template(depth: np.ndarray, camera: Camera, pose: np.ndarray) -> Fit:
    """Refine a pose that is within about 15 mm and 20°."""
    return _refined(depth, camera, pose, np.zeros(len(_modes()), np.float32), template().points, _ROUNDS)


def follow_fit(depth: np.ndarray, camera: Camera, pose: np.ndarray, last: Fit) -> Fit:
    """`fit_template` in half the time, starting from the shape that the face had in the last frame."""
    return _refined(depth, camera, pose, last.weights.copy(), last.points, _FOLLOWING_ROUNDS)


def _refined(
    depth: np.ndarray,
    camera: Camera,
    pose: np.ndarray,
    weights: np.ndarray,
    points: np.ndarray,
    rounds: np.ndarray,
) -> Fit:
    face, pose = template(), pose.astype(np.float64)
    points, gaps = _fit(
        depth, camera.intrinsics, pose, weights, points.T.copy(), face.triangles, face.areas, _modes(), rounds
    )
    return Fit(pose, weights, points, gaps)


@fast_kernel
def _fit(
    depth: np.ndarray,
    intrinsics: Intrinsics,
    pose: np.ndarray,
    weights: np.ndarray,
    points: np.ndarray,
    triangles: np.ndarray,
    areas: np.ndarray,
    modes: np.ndarray,
    rounds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Changes `pose`, `weights` and the (3, V) `points` in place. Returns the (V, 3) points and the gaps."""
    count = points.shape[1]
    normals = _normals(points, triangles)
    gaps, cosines, trust = (
        np.empty(count, np.float32),
        np.empty(count, np.float32),
        np.empty(count, np.float32),
    )
    bias = 0.0
    for round_ in range(len(rounds)):
        limit, free_modes = rounds[round_, 0], int(rounds[round_, 1]) * len(modes)
        terms = _POSE_TERMS + free_modes
        if rounds[round_, 2]:
            normals = _normals(points, triangles)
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
                design[axis, v] = weight * (points[a, v] * normals[b, v] - points[b, v] * normals[a, v])
                design[3 + axis, v] = weight * normals[axis, v]
            design[6, v], design[terms, v] = weight * slope, weight * gap if inlier else 0.0
        for mode in range(free_modes):
            target, move = design[_POSE_TERMS + mode], modes[mode]
            for v in range(count):
                along = move[0, v] * normals[0, v] + move[1, v] * normals[1, v] + move[2, v] * normals[2, v]
                target[v] = trust[v] * along
        system = dot_rows(design, design, True)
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
            change = step[_POSE_TERMS + mode]
            weights[mode] += change
            for axis in range(3):
                target, source = points[axis], modes[mode, axis]
                for v in range(count):
                    target[v] += change * source[v]
    _measure(depth, intrinsics, pose, points, normals, gaps, cosines)
    for v in range(count):
        gaps[v] += bias * cosines[v] * (1 - cosines[v])
    return points.T.copy(), gaps


@fast_kernel
def _normals(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    normals = np.zeros(points.shape, np.float32)
    for a, b, c in triangles:
        for axis in range(3):
            first, second = points[(axis + 1) % 3], points[(axis + 2) % 3]
            cross = (first[b] - first[a]) * (second[c] - second[a])
            cross -= (second[b] - second[a]) * (first[c] - first[a])
            for corner in (a, b, c):
                normals[axis, corner] += cross
    for v in range(points.shape[1]):
        scale = 1 / np.sqrt(normals[0, v] ** 2 + normals[1, v] ** 2 + normals[2, v] ** 2)
        for axis in range(3):
            normals[axis, v] *= scale
    return normals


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
    for v in range(len(gaps)):
        x, y, z, nx, ny, nz = pose[0, 3], pose[1, 3], pose[2, 3], 0.0, 0.0, 0.0
        for axis in range(3):
            p, n = points[axis, v], normals[axis, v]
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

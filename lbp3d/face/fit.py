"""Fitting the template's pose and shape to a depth image, by robust projective point-to-plane ICP."""

from functools import cache
from typing import NamedTuple

import numpy as np

from lbp3d._support.jit import fast_kernel
from lbp3d.face.template import template
from lbp3d.geometry.camera import Camera, Intrinsics
from lbp3d.geometry.filters import sample
from lbp3d.geometry.linear import blend, dot_rows, solve_bordered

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
# One over the variance of each term: of a round's turn in radians and shift in mm, the bias, and the modes.
_PRIOR_PRECISIONS = (
    np.array([0.1] * 3 + [6.0] * 3 + [_BIAS_SPREAD] + [1] * (IDENTITY_MODES + EXPRESSION_MODES)) ** -2
)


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
    """Python leads the rounds, since one large kernel would take seconds to compile."""
    face, modes = template(), _modes()
    pose, points = pose.astype(np.float64), points.T.copy()
    normals, bias = _normals(points), 0.0
    gaps, cosines = np.empty((2, points.shape[1]), np.float32)
    for limit, changes_shape, renews_normals in rounds:
        if renews_normals:
            normals = _normals(points)
        _measure(depth, camera.intrinsics, pose, points, normals, bias, gaps, cosines)
        terms = _POSE_TERMS + (len(modes) if changes_shape else 0)
        design = np.empty((terms + 1, len(gaps)), np.float32)
        _fill_design(points, normals, modes, face.areas, cosines, gaps, limit, design)
        system = dot_rows(design, design, True)
        system.reshape(-1)[: -1 : terms + 2] += _PRIOR_PRECISIONS[:terms]  # The diagonal.
        system[terms, 6] -= (bias - _BIAS) / _BIAS_SPREAD**2
        system[terms, _POSE_TERMS:terms] -= weights[: terms - _POSE_TERMS]
        step = solve_bordered(system)
        _move(pose, step)
        bias += float(step[6])
        if changes_shape:
            weights += step[_POSE_TERMS:]
            points = blend(points, modes, step[_POSE_TERMS:])
    _measure(depth, camera.intrinsics, pose, points, normals, bias, gaps, cosines)
    return Fit(pose, weights, points.T.copy(), gaps)


def _normals(points: np.ndarray) -> np.ndarray:
    sums = np.zeros_like(points)
    _add_triangle_normals(points, template().triangles, sums)
    return sums / np.linalg.norm(sums, axis=0)


@fast_kernel
def _add_triangle_normals(points: np.ndarray, triangles: np.ndarray, sums: np.ndarray) -> None:
    for triangle in range(len(triangles)):
        a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
        for axis in range(3):
            i, j = (axis + 1) % 3, (axis + 2) % 3
            cross = (points[i, b] - points[i, a]) * (points[j, c] - points[j, a])
            cross -= (points[j, b] - points[j, a]) * (points[i, c] - points[i, a])
            for corner in (a, b, c):
                sums[axis, corner] += cross


@fast_kernel
def _fill_design(
    points: np.ndarray,
    normals: np.ndarray,
    modes: np.ndarray,
    areas: np.ndarray,
    cosines: np.ndarray,
    gaps: np.ndarray,
    limit: float,
    design: np.ndarray,
) -> None:
    """A row for each term, with how far it moves each point along its normal. The last row is the gaps."""
    trust = design[-1]  # Borrowed until the gaps take its place.
    for v in range(len(trust)):
        # Hair, beards and hands all lie outside the skin, so that side is trusted less.
        excess = gaps[v] / (0.75 * limit if gaps[v] > 0 else limit)
        # The square root of Tukey's biweight, times that of the evidence this point carries.
        squareness = 2 * abs(cosines[v]) if abs(cosines[v]) < 0.5 else 1
        evidence = np.sqrt(areas[v] * squareness / (_PATCH_AREA * _VARIANCE))
        trust[v] = (1 - excess * excess) * evidence if abs(excess) < 1 else 0
    for axis in range(3):
        a, b = (axis + 1) % 3, (axis + 2) % 3
        for v in range(len(trust)):
            design[axis, v] = trust[v] * (points[a, v] * normals[b, v] - points[b, v] * normals[a, v])
            design[3 + axis, v] = trust[v] * normals[axis, v]
    for mode in range(len(design) - 1 - _POSE_TERMS):
        for v in range(len(trust)):
            x, y, z = modes[mode, 0, v], modes[mode, 1, v], modes[mode, 2, v]
            along = x * normals[0, v] + y * normals[1, v] + z * normals[2, v]
            design[_POSE_TERMS + mode, v] = trust[v] * along
    for v in range(len(trust)):
        design[6, v] = trust[v] * cosines[v] * (cosines[v] - 1)
        design[-1, v] = trust[v] * gaps[v] if trust[v] > 0 else 0


@fast_kernel
def _measure(
    depth: np.ndarray,
    intrinsics: Intrinsics,
    pose: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    bias: float,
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
            column, row = np.float32(cx + fx * x * inverse), np.float32(cy - fy * y * inverse)
            seen = sample(depth, column, row)
            gaps[v] = facing * (1 - seen * inverse) + bias * cosines[v] * (1 - cosines[v])


def _move(pose: np.ndarray, step: np.ndarray) -> None:
    """Apply a small turn and shift in the face's own frame, through the turn's quaternion."""
    a, b, c = (step[:3] / 2).tolist()
    cross = np.array([[0, -c, b], [c, 0, -a], [-b, a, 0]])
    pose[:3, 3] += pose[:3, :3] @ step[3:6]
    pose[:3, :3] += pose[:3, :3] @ (cross + cross @ cross) * (2 / (1 + a * a + b * b + c * c))

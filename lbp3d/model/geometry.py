"""The geometry stream: what a surface says about its owner, with no network.

A face is the template plus identity, plus what changes from scan to scan: pose, expression, the sensor's
biases and smooth errors. All are linear and Gaussian, so the changing parts integrate out exactly, and what
was not seen simply adds no evidence. That lets a left profile be compared with a frontal scan.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from lbp3d.face import cylinder
from lbp3d.face.surface import Face
from lbp3d.face.template import template
from lbp3d.geometry.filters import resample
from lbp3d.geometry.linear import blend, dot_rows, solve_bordered
from lbp3d.geometry.vectors import unit
from lbp3d.scoring.conditions import Conditions
from lbp3d.scoring.geometry import IDENTITY_MODES

_EXPRESSION_MODES = 16
_LOWER = np.tril_indices(IDENTITY_MODES + 1)
# Errors are alike over about this many mm² of skin.
_PATCH_AREA = 80.0
# Each round's outlier distance in mm.
_ROUNDS = (8.0, 3.0, 2.5)
_DETAIL_OUTLIER = 3.0
_AXIS = np.array([0, 0, cylinder.AXIS_Z], np.float32)
_SLOPE_BIAS, _SLOPE_BIAS_SPREAD = 4.0, 6.0


class _Basis(NamedTuple):
    """Unit-variance modes: `moves` shift the template's points, and `along_normals` is what that shows.

    `growth` is the share by which each identity mode widens and lengthens the face.
    """

    moves: np.ndarray
    along_normals: np.ndarray
    errors: np.ndarray
    level_normals: np.ndarray
    growth: np.ndarray


class Shape(NamedTuple):
    """The template fitted to a face.

    Attributes:
        gaussian: the precision and information of the identity's weights, and their log evidence, packed.
        identity: the likeliest weights.
        residuals: how far the skin lies outside each fitted point, in millimetres; NaN where unseen.
        facing: the cosine at which the sensor saw each point.
    """

    gaussian: np.ndarray
    identity: np.ndarray
    residuals: np.ndarray
    facing: np.ndarray

    @property
    def relief(self) -> np.ndarray:
        """The residuals: damped if they are outliers or were seen at a slant, and 0 if unseen."""
        residuals = np.nan_to_num(self.residuals)
        return self.facing * residuals / (1 + (residuals / _DETAIL_OUTLIER) ** 2)

    @property
    def detail(self) -> np.ndarray:
        """A unit vector of what the template's modes cannot express, such as folds and the shape of lids."""
        return unit(self.relief * np.sqrt(template().areas))


@cache
def _basis() -> _Basis:
    face, axes = template(), np.eye(3)[:, None]
    identity = face.identity[:IDENTITY_MODES]
    rigid = [0.08 * np.cross(axes, face.points), np.broadcast_to(5 * axes, (3, *face.points.shape))]
    moves = np.concatenate([*rigid, face.expression[:_EXPRESSION_MODES], identity]).astype(np.float32)
    x, y = face.points[:, 0], face.points[:, 1]
    blobs = [
        np.exp(-((x - a) ** 2 + (y - b) ** 2) / 30**2) for a in (-60, -22, 22, 60) for b in range(-80, 81, 32)
    ]
    outward = (face.points - np.average(face.points, 0, face.areas)) * [1, 1, 0]
    weighted = outward * face.areas[:, None]
    return _Basis(
        moves,
        np.einsum("kvi,vi->kv", moves, face.normals),
        0.6 * np.array(blobs),
        face.normals * np.array([1, 0, 1], np.float32),
        np.tensordot(identity, weighted, 2) / np.sum(weighted * outward),
    )


def fit_shape(face: Face) -> Shape:
    mean, basis = template(), _basis()
    facing = np.clip(mean.normals @ face.viewpoint, 0, 1)
    slope = -facing * (1 - facing)
    design = np.vstack(
        [slope * _SLOPE_BIAS_SPREAD, basis.errors, basis.along_normals, slope], dtype=np.float32
    )
    moving = slice(1 + len(basis.errors), -1)
    precision = mean.areas * np.minimum(1.5 * facing, 1) / (_PATCH_AREA * (1 + (0.7 * face.noise) ** 2))
    radius = np.where(face.measured, face.radius, np.float32(np.nan))
    weights = np.zeros(len(design), np.float32)
    for limit in _ROUNDS:
        points = blend(mean.points, basis.moves, weights[moving])
        cells = cylinder.to_cells(points)
        slant = np.einsum("vi,vi->v", points - _AXIS, basis.level_normals) / -cells[:, 2]
        gaps = (resample(radius, cells[:, :2].copy()) + cells[:, 2]) * slant
        observed = blend(gaps - _SLOPE_BIAS * slope, design[moving], weights[moving])
        residuals = blend(observed, design, -weights)
        trust = np.nan_to_num(precision / (1 + (residuals / limit) ** 2))
        design[-1] = np.nan_to_num(observed)
        weighted = design * np.sqrt(trust, dtype=np.float32)
        system = dot_rows(weighted, weighted, True) + np.eye(len(design), dtype=np.float32)
        weights[:-1] = solve_bordered(system)
    factor = np.tril(system[-IDENTITY_MODES - 1 :, -IDENTITY_MODES - 1 :])
    factor[-1, -1] = 0
    packed = dot_rows(factor, factor, True)[_LOWER]
    packed[-1] = np.sum(factor[-1] ** 2) / 2 - np.log(factor.diagonal()[:-1]).sum()
    return Shape(packed, weights[-IDENTITY_MODES - 1 : -1], residuals, facing)


def conditions_of(face: Face, shape: Shape, masked: bool) -> Conditions:
    seen, areas = np.isfinite(shape.residuals), template().areas
    exposed = areas * shape.facing**2
    return Conditions(
        sideways=abs(face.viewpoint[0]),
        upward=face.viewpoint[1],
        noise=face.noise,
        coverage=areas @ seen / areas.sum(),
        visible=exposed @ seen / max(exposed.sum(), 1),
        misfit=float(np.median(np.abs(shape.residuals[seen]))) if seen.any() else 0.0,
        atypicality=shape.identity @ shape.identity,
        size=shape.identity @ _basis().growth,
        masked=masked,
        pixels=0 if face.box is None else face.box[3] - face.box[1],
        rightward=face.viewpoint[0],
    )

"""Finding faces in one depth image: a network points at noses, and the fitted template has to agree."""

from functools import cache
from typing import NamedTuple

import numpy as np

from lbp3d.face.fit import Fit, fit_template
from lbp3d.face.patches import find_candidates
from lbp3d.face.pointer import Layers, follow, look
from lbp3d.face.template import load_arrays, template
from lbp3d.geometry.camera import Camera
from lbp3d.geometry.filters import despeckle
from lbp3d.geometry.rotation import pose_matrix

_HEAD_RADIUS, _FITS_A_HEAD = 110.0, 3
_SKIN_TOLERANCE = 6.0


class Detection(NamedTuple):
    """`evidence` is above 0 for a face."""

    fit: Fit
    evidence: float


def denoise(depth: np.ndarray) -> np.ndarray:
    """The image that the locator and the fit work on."""
    return despeckle(depth, 14.0)


def locate(clean: np.ndarray, camera: Camera, nose: np.ndarray | None = None) -> list[Detection]:
    """The best fit to each thing in a denoised image that may be a face. `nose` is one more place to look."""
    centres = find_candidates(clean, camera)
    if nose is not None:
        centres = np.vstack([nose, centres])
    centres, rotations = follow(_bundled_layers(), clean, camera, centres)
    detections = []
    while len(centres):
        same_head = np.linalg.norm(centres - centres[0], axis=1) < _HEAD_RADIUS
        starts = _distinct(centres[same_head], rotations[same_head])
        fits = [fit_template(clean, camera, start) for start in starts]
        detections.append(max((_weigh(clean, camera, fit) for fit in fits), key=lambda found: found.evidence))
        centres, rotations = centres[~same_head], rotations[~same_head]
    return detections


def quality(fit: Fit) -> float:
    """The share of the template that lies on the scan."""
    areas = template().areas
    return float(areas @ _closeness(fit) / areas.sum())


def _closeness(fit: Fit) -> np.ndarray:
    return np.fmax(1 - (fit.gaps / _SKIN_TOLERANCE) ** 2, 0)


def _weigh(clean: np.ndarray, camera: Camera, fit: Fit) -> Detection:
    """A face is where the network expects it, lies on the scan, and does not hang in front of it."""
    nose, rotation = fit.pose[None, :3, 3], fit.pose[:3, :3]
    (logit,), (pointed,), (turned,) = look(_bundled_layers(), clean, camera, nose)
    weights = _importance() * ~np.isposinf(fit.gaps)
    weights /= max(weights.sum(), 1)
    agreeing, absent = weights @ _closeness(fit), weights @ (fit.gaps < -_SKIN_TOLERANCE)
    drift = np.linalg.norm(pointed - nose) / 10 + np.linalg.norm(turned - rotation) / 0.3
    return Detection(fit, float(min(logit, 8) + 12 * (agreeing - 0.6) - 12 * absent - drift))


@cache
def _importance() -> np.ndarray:
    """The nose and eyes count most: a beard or a fringe may cover the rest."""
    face = template()
    return face.areas * (0.15 + np.exp(-0.5 * np.sum((face.points - (0, 25, -20)) ** 2, axis=1) / 30**2))


@cache
def _bundled_layers() -> Layers:
    arrays = load_arrays("locator.npz")
    return [(arrays[f"weights{index}"], arrays[f"bias{index}"]) for index in range(len(arrays) // 2)]


def _distinct(centres: np.ndarray, rotations: np.ndarray) -> list[np.ndarray]:
    """The first few poses that differ enough to lead to different fits."""
    poses: list[np.ndarray] = []
    while len(centres) and len(poses) < _FITS_A_HEAD:
        shifts = np.linalg.norm(centres - centres[0], axis=1)
        turns = np.linalg.norm(rotations - rotations[0], axis=(1, 2))
        alike = (shifts < 12) & (turns < 0.4)
        poses.append(pose_matrix(rotations[0], centres[0]))
        centres, rotations = centres[~alike], rotations[~alike]
    return poses

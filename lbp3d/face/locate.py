"""Finding faces in one depth image: a network points at noses, and the fitted template has to agree."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from lbp3d.face.evidence import signs
from lbp3d.face.fit import Fit, fit_template
from lbp3d.face.patches import find_candidates
from lbp3d.face.pointer import Layers, follow
from lbp3d.face.template import load_arrays
from lbp3d.geometry.camera import Camera
from lbp3d.geometry.filters import despeckle
from lbp3d.geometry.rotation import pose_matrix

HEAD_RADIUS, _FITS_A_HEAD = 110.0, 8
_BEYOND_DOUBT = 12.0
_CANDIDATES_AT_ONCE = 800


class Detection(NamedTuple):
    """`evidence` is the log odds that the fit is to a face."""

    fit: Fit
    evidence: float


def denoise(depth: np.ndarray) -> np.ndarray:
    """The image that the locator and the fit work on."""
    return despeckle(depth, 14.0)


def locate(clean: np.ndarray, camera: Camera, nose: np.ndarray | None = None) -> list[Detection]:
    """The best fit to each thing in a denoised image that may be a face.

    `nose` is one more place to look.
    """
    candidates = find_candidates(clean, camera)
    if nose is not None:
        candidates = np.vstack([nose, candidates])
    detections: list[Detection] = []
    for first in range(0, len(candidates), _CANDIDATES_AT_ONCE):
        detections += detect(clean, camera, candidates[first : first + _CANDIDATES_AT_ONCE])
        if any(detection.evidence > 0 for detection in detections):
            break
    return detections


def detect(clean: np.ndarray, camera: Camera, candidates: np.ndarray) -> list[Detection]:
    """The best fit to each head that the network points at from (N, 3) places."""
    heads = likely_poses(_locator()[0], clean, camera, candidates)
    return [_best_fit(clean, camera, starts) for starts in heads]


def judge(clean: np.ndarray, camera: Camera, fit: Fit) -> Detection:
    """Weigh the signs that a fit is to a face."""
    layers, sign_weights = _locator()
    return Detection(fit, float(sign_weights @ signs(layers, clean, camera, fit)))


def _best_fit(clean: np.ndarray, camera: Camera, starts: list[np.ndarray]) -> Detection:
    tried: list[Detection] = []
    for start in starts:
        tried.append(judge(clean, camera, fit_template(clean, camera, start)))
        best = max(tried, key=lambda detection: detection.evidence)
        if best.evidence > _BEYOND_DOUBT or (len(tried) > 1 and best.evidence < -_BEYOND_DOUBT):
            break
    return best


def likely_poses(
    layers: Layers, clean: np.ndarray, camera: Camera, centres: np.ndarray
) -> Iterator[list[np.ndarray]]:
    """A few poses for each head-sized group of the places that the network points at."""
    centres, rotations = follow(layers, clean, camera, centres)
    while len(centres):
        same_head = np.linalg.norm(centres - centres[0], axis=1) < HEAD_RADIUS
        yield _distinct(centres[same_head], rotations[same_head])
        centres, rotations = centres[~same_head], rotations[~same_head]


@cache
def _locator() -> tuple[Layers, np.ndarray]:
    arrays = load_arrays("locator.npz")
    layers = [(arrays[f"weights{index}"], arrays[f"bias{index}"]) for index in range(len(arrays) // 2)]
    return layers, arrays["sign_weights"]


def _distinct(centres: np.ndarray, rotations: np.ndarray) -> list[np.ndarray]:
    """The first few poses that differ enough to lead to different fits."""
    poses: list[np.ndarray] = []
    while len(centres) and len(poses) < _FITS_A_HEAD:
        shifts = np.linalg.norm(centres - centres[0], axis=1)
        turns = np.linalg.norm(rotations - rotations[0], axis=(1, 2))
        alike = (shifts < 10) & (turns < 0.3)
        poses.append(pose_matrix(rotations[0], centres[0]))
        centres, rotations = centres[~alike], rotations[~alike]
    return poses

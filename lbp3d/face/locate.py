"""Finding faces in one depth image: a network points at noses, and the fitted template has to agree."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from lbp3d.face.evidence import signs
from lbp3d.face.fit import Fit, fit_template
from lbp3d.face.patches import find_candidates
from lbp3d.face.pointer import LIKELY, Layers, follow
from lbp3d.face.template import load_arrays
from lbp3d.geometry.camera import Camera
from lbp3d.geometry.filters import despeckle
from lbp3d.geometry.rotation import pose_matrix

HEAD_RADIUS, _FITS_A_HEAD = 110.0, 8
_BEYOND_DOUBT = 9.5  # No more fits are tried to a head once one has this much evidence.
_BUST = 600.0  # A scene no larger than this, in mm, was most likely taken of a face.


class Effort(NamedTuple):
    """How much time is spent on what the network doubts. What it finds likely is always fitted.

    A head is given up when two fits leave its evidence below `hopeless`.
    """

    doubtful_places: int
    doubtful_heads: int
    hopeless: float


# A noisy room has dozens of doubtful lumps, and a camera's commonest frame is such a room.
QUICK, THOROUGH = Effort(64, 1, -8.0), Effort(128, 8, -16.0)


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
    is_bust = len(candidates) and np.ptp(candidates[:, :2], axis=0).max() < _BUST
    return detect(clean, camera, candidates, THOROUGH if is_bust else QUICK)


def detect(clean: np.ndarray, camera: Camera, candidates: np.ndarray, effort: Effort) -> list[Detection]:
    """The best fit to each head that the network points at from (N, 3) places."""
    heads = likely_poses(bundled_locator()[0], clean, camera, candidates, effort)
    return [_best_fit(clean, camera, starts, effort) for starts in heads]


def judge(clean: np.ndarray, camera: Camera, fit: Fit) -> Detection:
    """Weigh the signs that a fit is to a face."""
    layers, sign_weights = bundled_locator()
    return Detection(fit, float(sign_weights @ signs(layers, clean, camera, fit)))


def _best_fit(clean: np.ndarray, camera: Camera, starts: list[np.ndarray], effort: Effort) -> Detection:
    tried: list[Detection] = []
    for start in starts:
        tried.append(judge(clean, camera, fit_template(clean, camera, start)))
        best = max(tried, key=lambda detection: detection.evidence)
        if best.evidence > _BEYOND_DOUBT or (len(tried) > 1 and best.evidence < effort.hopeless):
            break
    return best


def likely_poses(
    layers: Layers, clean: np.ndarray, camera: Camera, centres: np.ndarray, effort: Effort
) -> Iterator[list[np.ndarray]]:
    """A few poses for each head-sized group of the places that the network points at, likeliest first."""
    logits, centres, rotations = follow(layers, clean, camera, centres, effort.doubtful_places)
    # Beside a likely head, the doubtful ones are nearly always its hair and shoulders.
    doubtful = min(effort.doubtful_heads, 1) if np.any(logits >= LIKELY) else effort.doubtful_heads
    while len(centres) and (doubtful or logits[0] >= LIKELY):
        doubtful -= int(logits[0] < LIKELY)
        same_head = np.linalg.norm(centres - centres[0], axis=1) < HEAD_RADIUS
        yield _distinct(centres[same_head], rotations[same_head])
        logits, centres, rotations = logits[~same_head], centres[~same_head], rotations[~same_head]


@cache
def bundled_locator() -> tuple[Layers, np.ndarray]:
    """The network's layers, and the weights of the signs."""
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

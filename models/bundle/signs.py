"""Weighing the signs of a face, by logistic regression on fits that are known to be right or wrong."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import optimize

from lbp3d._support.parallel import ordered_map
from lbp3d.face.evidence import signs
from lbp3d.face.fit import fit_template
from lbp3d.face.locate import QUICK, bundled_locator, denoise, likely_poses
from lbp3d.face.patches import find_candidates
from lbp3d.face.pointer import Layers
from lbp3d.face.template import load_arrays
from lbp3d.scan import Scan
from lbp3d.synthetic import FaceModel, Settings, Simulator
from lbp3d.synthetic.rooms import empty_room

_SEED, _SCENES = 103, 5_000
_RIGHT, _WRONG = 12.0, 25.0  # Millimetres from the true nose tip.
# Most frames that a camera takes are empty, so a face found in one costs this many times a face missed.
_FALSE_FACE_COST = 3.0


def relearn_signs(face_model: FaceModel) -> dict[str, np.ndarray]:
    """The arrays of locator.npz, with the installed network and new weights for the signs."""
    arrays = {
        name: array.astype(np.float16) if name.startswith("weights") else array
        for name, array in load_arrays("locator.npz").items()
    }
    return arrays | {"sign_weights": weigh_signs(bundled_locator()[0], face_model)}


def weigh_signs(layers: Layers, face_model: FaceModel) -> np.ndarray:
    scenes = _scenes(face_model)
    trials = ordered_map(lambda index: _trials(layers, *scenes(index)), range(_SCENES))
    signed = np.array([row for rows in trials for row in rows])
    costs = np.where(signed[:, 0] < 0, _FALSE_FACE_COST, 1)

    def loss(weights: np.ndarray) -> float:
        return float(costs @ np.logaddexp(0, -signed @ weights) + 0.05 * weights[1:] @ weights[1:])

    return optimize.minimize(loss, np.zeros(signed.shape[1])).x.astype(np.float32)


def _trials(layers: Layers, scan: Scan, pose: np.ndarray | None) -> list[np.ndarray]:
    """The signs of each fit to a scene, negated where it is not to the face."""
    assert scan.depth is not None and scan.camera is not None
    clean, rows = denoise(scan.depth), []
    for starts in likely_poses(layers, clean, scan.camera, find_candidates(clean, scan.camera), QUICK):
        for start in starts[:3]:
            fit = fit_template(clean, scan.camera, start)
            miss = np.inf if pose is None else np.linalg.norm(fit.pose[:3, 3] - pose[:3, 3])
            if not _RIGHT < miss < _WRONG:
                rows.append(signs(layers, clean, scan.camera, fit) * (1 if miss < _WRONG else -1))
    return rows


def _scenes(face_model: FaceModel) -> Callable[[int], tuple[Scan, np.ndarray | None]]:
    """Numbered scenes, each with its true pose, or None if it has no face."""
    usual = Settings(pitch=60, occlusion=0.3, masks=0.1, variety=0.5, enrolment=False)
    cluttered = replace(usual, frame=(320, 280), focal=330, clutter=6)
    kinds = [usual, cluttered, replace(usual, distance=(1100, 2000))]
    simulators = [Simulator(face_model, settings, _SEED + place) for place, settings in enumerate(kinds)]

    def scene(index: int) -> tuple[Scan, np.ndarray | None]:
        turn, kind = divmod(index, 10)
        rng = np.random.default_rng([_SEED, index])
        if kind < 4:
            return empty_room(rng, (240, 320)), None
        if kind < 6:
            return simulators[kind - 4].faceless(turn), None
        simulated = simulators[max(kind - 7, 0)].scan(index, 0)
        # A child's head is about four fifths of an adult's.
        size = np.float32(rng.uniform(0.78, 1) if kind == 6 else 1)
        assert simulated.scan.depth is not None
        return replace(simulated.scan, depth=simulated.scan.depth * size), simulated.pose * size

    return scene

"""Weighing the signs of a face, by logistic regression on fits that are known to be right or wrong."""

from collections.abc import Callable

import numpy as np
from scipy import optimize

from lbp3d._support.parallel import ordered_map
from lbp3d.face.evidence import signs
from lbp3d.face.fit import fit_template
from lbp3d.face.locate import denoise, likely_poses
from lbp3d.face.patches import find_candidates
from lbp3d.face.pointer import Layers
from lbp3d.scan import Scan

Scenes = Callable[[int], tuple[Scan, np.ndarray | None]]

_RIGHT, _WRONG = 12.0, 25.0  # Millimetres from the true nose tip.


def weigh_signs(layers: Layers, scenes: Scenes, indices: range) -> np.ndarray:
    def trials(index: int) -> list[np.ndarray]:
        scan, pose = scenes(index)
        assert scan.depth is not None and scan.camera is not None
        clean, rows = denoise(scan.depth), []
        for starts in likely_poses(layers, clean, scan.camera, find_candidates(clean, scan.camera)):
            for start in starts[:3]:
                fit = fit_template(clean, scan.camera, start)
                miss = np.inf if pose is None else np.linalg.norm(fit.pose[:3, 3] - pose[:3, 3])
                if not _RIGHT < miss < _WRONG:
                    rows.append(signs(layers, clean, scan.camera, fit) * (1 if miss < _WRONG else -1))
        return rows

    signed = np.array([row for rows in ordered_map(trials, indices) for row in rows])

    def loss(weights: np.ndarray) -> float:
        return float(np.logaddexp(0, -signed @ weights).sum() + 0.05 * weights[1:] @ weights[1:])

    return optimize.minimize(loss, np.zeros(signed.shape[1])).x.astype(np.float32)

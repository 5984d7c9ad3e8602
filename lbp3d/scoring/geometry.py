"""The log likelihood ratio of two faces, from the Gaussians that each gives over identity."""

import numpy as np

from lbp3d._support.jit import fast_kernel
from lbp3d.geometry.linear import cholesky

IDENTITY_MODES = 63


def compare(probe: np.ndarray, enrolled: np.ndarray) -> np.ndarray:
    """The log likelihood ratio of one description against each of (K, D) others."""
    return _compare(np.ascontiguousarray(probe, np.float32), np.ascontiguousarray(enrolled, np.float32))


@fast_kernel
def _compare(probe: np.ndarray, enrolled: np.ndarray) -> np.ndarray:
    size = IDENTITY_MODES
    scores, joint = np.empty(len(enrolled), np.float32), np.empty((size + 1, size + 1), np.float32)
    for index in range(len(enrolled)):
        other = enrolled[index]
        for row in range(size + 1):
            start = row * (row + 1) // 2
            first, second, target = probe[start:], other[start:], joint[row]
            for column in range(row + 1):
                target[column] = first[column] + second[column]
            target[row] -= 1  # Each has the prior in it, which must count once.
        cholesky(joint, size)
        evidence = 0.0
        for row in range(size):
            evidence += joint[size, row] ** 2 / 2 - np.log(joint[row, row])
        scores[index] = evidence - probe[-1] - other[-1]
    return scores

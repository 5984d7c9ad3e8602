"""The log likelihood ratio of two faces, from the Gaussian that each gives over the template's identity.

A Gaussian is a packed lower triangle: the rows of its precision, then its information vector, and last its
own log evidence. Each precision has the prior, the identity matrix, in it.
"""

import numpy as np

from lbp3d._support.jit import fast_kernel
from lbp3d.geometry.linear import cholesky, solve_bordered

IDENTITY_MODES = 63
_PRIOR = np.diag([*[1] * IDENTITY_MODES, 0]).astype(np.float32)[np.tril_indices(IDENTITY_MODES + 1)]
_INFORMATION = slice(-IDENTITY_MODES - 1, -1)
# Where each entry of the whole symmetric matrix lies in the packed triangle.
_ROW, _COLUMN = np.sort(np.indices((IDENTITY_MODES + 1,) * 2), axis=0)[::-1]
_UNPACK = _ROW * (_ROW + 1) // 2 + _COLUMN


def log_ratios(probe: np.ndarray, enrolled: np.ndarray) -> np.ndarray:
    """How much likelier one Gaussian and each of (K, D) others are to show one person than two."""
    return _log_evidence(enrolled + (probe - _PRIOR)) - probe[-1] - enrolled[:, -1]


def combined(gaussians: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """What (K, D) scans of one person say together, each counted by its weight."""
    total = (_PRIOR + weights @ (gaussians - _PRIOR)).astype(np.float32)
    total[-1] = _log_evidence(total[None])[0]
    return total


def likeliest_identities(gaussians: np.ndarray) -> np.ndarray:
    """(K, IDENTITY_MODES), the mean of each of (K, D) Gaussians."""
    return np.array([solve_bordered(gaussian[_UNPACK]) for gaussian in gaussians])


def shifted(gaussians: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """(K, D) Gaussians whose means have moved by (K, IDENTITY_MODES) offsets."""
    moved = gaussians.copy()
    moved[:, _INFORMATION] += np.einsum("kij,kj->ki", gaussians[:, _UNPACK[:-1, :-1]], offsets)
    moved[:, -1] = _log_evidence(moved)
    return moved


def _log_evidence(gaussians: np.ndarray) -> np.ndarray:
    evidence, square = np.empty(len(gaussians), np.float32), np.empty((IDENTITY_MODES + 1,) * 2, np.float32)
    _integrate(np.ascontiguousarray(gaussians, np.float32), square, evidence)
    return evidence


@fast_kernel
def _integrate(gaussians: np.ndarray, square: np.ndarray, evidence: np.ndarray) -> None:
    size = len(square) - 1
    for index in range(len(gaussians)):
        for row in range(size + 1):
            source, target = gaussians[index, row * (row + 1) // 2 :], square[row]
            for column in range(row + 1):
                target[column] = source[column]
        cholesky(square, size)
        total = 0.0
        for row in range(size):
            total += square[size, row] ** 2 / 2 - np.log(square[row, row])
        evidence[index] = total

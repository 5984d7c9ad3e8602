"""Joint Bayesian (Chen et al. 2012): a feature is a person's Gaussian mean plus Gaussian variation.

Both covariances are kept in the basis where that within a person is the identity and that between people is
diagonal. There each dimension is its own small problem, and all pairs are scored by one matrix product.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lbp3d.errors import InputError

_MAX_DIMENSIONS = 512
_CONVERGED = 1e-5


@dataclass(frozen=True, eq=False)
class JointBayesian:
    """A fitted model.

    Attributes:
        mean: (D,) of all features.
        projection: (D, K), into the basis.
        between: (K,) the variance between people there.
    """

    mean: np.ndarray
    projection: np.ndarray
    between: np.ndarray

    @classmethod
    def fit(
        cls, features: ArrayLike, labels: ArrayLike, *, prior: float = 0.5, iterations: int = 30
    ) -> "JointBayesian":
        """Estimate both covariances by expectation-maximisation.

        Args:
            features: (N, D). Past 512 dimensions, only that many principal components are used.
            labels: (N,) who each row is.
            prior: imagined examples for each dimension, which pull each covariance toward a sphere. They keep
                a fit on few people near plain distance; 0 gives the maximum of the likelihood.
            iterations: the most steps to take.
        """
        rows, people, counts = _checked(features, labels)
        mean = rows.mean(axis=0)
        axes = _principal_axes(rows - mean)
        rows = (rows - mean) @ axes
        centres = np.zeros((len(counts), rows.shape[1]))
        np.add.at(centres, people, rows / counts[people, None])
        rows -= centres[people]
        between, within = _estimate(centres, counts, rows.T @ rows, prior * rows.shape[1], iterations)
        basis, variances = _diagonalize(between, within)
        return cls(*(array.astype(np.float32) for array in (mean, axes @ basis, variances)))

    def scores(self, probes: ArrayLike, enrolled: ArrayLike) -> np.ndarray:
        """(Q, N) float32: the log of how much likelier each pair is as one person than as two."""
        variance = self.between.astype(float)
        together = (variance / (2 * variance + 1)).astype(np.float32)
        alone = (-together * variance / (2 * variance + 2)).astype(np.float32)
        constant = float(np.sum(np.log1p(variance) - np.log1p(2 * variance) / 2))
        x, y = self._project(probes), self._project(enrolled)
        # Two more columns carry each row's own term, which saves two passes over the result.
        left = np.column_stack([x * together, x**2 @ alone + constant, np.ones(len(x), np.float32)])
        right = np.column_stack([y, np.ones(len(y), np.float32), y**2 @ alone])
        return left @ right.T

    def _project(self, features: ArrayLike) -> np.ndarray:
        rows = np.asarray(features, np.float32)
        if rows.ndim != 2 or rows.shape[1] != len(self.mean):
            raise InputError(f"features: got shape {rows.shape}; pass (N, {len(self.mean)}), as were fitted")
        return (rows - self.mean) @ self.projection


def _checked(features: ArrayLike, labels: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows, labels = np.asarray(features, float), np.asarray(labels)
    if rows.ndim != 2 or labels.shape != rows.shape[:1]:
        raise InputError(f"features: got shape {rows.shape} and labels {labels.shape}; pass (N, D) and (N,)")
    if not np.isfinite(rows).all():
        raise InputError("features: some are NaN or infinite; leave those rows out")
    _, firsts, people, counts = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    if len(counts) < 2 or (rows == rows[firsts[people]]).all():
        raise InputError("features: Joint Bayesian needs two people, one with two different scans; add more")
    return rows, people, counts


def _principal_axes(centred: np.ndarray) -> np.ndarray:
    """(D, K) orthonormal directions in which the rows vary, from the smaller of the two Gram matrices."""
    wide = centred.shape[1] > len(centred)
    energies, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    kept = np.flatnonzero(energies > 1e-10 * energies[-1])[-_MAX_DIMENSIONS:]
    return centred.T @ vectors[:, kept] / np.sqrt(energies[kept]) if wide else vectors[:, kept]


def _estimate(
    centres: np.ndarray, counts: np.ndarray, scatter: np.ndarray, imagined: float, iterations: int
) -> tuple[np.ndarray, np.ndarray]:
    """The covariances between and within people, from each person's mean and the scatter about those."""
    people, scans = len(counts), counts.sum()
    sphere = np.eye(len(scatter)) / len(scatter)
    between_prior = sphere * np.sum(centres**2) / people
    within_prior = sphere * np.trace(scatter) / (scans - people)
    between = (centres.T @ centres + imagined * between_prior) / (people + imagined)
    within = (scatter + imagined * within_prior) / (scans - people + imagined)
    # A person's mean holds some of their own variation, which EM would be slow to take out.
    basis, variances = _diagonalize(between, within)
    between = (
        within @ basis * np.maximum(variances - np.mean(1 / counts), variances / 20) @ (within @ basis).T
    )
    for _ in range(iterations):
        basis, variances = _diagonalize(between, within)
        back = within @ basis
        # E step: the mean and variance of each person's true centre, given their scans.
        seen = centres @ basis
        doubt = variances / (1 + counts[:, None] * variances)
        believed = seen * counts[:, None] * doubt
        errors = (seen - believed) * np.sqrt(counts[:, None])
        # M step: the covariances that those beliefs imply.
        among = back @ (believed.T @ believed + np.diag(doubt.sum(axis=0))) @ back.T
        about = back @ (errors.T @ errors + np.diag(counts @ doubt)) @ back.T + scatter
        previous = between
        between = (among + imagined * between_prior) / (people + imagined)
        within = (about + imagined * within_prior) / (scans + imagined)
        if np.linalg.norm(between - previous) <= _CONVERGED * np.linalg.norm(between):
            break
    return between, within


def _diagonalize(between: np.ndarray, within: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from scipy.linalg import eigh

    try:
        variances, basis = eigh(between, within)
    except np.linalg.LinAlgError as error:
        raise InputError("features: too few scans for so many dimensions; raise the prior") from error
    return basis, variances.clip(0)

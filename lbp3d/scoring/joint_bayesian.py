"""Joint Bayesian (Chen et al. 2012): a feature is a person's Gaussian mean plus Gaussian variation.

Both covariances are kept in the basis where that within a person is the identity and that between people is
diagonal. There each dimension is its own small problem, and all pairs are scored by one matrix product.
"""

from dataclasses import dataclass
from typing import NamedTuple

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
        rows -= mean
        centres = np.add.reduceat(rows[np.argsort(people)], np.cumsum(counts) - counts) / counts[:, None]
        axes, total = _principal_axes(rows)
        centres = centres @ axes
        scatter = np.diag(total) - centres.T * counts @ centres
        basis, variances = _estimate(_Groups.of(centres, counts), scatter, prior * len(total), iterations)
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
    rows, labels = np.array(features, float), np.asarray(labels)
    if rows.ndim != 2 or labels.shape != rows.shape[:1]:
        raise InputError(f"features: got shape {rows.shape} and labels {labels.shape}; pass (N, D) and (N,)")
    if not np.isfinite(rows).all():
        raise InputError("features: some are NaN or infinite; leave those rows out")
    _, firsts, people, counts = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    if len(counts) < 2 or (rows == rows[firsts[people]]).all():
        raise InputError("features: Joint Bayesian needs two people, one with two different scans; add more")
    return rows, people, counts


def _principal_axes(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(D, K) orthonormal directions in which the rows vary, and the sum of squares along each."""
    wide = centred.shape[1] > len(centred)  # Take the smaller of the two Gram matrices.
    energies, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    kept = np.flatnonzero(energies > 1e-10 * energies[-1])[-_MAX_DIMENSIONS:]
    energies, vectors = energies[kept], vectors[:, kept]
    return centred.T @ vectors / np.sqrt(energies) if wide else vectors, energies


class _Groups(NamedTuple):
    """People with the same number of scans matter only through the scatter of their means.

    Attributes:
        scans, people: (G, 1) for each group.
        rows: a few for each group, with the same scatter as its people's means.
        group: that of each row.
    """

    scans: np.ndarray
    people: np.ndarray
    rows: np.ndarray
    group: np.ndarray

    @classmethod
    def of(cls, centres: np.ndarray, counts: np.ndarray) -> "_Groups":
        scans, people = np.unique(counts, return_counts=True)
        parts = [_condensed(centres[counts == count]) for count in scans]
        group = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        return cls(scans[:, None], people[:, None], np.concatenate(parts), group)


def _condensed(rows: np.ndarray) -> np.ndarray:
    if len(rows) <= 2 * rows.shape[1]:
        return rows
    energies, vectors = np.linalg.eigh(rows.T @ rows)
    return (vectors * np.sqrt(energies.clip(0))).T


def _estimate(
    groups: _Groups, scatter: np.ndarray, imagined: float, iterations: int
) -> tuple[np.ndarray, np.ndarray]:
    """The basis and the variances between people, from each person's mean and the scatter about those."""
    counts, people, scans = groups.scans, groups.people.sum(), np.sum(groups.people * groups.scans)
    sphere = imagined * np.eye(len(scatter)) / len(scatter)
    between_prior = sphere * np.sum(groups.rows**2) / people
    within_prior = sphere * np.trace(scatter) / (scans - people)
    between = (groups.rows.T @ groups.rows + between_prior) / (people + imagined)
    within = (scatter + within_prior) / (scans - people + imagined)
    # A person's mean holds some of their own variation, which EM would be slow to take out.
    basis, variances = _diagonalize(between, within)
    variances = np.maximum(variances - np.sum(groups.people / counts) / people, variances / 20)
    for _ in range(iterations):
        back = within @ basis
        # E step: the mean and variance of each person's true centre, given their scans.
        seen, gain = groups.rows @ basis, counts * variances / (1 + counts * variances)
        doubt = groups.people * gain / counts
        believed = seen * gain[groups.group]
        errors = (seen - believed) * np.sqrt(counts[groups.group])
        # M step: the covariances that those beliefs imply.
        among = back @ (believed.T @ believed + np.diag(doubt.sum(0))) @ back.T
        about = back @ (errors.T @ errors + np.diag((counts * doubt).sum(0))) @ back.T + scatter
        previous = between
        between = (among + between_prior) / (people + imagined)
        within = (about + within_prior) / (scans + imagined)
        basis, variances = _diagonalize(between, within)
        if np.linalg.norm(between - previous) <= _CONVERGED * np.linalg.norm(between):
            break
    return basis, variances


def _diagonalize(between: np.ndarray, within: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from scipy.linalg import eigh

    try:
        variances, basis = eigh(between, within)
    except np.linalg.LinAlgError as error:
        raise InputError("features: too few scans for so many dimensions; raise the prior") from error
    return basis, variances.clip(0)

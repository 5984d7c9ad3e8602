"""Joint Bayesian as Chen et al. 2012 give it, in NumPy."""

import numpy as np


def fit(features, labels, iterations=30):
    """The mean, and the covariances between and within people. Those with as many scans share the algebra."""
    mean = features.mean(axis=0)
    rows = (features - mean).astype(float)
    _, people, counts = np.unique(labels, return_inverse=True, return_counts=True)
    centres = np.add.reduceat(rows[np.argsort(people)], np.cumsum(counts) - counts) / counts[:, None]
    rows -= centres[people]
    scatter = rows.T @ rows
    between, within = np.cov(centres.T), scatter / (len(rows) - len(counts))
    for _ in range(iterations):
        among, about = np.zeros_like(between), scatter.copy()
        for count in np.unique(counts):
            seen = centres[counts == count]
            gain = np.linalg.solve(between + within / count, between)
            believed, doubt = seen @ gain, len(seen) * (between - between @ gain)
            errors = seen - believed
            among += believed.T @ believed + doubt
            about += count * (errors.T @ errors + doubt)
        previous, between, within = between, among / len(counts), about / len(rows)
        if np.linalg.norm(between - previous) <= 1e-5 * np.linalg.norm(between):
            break
    return mean, between, within


def quadratic_form(between, within):
    """The matrices A and G of x'Ax + y'Ay − 2x'Gy, which is twice the log ratio but for a constant."""
    size, total = len(between), between + within
    joint = np.linalg.inv(np.block([[total, between], [between, total]]))
    return (np.linalg.inv(total) - joint[:size, :size]).astype("f4"), joint[:size, size:].astype("f4")


def scores(mean, a, g, probes, enrolled):
    x, y = probes - mean, enrolled - mean
    return (x @ a * x).sum(axis=1)[:, None] + (y @ a * y).sum(axis=1) - 2 * x @ g @ y.T

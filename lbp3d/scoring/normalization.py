"""Putting similarities on one scale: standard deviations above what a stranger would score."""

from statistics import NormalDist

import numpy as np

# A calibration counts for this many people of the gallery. A new sensor shifts the level of all scores by
# about as much as strangers differ, so the calibrated level is worth one person; their spread shifts less.
_PRIOR_PEOPLE_FOR_LEVEL = 1.0
_PRIOR_PEOPLE_FOR_SPREAD = 20.0
# Light changes from scan to scan as well as from place to place, so colour's calibration counts for less.
COLOR_TRUST = 0.5
_FREEDOM_FOR_HALF_WEIGHT = 3
_SCORES_BEYOND_WARP = 40
_TINY = 1e-6


def fit_warp(strangers: np.ndarray) -> np.ndarray:
    """The quantiles of strangers' raw scores at whole standard deviations, as far out as there are enough."""
    reach = int(np.clip(-NormalDist().inv_cdf(min(_SCORES_BEYOND_WARP / len(strangers), 0.5)), 1, 3))
    knots = np.quantile(strangers, [NormalDist().cdf(z) for z in range(-reach, reach + 1)])
    return knots + _TINY * np.arange(len(knots))


def warped(scores: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Make strangers' scores normal. A likelihood ratio's long low tail would otherwise drown its top."""
    deviates = np.arange(len(knots)) - len(knots) // 2
    above = np.maximum(scores - knots[-1], 0) / (knots[-1] - knots[-2])
    below = np.log1p(
        np.maximum(knots[0] - scores, 0) / (knots[1] - knots[0])
    )  # Keeps ranks, but no long tail.
    return (np.interp(scores, knots, deviates) + above - below).astype(np.float32)


def reliability(people: int, prior: tuple[float, float] | None) -> float:
    """From 0 to 1. With no calibration, it takes several other people to tell how strangers score."""
    freedom = max(people - 1, 0)
    return 1.0 if prior else freedom / (freedom + _FREEDOM_FOR_HALF_WEIGHT)


def against_gallery(
    scores: np.ndarray, others: np.ndarray, people: int, prior: tuple[float, float] | None, trust: float = 1.0
) -> np.ndarray:
    """Standardise each row of (Q, N) scores by the probe's scores against other people.

    `others` marks the scores that belong to `people` people who are presumably not the probe. `prior` is the
    calibrated mean and spread of strangers' scores. This is the predictive distribution of a normal sample
    with a conjugate prior, so a small gallery leans on the prior and gives more cautious scores.
    `trust` scales the weight of the prior.
    """
    if not reliability(people, prior):
        return np.zeros_like(scores)
    trust = trust if prior else 0.0
    level_weight, spread_weight = trust * _PRIOR_PEOPLE_FOR_LEVEL, trust * _PRIOR_PEOPLE_FOR_SPREAD
    prior_level, prior_spread = prior or (0.0, 0.0)
    freedom = spread_weight + max(people - 1, 0)
    count = np.maximum(others.sum(1, keepdims=True), 1)
    mean = np.sum(scores, axis=1, where=others, keepdims=True) / count
    squares = people * np.sum((scores - mean) ** 2, axis=1, where=others, keepdims=True) / count
    level = (level_weight * prior_level + people * mean) / (level_weight + people)
    variance = (spread_weight * prior_spread**2 + squares) / freedom * (1 + 1 / (level_weight + people))
    return _student_to_normal((scores - level) / np.sqrt(variance + _TINY**2), freedom).astype(np.float32)


def _student_to_normal(t: np.ndarray, freedom: float) -> np.ndarray:
    """The normal deviate that is as unlikely as Student's t."""
    from scipy.special import ndtri, stdtr

    return -np.sign(t) * ndtri(np.maximum(stdtr(freedom, -np.abs(t.astype(float))), 1e-300))

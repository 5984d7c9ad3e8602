"""Fitting the likelihood ratio by logistic regression, and its threshold on other sites."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from lbp3d.models.bundle.trials import Search
from lbp3d.scoring.ratio import LikelihoodRatio

_HIDDEN, _STEPS = 12, 150
_WEIGHT_DECAY = 1e-3
# A stranger's search counts this many times a member's, which puts the fit's attention near the threshold.
_STRANGER_WEIGHT = 4.0
# The simulator is least sure to be right about odd faces, so their strangers count this many times more.
_ODD_STRANGER_WEIGHT = 3.0
# A real site is not the average simulated one, so the rate must hold at this share of them.
_SHARE_OF_SITES = 0.9


def fit_ratio(searches: Sequence[Search]) -> LikelihoodRatio:
    similarities = np.concatenate([search.similarities for search in searches])
    context = np.concatenate([search.context for search in searches])
    same = np.concatenate([search.same for search in searches])
    counts = [len(search.same) for search in searches]
    weights = np.repeat(list(map(_weight_of, searches)), counts)
    weights = (weights / len(searches)).astype(np.float32)
    # For each true pair, so many false ones were drawn. The ratio is the log odds without that prior.
    false_pairs = np.repeat([(1 + _STRANGER_WEIGHT) * search.people - 1 for search in searches], counts)
    log_prior = -np.log(false_pairs, dtype=np.float32)

    start = _unfitted(context, similarities.shape[1])
    scaled, terms = start.scaled(context), np.column_stack([similarities, np.ones(len(same), np.float32)])
    names = ("hidden", "hidden_bias", "output", "output_bias")
    shapes = [getattr(start, name).shape for name in names]

    def with_parameters(flat: np.ndarray) -> LikelihoodRatio:
        parts = np.split(flat.astype(np.float32), np.cumsum([np.prod(shape) for shape in shapes])[:-1])
        return replace(start, **{n: p.reshape(s) for n, p, s in zip(names, parts, shapes, strict=True)})

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        ratio = with_parameters(flat)
        activations = np.tanh(scaled @ ratio.hidden + ratio.hidden_bias)
        factors = activations @ ratio.output + ratio.output_bias
        factors[:, :-1] = np.exp(factors[:, :-1])
        contributions = factors * terms
        logits = contributions.sum(axis=1) + log_prior
        loss = np.sum(weights * (np.logaddexp(0, logits) - same * logits), dtype=float)
        # An exponential is its own derivative, and the bias's is 1.
        contributions[:, -1] = 1
        by_output = contributions * (weights * (expit(logits) - same))[:, None]
        by_hidden = by_output @ ratio.output.T * (1 - activations**2)
        gradients = [
            scaled.T @ by_hidden + 2 * _WEIGHT_DECAY * ratio.hidden,
            by_hidden.sum(axis=0),
            activations.T @ by_output + 2 * _WEIGHT_DECAY * ratio.output,
            by_output.sum(axis=0),
        ]
        decay = _WEIGHT_DECAY * (np.sum(ratio.hidden**2) + np.sum(ratio.output**2))
        return loss + decay, np.concatenate([gradient.ravel() for gradient in gradients], dtype=float)

    flat = np.concatenate([getattr(start, name).ravel() for name in names], dtype=float)
    fitted = minimize(loss_and_gradient, flat, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS})
    return with_parameters(fitted.x)


def _weight_of(search: Search) -> float:
    return 1 if search.is_member else _STRANGER_WEIGHT * (_ODD_STRANGER_WEIGHT if search.is_odd else 1)


def _unfitted(context: np.ndarray, similarities: int) -> LikelihoodRatio:
    """With the threshold that Markov's inequality gives any true likelihood ratio."""
    rng = np.random.default_rng(0)
    context_range = np.percentile(context, [0.2, 99.8], axis=0) + np.array([[-1e-3], [1e-3]])
    return LikelihoodRatio(
        context_range.astype(np.float32),
        hidden=rng.normal(0, 0.2, (context.shape[1], _HIDDEN)),
        hidden_bias=np.zeros(_HIDDEN),
        output=rng.normal(0, 0.05, (_HIDDEN, similarities + 1)),
        output_bias=np.append(np.full(similarities, 1.5), -5),
        tail=np.array([0.0, 1.0]),
    )


def with_threshold(ratio: LikelihoodRatio, searches: Sequence[Search]) -> LikelihoodRatio:
    """Set the threshold so that the rate holds at most sites, each taken by itself."""
    strangers = [search for search in searches if not search.is_member]
    best = np.array([ratio(search.similarities, search.context).max() for search in strangers])
    people, sites = np.array([(search.people, search.site) for search in strangers]).T
    excesses = [ratio.excess_of(best[sites == site], people[sites == site]) for site in np.unique(sites)]
    return ratio.shifted(float(np.quantile(excesses, _SHARE_OF_SITES)))

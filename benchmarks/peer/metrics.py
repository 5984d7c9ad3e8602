"""Rates from a (probes, people) matrix of scores, with `genuine` marking each probe's own person."""

import numpy as np


def ranks(scores, genuine):
    members = genuine.any(axis=1)
    return np.sum(scores[members] >= scores[genuine][:, None], axis=1)


def cmc(scores, genuine, length=20):
    return np.mean(ranks(scores, genuine)[:, None] <= np.arange(1, length + 1), axis=0)


def error_curve(scores, genuine):
    """False accept and false reject rates as the threshold falls."""
    same = genuine.ravel()[np.argsort(-scores, axis=None)]
    return np.cumsum(~same) / np.sum(~same), 1 - np.cumsum(same) / same.sum()


def rates(scores, genuine):
    (far, frr), curve = error_curve(scores, genuine), cmc(scores, genuine)
    found = {f"rank{rank}": curve[rank - 1] for rank in (1, 5, 10)}
    found["eer"] = far[np.argmin(np.abs(far - frr))]
    return found | {f"tar_at_far_{rate}": 1 - frr[np.searchsorted(far, rate)] for rate in (0.01, 0.001)}


def rank1_interval(scores, genuine, persons, draws=1000):
    """95%, from redrawing the people whom the probes show."""
    _, person = np.unique(persons[genuine.any(axis=1)], return_inverse=True)
    hits, probes = np.bincount(person, ranks(scores, genuine) == 1), np.bincount(person)
    drawn = np.random.default_rng(0).integers(len(hits), size=(draws, len(hits)))
    return np.percentile(hits[drawn].sum(axis=1) / probes[drawn].sum(axis=1), [2.5, 97.5]).tolist()

"""Scores of probes against people."""

import numpy as np

THRESHOLD = 0.9


def scores_by_person(probes, features, names):
    """The people, and each probe's best score over each one's scans."""
    order = np.argsort(names)
    people, starts = np.unique(names[order], return_index=True)
    return people, np.maximum.reduceat((probes @ features.T)[:, order], starts, axis=1)


def answer(people, scores, top=5):
    """A name or None, and the best candidates with their scores."""
    best = np.argsort(-scores)[:top]
    candidates = list(zip(people[best].tolist(), scores[best].tolist(), strict=True))
    return candidates[0][0] if candidates[0][1] >= THRESHOLD else None, candidates

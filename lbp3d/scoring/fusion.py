"""From each stream's similarities to one score a pair, in standard deviations above a stranger's."""

import numpy as np

from lbp3d.errors import InputError
from lbp3d.scoring.conditions import color_weights
from lbp3d.scoring.features import COLOR, Features, Scores, color_kind_of, streams_of
from lbp3d.scoring.normalization import COLOR_TRUST, against_gallery, reliability
from lbp3d.scoring.parameters import Scoring

# Between strangers' colour and depth scores: colour is aligned by depth, and shading follows shape.
_COLOR_CORRELATION = 0.3


def compare(scoring: Scoring, probes: Features, enrolled: Features) -> dict[str, np.ndarray]:
    """(Q, N) similarities of each stream that both sides have."""
    names = [name for name in streams_of(probes) if name in enrolled]
    if COLOR in names and color_kind_of(probes) != color_kind_of(enrolled):
        names.remove(COLOR)
    return {name: scoring.similarity(name, probes[name], enrolled[name]) for name in names}


def fuse(
    scoring: Scoring,
    probes: Features,
    enrolled: Features,
    labels: np.ndarray,
    typical: np.ndarray | None = None,
) -> Scores:
    """Score every probe against every enrolled scan. `typical` marks the scans that are a fair sample."""
    scoring = scoring.for_color(color_kind_of(probes))
    similarities = compare(scoring, probes, enrolled)
    typical = np.ones(len(labels), bool) if typical is None else typical
    color = similarities.pop(COLOR, None)
    if not similarities and color is not None:  # Colour alone has nothing to give way to.
        similarities[COLOR], color = color, None
    if not similarities:
        raise InputError(
            "the probes and the enrolled scans have no stream in common; enrol with the same options"
        )
    scores = fuse_depth(scoring, similarities, labels, typical)
    if color is None:
        return scores
    return _add_color(scoring, scores, color, probes, enrolled, labels, typical)


def fuse_depth(
    scoring: Scoring, similarities: dict[str, np.ndarray], labels: np.ndarray, typical: np.ndarray
) -> Scores:
    weights = np.array([scoring.stream(name).weight for name in similarities])
    rough = sum(
        weight * (scores - scores.mean(1, keepdims=True)) / (scores.std(1, keepdims=True) + 1e-9)
        for weight, scores in zip(weights, similarities.values(), strict=True)
    )
    others, people = _others(np.asarray(rough), labels, typical)
    streams = {
        name: against_gallery(scores, others, people, scoring.stream(name).strangers)
        for name, scores in similarities.items()
    }
    reliable = [reliability(people, scoring.stream(name).strangers) for name in streams]
    weights = weights * reliable if any(reliable) else weights
    spread = np.sqrt(scoring.correlation * weights.sum() ** 2 + (1 - scoring.correlation) * weights @ weights)
    return Scores(np.tensordot(weights / spread, list(streams.values()), 1).astype(np.float32), streams)


def _others(scores: np.ndarray, labels: np.ndarray, usable: np.ndarray) -> tuple[np.ndarray, int]:
    """For each probe, the usable scans of all but its best candidate; and how many people those are."""
    best = labels[scores.argmax(1)]
    return usable & (labels != best[:, None]), max(len(np.unique(labels[usable])) - 1, 0)


def _add_color(
    scoring: Scoring,
    depth: Scores,
    similarities: np.ndarray,
    probes: Features,
    enrolled: Features,
    labels: np.ndarray,
    typical: np.ndarray,
) -> Scores:
    """Mix colour in by the worse quality of each pair, in a way that keeps strangers' spread at 1."""
    prior = scoring.stream(COLOR).strangers
    seen = color_weights(enrolled) > 0
    others, people = _others(depth.fused, labels, typical & seen)
    weight = np.minimum(color_weights(probes)[:, None], color_weights(enrolled))
    weight *= scoring.stream(COLOR).weight * reliability(people, prior)

    def standardised(others: np.ndarray) -> np.ndarray:
        return np.where(seen, against_gallery(similarities, others, people, prior, COLOR_TRUST), 0)

    def mix(color: np.ndarray) -> np.ndarray:
        return (depth.fused + weight * color) / np.sqrt(1 + weight**2 + 2 * _COLOR_CORRELATION * weight)

    # Colour may change who the best candidate is, and so who the others are.
    color = standardised(_others(mix(standardised(others)), labels, typical & seen)[0])
    return Scores(mix(color), depth.streams | {COLOR: color})

"""From each stream's similarities to one score a pair."""

from typing import NamedTuple

import numpy as np

from lbp3d.matching.features import COLOR, COLOR_QUALITY, Features, streams_of
from lbp3d.matching.normalization import against_cohort, against_gallery
from lbp3d.matching.scoring import Scoring

# Between strangers' colour and depth scores: colour is aligned by depth, and shading follows shape.
_COLOR_CORRELATION = 0.3


class Scores(NamedTuple):
    """(probes, people) scores, in standard deviations above a stranger's."""

    fused: np.ndarray
    streams: dict[str, np.ndarray]


def compare(scoring: Scoring, probes: Features, enrolled: Features) -> dict[str, np.ndarray]:
    """(Q, N) similarities of each stream that both sides have, normalised by its cohort if it has one."""
    similarities = {}
    for name in streams_of(probes):
        if name not in enrolled:
            continue
        scores = scoring.similarity(name, probes[name], enrolled[name])
        if scoring.stream(name).cohort is not None:
            baselines = (_baseline(scoring, side, name) for side in (probes, enrolled))
            scores = against_cohort(scores, *baselines)
        similarities[name] = scores
    return similarities


def _baseline(scoring: Scoring, features: Features, name: str) -> np.ndarray:
    kept = features.get(f"{name}.baseline")
    return scoring.baseline(name, features[name]) if kept is None else kept


def fuse(
    scoring: Scoring,
    probes: Features,
    enrolled: Features,
    labels: np.ndarray,
    typical: np.ndarray | None = None,
) -> Scores:
    """Score every probe against every enrolled scan. `typical` marks the scans that are a fair sample."""
    similarities = compare(scoring, probes, enrolled)
    typical = np.ones(len(labels), bool) if typical is None else typical
    color = similarities.pop(COLOR, None)
    if not similarities and color is not None:  # Colour alone has nothing to give way to.
        similarities[COLOR], color = color, None
    scores = fuse_depth(scoring, similarities, labels, typical)
    if color is None:
        return scores
    probe_quality, enrolled_quality = (
        side.get(COLOR_QUALITY, np.ones((len(side[COLOR]), 1))) for side in (probes, enrolled)
    )
    return _add_color(scoring, scores, color, probe_quality, enrolled_quality[:, 0], labels, typical)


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
    probe_quality: np.ndarray,
    enrolled_quality: np.ndarray,
    labels: np.ndarray,
    typical: np.ndarray,
) -> Scores:
    """Mix colour in by the worse quality of each pair, in a way that keeps strangers' spread at 1."""
    stream = scoring.stream(COLOR)
    seen = enrolled_quality > 0
    weight = stream.weight * np.minimum(probe_quality, enrolled_quality)

    def mix(color: np.ndarray) -> np.ndarray:
        return (depth.fused + weight * color) / np.sqrt(1 + weight**2 + 2 * _COLOR_CORRELATION * weight)

    def standardised(by: np.ndarray) -> np.ndarray:
        return against_gallery(similarities, *_others(by, labels, typical & seen), stream.strangers) * seen

    color = standardised(mix(standardised(depth.fused)))
    return Scores(mix(color).astype(np.float32), depth.streams | {COLOR: color})

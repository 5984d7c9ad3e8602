"""Several scans of one person as one identity: a person's enrolled scans, or the views of one visit."""

import numpy as np

from lbp3d.geometry.vectors import unit
from lbp3d.scoring.conditions import Conditions, color_weights, unusual_rows
from lbp3d.scoring.features import (
    COLOR,
    COLOR_KIND,
    COLOR_QUALITY,
    CONDITIONS,
    DETAIL,
    GEOMETRY,
    Features,
    networks_of,
    take,
)
from lbp3d.scoring.geometry import combined

# How many independent scans an identity is worth.
SCAN_COUNT = "geometry.scans"


def pooled(scans: Features) -> Features:
    """One row for all the rows of `scans`. Copies of a scan count once, and near copies little more."""
    unusual = unusual_rows(scans)
    if unusual.any() and not unusual.all():
        scans = take(scans, ~unusual)
    if len(scans[GEOMETRY]) == 1:
        return scans | {SCAN_COUNT: np.ones((1, 1), np.float32)}
    novelty = novelty_of(scans)
    conditions = Conditions(*scans[CONDITIONS].T)
    weights = novelty * (conditions.coverage + 0.01) / (2 + conditions.noise**2)
    identity = {name: unit(weights @ scans[name]) for name in (*networks_of(scans), DETAIL)}
    identity[GEOMETRY] = combined(scans[GEOMETRY], novelty)
    identity[CONDITIONS] = weights @ scans[CONDITIONS] / weights.sum()
    identity[SCAN_COUNT] = novelty.sum(keepdims=True)
    if COLOR in scans:
        trust = color_weights(scans)
        identity[COLOR] = unit((weights * trust) @ scans[COLOR])
        identity[COLOR_QUALITY], identity[COLOR_KIND] = (
            trust.max(keepdims=True),
            scans[COLOR_KIND].max(axis=0),
        )
    return {name: row[None] for name, row in identity.items()}


def novelty_of(scans: Features, same_person: np.ndarray | bool = True) -> np.ndarray:
    """For each scan, 1 if it repeats no other, down to 1/K for each of K copies.

    Detail is mostly a scan's own noise and its pose's bias, so two scans share errors as they share detail.
    """
    likeness = np.clip(scans[DETAIL] @ scans[DETAIL].T, 0, 1) * same_person
    return 1 / np.maximum(likeness.sum(axis=1), 1)

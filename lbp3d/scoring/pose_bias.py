"""How a site's sensor changes a face as it turns, learned from people who were scanned in several poses.

A time-of-flight camera reads slopes and hollows too far, by amounts that depend on the device and the room.
Two strangers who are turned the same way share that error, and one person who is turned two ways does not.
"""

from dataclasses import dataclass, field

import numpy as np

from lbp3d.geometry.vectors import unit
from lbp3d.scoring.conditions import Conditions, color_weights, unusual_rows
from lbp3d.scoring.features import (
    COLOR,
    CONDITIONS,
    DETAIL,
    GEOMETRY,
    Enrolled,
    Features,
    networks_of,
    take,
)
from lbp3d.scoring.geometry import likeliest_identities, shifted
from lbp3d.scoring.pooling import novelty_of

# Fewer people than this would show their own ways of turning, rather than the sensor's.
_FEWEST_PEOPLE = 3
# A few hundred scans settle four slopes, so a large gallery gives only its latest people's latest scans.
_MOST_PEOPLE, _MOST_SCANS_EACH = 64, 6
# A scan's own noise over the variance of a slope. It takes about four turned scans to get half of the bias.
_RIDGE = 2.0


@dataclass(frozen=True, eq=False)
class PoseBias:
    """`slopes` has (4, D) for each feature: what the four terms of a scan's pose add to it."""

    slopes: Features = field(default_factory=dict)

    def refined(self, enrolled: Enrolled) -> "PoseBias":
        """With what this bias leaves between the scans of one person. One scan a person changes nothing."""
        people = np.flatnonzero(enrolled.scan_counts > 1)[-_MOST_PEOPLE:]
        if len(people) < _FEWEST_PEOPLE:
            return self
        rows = np.concatenate([enrolled.rows_of(person)[-_MOST_SCANS_EACH:] for person in people])
        scans, labels = self.removed_from(take(enrolled.features, rows)), enrolled.labels[rows]
        same, terms = labels[:, None] == labels, _pose_terms(scans)
        is_bare = (Conditions(*scans[CONDITIONS].T).masked == 0) & ~unusual_rows(scans)
        weights = is_bare * novelty_of(scans, same)
        regression = _within_people(terms, same, weights)
        left = {name: regression @ scans[name] for name in (*networks_of(scans), DETAIL)}
        left[GEOMETRY] = regression @ likeliest_identities(scans[GEOMETRY])
        if COLOR in scans:
            left[COLOR] = _within_people(terms, same, weights * color_weights(scans)) @ scans[COLOR]
        return PoseBias({name: self.slopes.get(name, 0) + slopes for name, slopes in left.items()})

    def removed_from(self, scans: Features) -> Features:
        """The features that these scans would have had from the front."""
        terms, frontal = _pose_terms(scans), dict(scans)
        for name in self.slopes.keys() & scans.keys():
            bias = terms @ self.slopes[name]
            if name == GEOMETRY:
                frontal[name] = shifted(scans[name], -bias)
            elif bias.shape == scans[name].shape:  # Colour of another kind is not compared.
                frontal[name] = unit((scans[name] - bias) * (scans[name] != 0))  # Zero was not seen.
        return frontal


def _pose_terms(scans: Features) -> np.ndarray:
    """(N, 4), all 0 for a frontal scan."""
    seen = Conditions(*scans[CONDITIONS].T)
    return np.column_stack([seen.rightward, seen.rightward**2, seen.upward, seen.upward**2])


def _within_people(terms: np.ndarray, same: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The (4, N) matrix of a weighted ridge regression on the terms, with an intercept for each person."""
    own = same * weights
    centred = terms - own @ terms / np.maximum(own.sum(axis=1, keepdims=True), 1e-6)
    weighted = centred.T * weights
    return np.linalg.solve(weighted @ centred + _RIDGE * np.eye(len(weighted)), weighted).astype(np.float32)

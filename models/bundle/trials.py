"""Searches of simulated galleries, from which the likelihood ratio is fitted."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lbp3d.geometry.vectors import unit
from lbp3d.scoring.conditions import Conditions, unusual_rows
from lbp3d.scoring.evidence import joint_embeddings
from lbp3d.scoring.features import CONDITIONS, Enrolled, Features, networks_of, take
from lbp3d.scoring.parameters import Scoring
from lbp3d.scoring.ratio_search import RatioSearch

_PROBES = 10  # Members, and as many strangers, for each gallery.
_SHARE_MIXED, _SHARE_POOLED = 0.55, 0.2
_RIVALS = 3  # The candidates of a search that are kept beside the true one. The rest score too low to matter.
# Networks are better on the kind of data that they were trained on than on any real scans. So the variation
# between a person's embeddings is widened, by up to this share of itself for a frontal scan, and by
# twice that for a profile. At this share the networks rank simulated people as well as geometry does.
_MOST_WIDENING = 1.4
# Faces are of an odd size when they are this share larger or smaller than the mean face.
ODD_SIZE = 0.09
# A site's people are look-alikes when the mean cosine between their embeddings is over this.
_ALIKE = 0.35


class Sites(NamedTuple):
    """The scans of all sites. `rows[site]` is (people, scans): rows of `features`. Scan 0 is to enrol."""

    features: Features
    rows: Sequence[np.ndarray]
    has_look_alikes: Sequence[bool]

    @classmethod
    def of(cls, features: Features, rows: Sequence[np.ndarray]) -> "Sites":
        def likeness(enrolled: np.ndarray) -> float:
            embeddings = joint_embeddings(take(features, enrolled))
            return float((embeddings @ embeddings.T)[np.triu_indices(len(enrolled), 1)].mean())

        return cls(features, rows, [likeness(scans[:, 0]) > _ALIKE for scans in rows])


class Search(NamedTuple):
    """The evidence for the likeliest candidates of one probe. `same` marks the true person, if enrolled.

    `is_odd` says that the probe wears a mask, has an odd size, or is one of a site's look-alikes.
    """

    similarities: np.ndarray
    context: np.ndarray
    same: np.ndarray
    people: int
    is_member: bool
    is_odd: bool
    site: int


def widened(sites: Sites, rng: np.random.Generator) -> Sites:
    """The sites with less reliable embeddings, each by its own share."""
    pairs = np.concatenate([rows[:, :2] for rows in sites.rows])
    share = np.empty((sum(rows.size for rows in sites.rows), 1), np.float32)
    for rows in sites.rows:
        share[rows] = rng.uniform(0, _MOST_WIDENING) * rng.choice([-1, 1], (*rows.shape, 1)) / np.sqrt(2)
    features, (first, second) = sites.features, rng.choice(pairs, len(share)).T
    seen = Conditions(*features[CONDITIONS].T)
    share *= 1 + np.hypot(seen.sideways, seen.upward)[:, None]
    noisier = {
        name: unit(features[name] + share * (features[name][first] - features[name][second]))
        for name in networks_of(features)
    }
    return sites._replace(features=features | noisier)


def searches(sites: Sites, site: int, rng: np.random.Generator) -> Iterator[Search]:
    """Draw a gallery of one site's people, perhaps among those of other sites, and search it."""
    rows = rng.permutation(sites.rows[site])
    members = int(np.exp(rng.uniform(0, np.log(1.5 * len(rows)))).clip(1, 0.85 * len(rows)))
    enrolled_scans, probe_scans = _divide_scans(rows.shape[1], rng)
    own = rows[:members, enrolled_scans]
    outsiders = _outsiders(sites, site, rng)
    people = members + len(outsiders)
    labels = np.append(np.repeat(np.arange(members), own.shape[1]), np.arange(members, people))
    gallery = take(sites.features, np.append(own, outsiders))
    search = RatioSearch(Scoring(), Enrolled([""] * people, labels, gallery))
    for person in [*rng.integers(members, size=_PROBES), *rng.integers(members, len(rows), size=_PROBES)]:
        count = rng.integers(1, len(probe_scans) + 1) if rng.random() < 2 * _SHARE_POOLED else 1
        views = take(sites.features, rows[person, rng.choice(probe_scans, count, replace=False)])
        if unusual_rows(views).all():
            continue
        seen = Conditions(*views[CONDITIONS].mean(axis=0))
        is_odd = bool(seen.masked or abs(seen.size) > ODD_SIZE or sites.has_look_alikes[site])
        candidates, evidence = search.evidence(views)
        same = (candidates == person) & (person < members)
        kept = np.argsort(-evidence.similarities[:, 1:].sum(axis=1) - 100 * same)[: _RIVALS + 1]
        yield Search(
            evidence.similarities[kept],
            evidence.context[kept],
            same[kept],
            people,
            person < members,
            is_odd,
            site,
        )


def _outsiders(sites: Sites, site: int, rng: np.random.Generator) -> np.ndarray:
    """The rows that are enrolled beside a site's own: none, some of one other site, or some of all."""
    others, draw = [rows[:, 0] for index, rows in enumerate(sites.rows) if index != site], rng.random()
    if draw > _SHARE_MIXED:
        return np.empty(0, int)
    rows = others[rng.integers(len(others))] if draw < _SHARE_MIXED / 2 else np.concatenate(others)
    return rng.choice(rows, int(np.exp(rng.uniform(np.log(3), np.log(len(rows))))), replace=False)


def _divide_scans(scans: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Mostly the frontal scan is enrolled; sometimes several are, or one in any pose."""
    order, draw = np.append(0, 1 + rng.permutation(scans - 1)), rng.random()
    if draw < _SHARE_POOLED:
        count = rng.integers(min(2, scans - 1), scans)
        return order[:count], order[count:]
    if draw < 1.5 * _SHARE_POOLED:
        order = order[::-1]
    return order[:1], order[1:]

"""Comparing one scan with the person it is said to show, and with other people."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lbp3d.scoring.features import CONDITIONS, GEOMETRY, Enrolled, Features, enrolled_as, networks_of
from lbp3d.scoring.matcher import Matcher
from lbp3d.scoring.parameters import Scoring

# A scan is plainly someone else's if it passes the threshold for this false-match rate in the whole gallery.
_SOMEONE_ELSE_RATE = 0.003
# It is plainly not a person's if another person is this many times as likely. With a model that gives no
# likelihood ratio, that is if this share of strangers would score higher.
_NOT_THEM_ODDS, _NOT_THEM_RATE = 15, 0.15


class Comparison(NamedTuple):
    """What the gallery says of a scan that carries a name.

    Attributes:
        lookalike: another person whom the scan plainly matches, if any.
        is_lookalikes: whether it matches the lookalike better than the person named.
        is_unlike_own: whether it plainly differs from the other scans of the person named.
    """

    lookalike: str | None = None
    is_lookalikes: bool = False
    is_unlike_own: bool = False


def compare_with_people(
    scoring: Scoring, name: str, scan: Features, people: Enrolled, gallery_scans: int
) -> Comparison:
    """`people` are a part of a gallery of `gallery_scans` scans, which includes those most like this one."""
    matcher = Matcher(scoring, people)
    scores = dict(zip(people.names, matcher.scores(scan).fused[0].tolist(), strict=True))
    own = scores.pop(name, None)
    is_unlike_own = own is not None and own < not_them_threshold(scoring, scan)
    best = max(scores, key=scores.__getitem__, default=None)
    share = len(people.labels) / gallery_scans
    if best is None or scores[best] < matcher.threshold(_SOMEONE_ELSE_RATE, share=share):
        return Comparison(is_unlike_own=is_unlike_own)
    return Comparison(best, own is None or scores[best] > own, is_unlike_own)


def not_them_threshold(scoring: Scoring, scan: Features) -> float:
    """The score below which two scans plainly show two people. An uncalibrated model cannot tell."""
    if scoring.has_ratio_for(scan):
        return -math.log(_NOT_THEM_ODDS)
    if not any(stream.strangers for stream in scoring.streams.values()):
        return -math.inf
    return one_person_matcher(scoring, scan).threshold(_NOT_THEM_RATE)


def one_person_matcher(scoring: Scoring, scans: Features) -> Matcher:
    return Matcher(scoring, enrolled_as([""] * len(next(iter(scans.values()))), scans))


def most_alike(scans: Features, galleries: Sequence[Features], count: int) -> np.ndarray:
    """(scans, up to `count`): the rows of the joined galleries that are nearest by the networks alone."""
    if not galleries:
        return np.empty((len(scans[GEOMETRY]), 0), int)
    cosines = np.zeros((len(scans[GEOMETRY]), sum(len(part[CONDITIONS]) for part in galleries)), np.float32)
    for name in networks_of(scans):
        cosines += np.hstack([scans[name] @ part[name].T for part in galleries])
    return np.argpartition(cosines, -min(count, cosines.shape[1]), axis=1)[:, -count:]

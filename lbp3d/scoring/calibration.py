"""Fitting a `Scoring` on people whom the networks never saw."""

from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from lbp3d.errors import InputError
from lbp3d.scoring.conditions import color_weights, unusual_rows
from lbp3d.scoring.features import (
    COLOR,
    GEOMETRY,
    Enrolled,
    Features,
    color_kind_of,
    depth_only,
    enrolled_as,
    streams_of,
    take,
)
from lbp3d.scoring.fusion import fuse_depth
from lbp3d.scoring.joint_bayesian import JointBayesian
from lbp3d.scoring.normalization import fit_warp, warped
from lbp3d.scoring.parameters import Scoring, StreamScoring
from lbp3d.scoring.ratio import LikelihoodRatio
from lbp3d.scoring.ratio_search import RatioSearch

MIN_PEOPLE = 5
_TRIAL_PEOPLE = 300
_TRIAL_PROBES = 1200
_PRIOR_PROBES = 300  # The model's own threshold counts as this many probes against lowering it.
_JOINT_PEOPLE = 50  # The fewest from whom Joint Bayesian is learnt, and on whom it is then tried.
# Joint Bayesian must cut the cosine's errors to this share: a narrow win does not survive another sensor.
_JOINT_ERROR_SHARE = 0.8
# The fitted weights' share; the rest is even between geometry and networks. Networks always look better on
# the kind of data that they were trained on than they turn out to be.
_FITTED_WEIGHT_SHARE = 0.5


class _Trial(NamedTuple):
    """One scan of each person as a gallery, and their other scans as probes."""

    probes: Features
    gallery: Features
    same: np.ndarray


def fit_scoring(features: Features, labels: np.ndarray, *, base: Scoring | None = None) -> Scoring:
    """Fit weights and thresholds on the (N, D) `features` of scans of the people `labels`.

    Each person's first scan plays the enrolled one. Given enough people, half or more are set aside to train
    Joint Bayesian. With `base`, its warps are kept, since those need many people, and so are its matchers.
    Its likelihood ratio is kept too, with the threshold moved to suit these people, and their sensor's
    bias by pose.
    """
    labels, base = np.asarray(labels), base or Scoring()
    people = _people(labels)
    if not len(people):
        raise InputError(
            f"calibration needs {MIN_PEOPLE} people or more, some with two usable scans; "
            f"got {len(labels)} scans of {len(np.unique(labels))} people"
        )
    depth = {name: features[name] for name in streams_of(features) if name != COLOR}
    with_joint = not base.streams and len(people) >= 2 * _JOINT_PEOPLE
    tried = min(len(people) // 2 if with_joint else len(people), _TRIAL_PEOPLE)
    trial, rest = _trial(depth, labels, people[:tried]), np.isin(labels, people[tried:])
    streams = dict(base.streams)
    for name, rows in depth.items():
        stream = base.stream(name)
        if with_joint and name != GEOMETRY:
            stream = _better_matcher(name, rows[rest], labels[rest], trial)
        streams[name] = _calibrated(name, stream, trial)
    scoring = replace(base, streams=streams)
    if depth:
        scoring = _fit_fusion(
            scoring, {name: _scores(name, streams[name], trial) for name in depth}, trial.same
        )
    if base.ratio and base.has_ratio_for(features):
        everyone = enrolled_as(labels.tolist(), depth_only(features))
        scoring = replace(scoring, pose_bias=base.pose_bias.refined(everyone))
        scoring = replace(
            scoring, ratio=_moved_threshold(scoring, base.ratio, features, labels, people[:tried])
        )
    return _fit_color(scoring, features, labels) if COLOR in features else scoring


def _people(labels: np.ndarray) -> np.ndarray:
    """Those with several scans first; nobody if they are too few for a trial."""
    people, counts = np.unique(labels, return_counts=True)
    enough = MIN_PEOPLE <= len(people) < len(labels)
    return people[np.argsort(counts < 2, kind="stable")] if enough else people[:0]


def _moved_threshold(
    scoring: Scoring, ratio: LikelihoodRatio, features: Features, labels: np.ndarray, people: np.ndarray
) -> LikelihoodRatio:
    """Each fold of the people plays the strangers to a gallery of the others."""
    features, may_be_named = depth_only(features), ~unusual_rows(features)
    firsts = dict(zip(*np.unique(labels, return_index=True), strict=True))
    strangers, sizes = [], []
    for fold in np.array_split(people, MIN_PEOPLE):
        members = [firsts[person] for person in np.setdiff1d(people, fold)]
        gallery = Enrolled([""] * len(members), np.arange(len(members)), take(features, members))
        search = RatioSearch(scoring, gallery)
        for row in np.flatnonzero(np.isin(labels, fold) & may_be_named)[: _TRIAL_PROBES // MIN_PEOPLE]:
            strangers.append(search.search(take(features, [row]), 1)[1].fused.max())
            sizes.append(len(members))
    if not strangers:
        return ratio
    shift = ratio.excess_of(np.array(strangers), np.array(sizes))
    # A few scans can show that strangers score high, but not that they never do.
    return ratio.shifted(shift if shift > 0 else shift * len(strangers) / (len(strangers) + _PRIOR_PROBES))


def _fit_color(scoring: Scoring, features: Features, labels: np.ndarray) -> Scoring:
    """Calibrate on the good pictures, if there are enough."""
    good, kind = color_weights(features) > 0.5, color_kind_of(features)
    people = _people(labels[good])[:_TRIAL_PEOPLE]
    if not len(people):
        return scoring
    trial = _trial({COLOR: features[COLOR][good]}, labels[good], people)
    stream = _calibrated(COLOR, scoring.for_color(kind).stream(COLOR), trial)
    return replace(scoring, streams=scoring.streams | {COLOR: stream}, color_kind=kind)


def _trial(features: Features, labels: np.ndarray, people: np.ndarray) -> _Trial:
    rows = np.flatnonzero(np.isin(labels, people))
    enrolled = rows[np.unique(labels[rows], return_index=True)[1]]
    probes = np.random.default_rng(0).permutation(np.setdiff1d(rows, enrolled))[:_TRIAL_PROBES]
    return _Trial(take(features, probes), take(features, enrolled), labels[probes, None] == labels[enrolled])


def _scores(name: str, stream: StreamScoring, trial: _Trial) -> np.ndarray:
    return Scoring({name: stream}).similarity(name, trial.probes[name], trial.gallery[name])


def _better_matcher(name: str, rows: np.ndarray, labels: np.ndarray, trial: _Trial) -> StreamScoring:
    cosine = StreamScoring()
    if len(rows) < 2 * len(np.unique(labels)):
        return cosine

    def errors(stream: StreamScoring) -> float:
        scores = _scores(name, stream, trial)
        strangers = np.sort(scores[~trial.same])
        return float(1 - np.searchsorted(strangers, scores[trial.same]).mean() / len(strangers))

    bayesian = StreamScoring(joint=JointBayesian.fit(rows, labels))
    return bayesian if errors(bayesian) < _JOINT_ERROR_SHARE * errors(cosine) else cosine


def _calibrated(name: str, stream: StreamScoring, trial: _Trial) -> StreamScoring:
    strangers = _scores(name, stream, trial)[~trial.same]
    if stream.warp is None:
        knots = fit_warp(strangers)
        stream, strangers = replace(stream, warp=knots), warped(strangers, knots)
    return replace(stream, strangers=(float(strangers.mean()), float(strangers.std())))


def _fit_fusion(scoring: Scoring, similarities: dict[str, np.ndarray], same: np.ndarray) -> Scoring:
    labels, everyone = np.arange(same.shape[1]), np.ones(same.shape[1], bool)
    standard = np.stack(list(fuse_depth(scoring, similarities, labels, everyone).streams.values()))
    correlations = np.atleast_2d(np.corrcoef(standard[:, ~same]))
    weights = _weights(list(similarities), standard[:, same].mean(1), correlations)
    pairs = np.outer(weights, weights) * (1 - np.eye(len(weights)))
    correlation = float(np.clip((pairs * correlations).sum() / pairs.sum(), 0, 1)) if pairs.any() else 1.0
    streams = scoring.streams | {
        name: replace(scoring.streams[name], weight=float(weight))
        for name, weight in zip(similarities, weights, strict=True)
    }
    scoring = replace(scoring, streams=streams, correlation=correlation)
    return replace(scoring, tail=_tail(fuse_depth(scoring, similarities, labels, everyone).fused[~same]))


def _weights(names: list[str], separations: np.ndarray, correlations: np.ndarray) -> np.ndarray:
    """Fisher's discriminant, with a ridge, pulled toward an even split."""
    fitted = np.maximum(np.linalg.solve(correlations + 0.1 * np.eye(len(names)), separations), 1e-6)
    even = np.array([max(len(names) - 1, 1) if name == GEOMETRY else 1 for name in names])
    return _FITTED_WEIGHT_SHARE * fitted / fitted.sum() + (1 - _FITTED_WEIGHT_SHARE) * even / even.sum()


def _tail(strangers: np.ndarray) -> tuple[float, float]:
    """A line through the upper tail's normal quantile plot. It is never made gentler than a normal tail."""
    rates = min(20 / len(strangers), 0.01) * np.geomspace(30, 1, 8)
    deviates = np.array([-NormalDist().inv_cdf(rate) for rate in rates])
    reached = np.quantile(strangers, 1 - rates)
    slope = float(np.clip(np.polyfit(deviates, reached, 1)[0], 1, 1.5))
    return max(float(np.mean(reached - slope * deviates)), 1.645 * (1 - slope)), slope

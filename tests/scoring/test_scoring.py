"""Scores and decisions, on drawn embeddings whose strangers are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from lbp3d.errors import InputError
from lbp3d.geometry.vectors import unit
from lbp3d.scoring.calibration import fit_scoring
from lbp3d.scoring.features import COLOR, COLOR_KIND, COLOR_QUALITY, Enrolled, take
from lbp3d.scoring.matcher import Matcher
from lbp3d.scoring.normalization import against_gallery
from lbp3d.scoring.parameters import Scoring

SIZE = 64


def draw(people, *, scans=2, seed=0, streams=("a", "b"), likeness=0.0, noise=0.9):
    """`likeness` is an offset that all share, as faces from a sensor that the model never saw do."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(people), scans)

    def stream():
        centres = rng.normal(size=(people, SIZE)) + likeness * rng.normal(size=SIZE)
        return unit(centres[labels] + noise * rng.normal(size=(len(labels), SIZE)))

    return {name: stream() for name in streams}, labels


def matcher_of(scoring, features, people):
    enrolled = Enrolled(
        [f"p{n}" for n in range(people)], np.arange(people), take(features, slice(0, 2 * people, 2))
    )
    return Matcher(scoring, enrolled)


def rates(scoring, features, people, false_match_rate=0.01):
    """The shares of members named rightly and of strangers named."""
    matcher = matcher_of(scoring, features, people)
    named = matcher.decide(matcher.scores(take(features, slice(1, None, 2))), false_match_rate)
    return np.mean(named[:people] == np.arange(people)), np.mean(named[people:] >= 0)


@pytest.fixture(scope="module")
def scoring():
    return fit_scoring(*draw(300, scans=3, seed=1))


@pytest.mark.parametrize("people", [1, 3, 10, 100])
@pytest.mark.parametrize("likeness", [0.0, 0.5])
def test_the_rate_holds_across_gallery_sizes_and_sensors(scoring, people, likeness):
    trials = [draw(people + 300, seed=seed, likeness=likeness)[0] for seed in range(10, 16)]
    members, strangers = np.mean([rates(scoring, features, people) for features in trials], axis=0)
    assert members > 0.8
    assert strangers < (0.03 if people > 1 or not likeness else 0.1)


def test_a_looser_rate_names_more_strangers(scoring):
    features, _ = draw(2030, seed=2)
    assert 0.1 < rates(scoring, features, 30, 0.3)[1] < 0.35


@pytest.mark.parametrize("rate", [0, 1, -0.1, float("nan")])
def test_a_rate_out_of_range_is_refused(scoring, rate):
    with pytest.raises(InputError, match="false-match rate"):
        matcher_of(scoring, draw(3)[0], 3).threshold(rate)


@pytest.mark.parametrize("people", [3, 8, 40])
def test_uncalibrated_scores_follow_students_prediction(people):
    scores = np.random.default_rng(0).normal(5, 3, (50, people + 1))
    others = np.broadcast_to(np.arange(people + 1) > 0, scores.shape)
    t = (scores[:, 0] - scores[:, 1:].mean(1)) / scores[:, 1:].std(1, ddof=1) / np.sqrt(1 + 1 / people)
    expected = stats.norm.ppf(stats.t.cdf(t, people - 1))
    np.testing.assert_allclose(against_gallery(scores, others, people, None)[:, 0], expected, atol=0.05)


def test_with_no_calibration_a_small_gallery_names_nobody():
    assert rates(Scoring(), draw(50, likeness=3)[0], 2) == (0, 0)


def test_one_person_under_two_names_is_unknown(scoring):
    features, _ = draw(60, noise=0.3)
    probe = take(features, [1])
    assert matcher_of(scoring, features, 60).identify(probe).identity == "p0"
    for rows in features.values():
        rows[2] = rows[0]
    answer = matcher_of(scoring, features, 60).identify(probe)
    assert answer.identity is None
    assert answer.candidates[1].score > answer.threshold


def test_a_confirming_stream_must_pass_by_itself(scoring):
    features, _ = draw(30, noise=0.1)
    probe = take(features, [1]) | {"b": draw(1, seed=5)[0]["b"][:1]}
    assert matcher_of(scoring, features, 30).identify(probe).identity == "p0"
    assert matcher_of(replace(scoring, confirming_stream="b"), features, 30).identify(probe).identity is None


def test_a_useless_stream_gets_less_weight():
    features, labels = draw(200, scans=3)
    features["b"] = np.random.default_rng(0).permutation(features["b"])
    streams = fit_scoring(features, labels).streams
    assert streams["a"].weight > 2 * streams["b"].weight


def test_joint_bayesian_is_chosen_only_where_it_is_better(scoring):
    assert scoring.streams["a"].joint is None
    features, labels = draw(300, scans=4, streams=["a"], noise=0.5)
    features["a"][:, :4] += np.random.default_rng(0).normal(size=(len(labels), 4))
    fitted = fit_scoring(features, labels)
    assert fitted.streams["a"].joint is not None
    again = Scoring.from_arrays(fitted.to_arrays())
    one, other = (matcher_of(each, features, 9).scores(features).fused for each in (fitted, again))
    np.testing.assert_array_equal(one, other)
    assert again.tail == fitted.tail


def test_too_few_people_cannot_calibrate():
    with pytest.raises(InputError, match="5 people"):
        fit_scoring(*draw(4))


def colored(people, quality, **options):
    features, labels = draw(people, streams=("a", "b", COLOR), **options)
    features[COLOR] = unit(features[COLOR] + draw(people, seed=3, noise=0.5)[0]["a"])
    notes = {COLOR_QUALITY: np.float32(quality), COLOR_KIND: np.uint32(7)}
    return features | {name: np.full((len(labels), 1), value) for name, value in notes.items()}


@pytest.mark.parametrize("quality", [0, 1])
def test_colour_is_calibrated_only_on_good_pictures(quality):
    fitted = fit_scoring(colored(20, quality), draw(20)[1])
    assert (fitted.stream(COLOR).strangers is not None, fitted.color_kind) == (quality, 7 * quality)


def test_good_colour_helps_and_keeps_the_rate(scoring):
    with_color, without = (rates(scoring, colored(1100, quality, noise=1.6), 100) for quality in (1, 0))
    assert with_color[0] > without[0] + 0.1
    assert with_color[1] < 0.02


@pytest.mark.parametrize("note, side", [(COLOR_QUALITY, 0), (COLOR_QUALITY, 1), (COLOR_KIND, 1)])
def test_bad_or_foreign_colour_on_either_side_leaves_depth_alone(scoring, note, side):
    features = colored(20, 1)
    features[note][side::2] = 0
    matcher, probes = matcher_of(scoring, features, 20), take(features, slice(1, None, 2))
    depth = matcher.scores({name: probes[name] for name in "ab"})
    np.testing.assert_allclose(matcher.scores(probes).fused, depth.fused, atol=1e-6)


@pytest.mark.parametrize("top", [1, 70, 5000])
def test_the_shortlist_finds_whom_the_full_search_finds(scoring, top):
    features, _ = draw(1500, noise=0.7, likeness=0.5)
    matcher = matcher_of(scoring, features, 1500)
    for person in (0, 777, 1499):
        probe = take(features, [2 * person + 1])
        answer, full = matcher.identify(probe, top=top), matcher.scores(probe).fused[0]
        assert answer.identity == f"p{person}" == f"p{full.argmax()}"
        assert answer.score == pytest.approx(full.max(), rel=0.1)
        assert len(answer.candidates) == min(top, 1500)


@pytest.mark.parametrize("people, scans", [(700, 1), (20, 40)])
def test_the_shortlist_decides_as_the_full_search_does(scoring, people, scans):
    features, labels = draw(people + 50, scans=scans + 1, noise=1.6)
    is_probe = np.arange(len(labels)) % (scans + 1) == 0
    known = ~is_probe & (labels < people)
    enrolled = Enrolled(list(map(str, range(people))), labels[known], take(features, known))
    matcher, probes = Matcher(scoring, enrolled), np.flatnonzero(is_probe)[-200:]
    named = [int(matcher.identify(take(features, [row])).identity or -1) for row in probes]
    assert np.mean(named == matcher.decide(matcher.scores(take(features, probes)))) > 0.95


def test_a_person_scores_as_their_best_scan(scoring):
    features, labels = draw(5, scans=3)
    order = np.random.default_rng(0).permutation(len(labels))
    enrolled = Enrolled(list("vwxyz"), labels[order], take(features, order))
    scores = Matcher(scoring, enrolled).scores(features)
    assert scores.fused.shape == scores.streams["a"].shape == (15, 5)
    np.testing.assert_array_equal(scores.fused.argmax(1), labels)

"""The bundled model's decisions, on the samples and on real scans."""

from dataclasses import replace

import numpy as np
import pytest

import lbp3d
from lbp3d.geometry.vectors import unit
from lbp3d.model.features import describe
from lbp3d.scoring.conditions import AMBIGUOUS, NO_MATCH, UNUSUAL, Conditions, color_weights
from lbp3d.scoring.features import (
    COLOR,
    COLOR_KIND,
    COLOR_QUALITY,
    CONDITIONS,
    Enrolled,
    Scores,
    concatenate,
    depth_only,
    take,
)
from lbp3d.scoring.matcher import Matcher
from lbp3d.scoring.parameters import Scoring
from lbp3d.scoring.pooling import SCAN_COUNT, pooled
from lbp3d.scoring.pose_bias import PoseBias


def matcher_of(scoring, features, labels=None):
    labels = np.arange(len(features[CONDITIONS])) if labels is None else np.array(labels)
    return Matcher(scoring, Enrolled([f"p{n}" for n in range(labels.max() + 1)], labels, features))


@pytest.fixture(scope="module")
def enrolled(model, faces):
    return describe(model, list(faces.values()), color=True)


@pytest.fixture(scope="module")
def views(model, samples):
    """Three other scans of the first person."""
    scans = [lbp3d.read_scan(samples / "probes" / "ada" / f"{n}.png", color=True) for n in (1, 2, 3)]
    return describe(model, list(map(lbp3d.normalize, scans)), color=True)


@pytest.mark.parametrize("people", [1, 8])
def test_a_scan_matches_itself_at_one_in_a_million(model, enrolled, people):
    features = depth_only(take(enrolled, slice(people)))
    matcher = matcher_of(model.scoring, features)
    assert matcher.decide(matcher.scores(features), 1e-6).tolist() == list(range(people))


def test_different_views_add_up_and_copies_do_not(model, enrolled, views):
    matcher = matcher_of(model.scoring, depth_only(enrolled))
    single = [matcher.identify(take(views, [row])).score for row in range(3)]
    assert matcher.identify(views).score > np.mean(single) + 1.5
    assert matcher.identify(take(views, [0] * 30)).score == pytest.approx(single[0], abs=0.05)
    assert pooled(take(views, [0] * 30))[SCAN_COUNT].item() == pytest.approx(1, abs=1e-3)


def test_further_enrolled_scans_raise_a_members_score(model, enrolled, views):
    probe, more = take(views, [0]), concatenate([enrolled, take(views, [1, 2])])
    three = matcher_of(model.scoring, more, [*range(8), 0, 0])
    assert three.identify(probe).score > matcher_of(model.scoring, enrolled).identify(probe).score
    assert three.identify(take(views, [2])).scan_id == 9


def test_an_unknown_says_why(model, enrolled, views):
    probe = take(views, [0])
    assert matcher_of(model.scoring, enrolled).identify(probe).reason is None
    assert matcher_of(model.scoring, take(enrolled, slice(1, None))).identify(probe).reason == NO_MATCH
    twice = matcher_of(model.scoring, take(enrolled, [0, *range(8)])).identify(take(enrolled, [0]))
    assert (twice.identity, twice.reason) == (None, AMBIGUOUS)


def test_the_threshold_rises_faster_at_low_rates_but_not_in_large_galleries(model, enrolled):
    matcher = matcher_of(model.scoring, enrolled)
    steps = np.diff([matcher.threshold(rate) for rate in (0.1, 0.01, 0.001, 0.0001)])
    assert steps[0] < steps[1] < steps[2] == pytest.approx(1.9 * np.log(10))
    assert matcher.threshold(share=0.001) - matcher.threshold() == pytest.approx(np.log(1000))


def test_a_person_with_several_scans_counts_twice_in_the_threshold(model, enrolled):
    pooled_people = matcher_of(model.scoring, enrolled, [0, 0, 0, 0, 1, 1, 2, 3])
    assert pooled_people.threshold() == matcher_of(model.scoring, take(enrolled, slice(6))).threshold()
    alone = [matcher_of(model.scoring, take(enrolled, slice(n)), [0] * n).threshold() for n in (1, 3)]
    assert alone[0] == alone[1]


def test_a_stricter_rate_does_not_settle_an_ambiguous_answer(model, enrolled):
    matcher = matcher_of(model.scoring, take(enrolled, [0, 1]))
    strict = matcher.threshold(0.001)
    close, clear = (Scores(np.array([[strict + 0.5, strict - gap]]), {}) for gap in (0.5, 3))
    assert [matcher.decide(close, rate).item() for rate in (0.01, 0.001)] == [-1, -1]
    assert matcher.decide(clear, 0.001).item() == 0


@pytest.mark.parametrize("oddity", [{"size": 0.3}, {"atypicality": 200}, {"misfit": 1.6}])
def test_a_face_outside_what_the_score_knows_is_never_named(model, enrolled, oddity):
    odd = take(enrolled, [0])
    odd[CONDITIONS] = np.array([Conditions(*odd[CONDITIONS][0])._replace(**oddity)], np.float32)
    matcher = matcher_of(model.scoring, enrolled)
    answer = matcher.identify(odd)
    assert (answer.identity, answer.reason, answer.score > answer.threshold) == (None, UNUSUAL, True)
    assert matcher.decide(matcher.scores(odd)).tolist() == [-1]


def test_colour_adds_when_good_is_ignored_when_bad_and_takes_little_when_wrong(model, enrolled, views):
    matcher, probe = matcher_of(model.scoring, enrolled), take(views, [0])
    depth = matcher.identify(depth_only(probe)).score
    assert matcher.identify(probe).score > depth + 1
    assert matcher.identify(probe | {COLOR_QUALITY: np.zeros((1, 1))}).score == pytest.approx(depth, abs=1e-4)
    assert depth - 2 < matcher.identify(probe | {COLOR: enrolled[COLOR][[3]]}).score < depth


def test_one_bare_scan_gives_a_person_their_full_colour(views):
    first = Conditions(*views[CONDITIONS].T)._replace(masked=np.array([1, 1, 0]))
    identity = pooled(views | {CONDITIONS: np.column_stack(first)})
    assert color_weights(identity) == pytest.approx(views[COLOR_QUALITY][2])
    np.testing.assert_allclose(identity[COLOR][0], views[COLOR][2], atol=1e-5)


def test_a_trait_that_many_share_does_not_drown_what_is_a_persons_own(model, enrolled, views):
    """Half of the people have a beard, which outweighs the rest of their colour. The probe has grown one."""
    rng, crowd = np.random.default_rng(0), take(depth_only(enrolled), np.arange(24) % 8)
    beard, *own = unit(rng.normal(size=(25, 500)))
    notes = {name: enrolled[name][:1] for name in (COLOR_KIND, COLOR_QUALITY)}
    crowd |= take(notes, [0] * 24) | {COLOR: unit(own + np.outer(np.arange(24) % 2, 1.5 * beard))}
    probe = take(views, [0]) | notes | {COLOR: unit(own[0] + 1.5 * beard)[None]}
    assert (crowd[COLOR] @ probe[COLOR][0]).argmax() != 0
    assert matcher_of(model.scoring, crowd).scores(probe).streams[COLOR].argmax() == 0


def test_a_ratio_survives_saving_and_needs_all_its_streams(model, enrolled):
    again = Scoring.from_arrays(model.scoring.to_arrays())
    one, other = (matcher_of(scoring, enrolled).scores(enrolled).fused for scoring in (model.scoring, again))
    np.testing.assert_array_equal(one, other)
    fewer = {name: rows for name, rows in enrolled.items() if name != "depth"}
    assert matcher_of(again, fewer).threshold() == matcher_of(replace(again, ratio=None), fewer).threshold()


def test_calibration_raises_the_threshold_where_strangers_are_alike(model, faces, samples):
    scans = [(path.parent.name, path) for path in sorted(samples.glob("probes/*/[12].png"))]
    failures = []
    honest = lbp3d.calibrate([*faces.items(), *scans, ("ada", "missing.png")], on_scan=failures.append)
    assert ["missing.png" in str(error) for error in failures if error] == [True]
    twins = lbp3d.calibrate([*faces.items(), *scans, *((f"{name} too", path) for name, path in scans)])
    before, after, raised = (each.scoring.ratio.threshold(0.01) for each in (model, honest, twins))
    assert abs(after - before) < 2 < raised - before


def test_a_calibrated_model_keeps_its_sensors_bias_by_pose(faces, samples, views, enrolled, tmp_path):
    scans = [(path.parent.name, path) for path in sorted(samples.glob("probes/*/[12].png"))]
    made = lbp3d.calibrate([*faces.items(), *scans])
    made.save(tmp_path / "calibrated.h5")
    saved = lbp3d.Model.load(tmp_path / "calibrated.h5").scoring
    scorings = made.scoring, saved, replace(saved, pose_bias=PoseBias())
    before, after, without = (matcher_of(scoring, enrolled).scores(views).fused for scoring in scorings)
    np.testing.assert_array_equal(before, after)
    assert np.abs(after - without).max() > 0.1


def real_scans(model, folder, change=lambda scan: scan):
    """The features and the people of the scans in which a face is found, and how many scans there are."""
    paths = sorted(path for path in folder.glob("*/*.png") if ".color" not in path.name)
    found = {path: faces[0] for path in paths if (faces := lbp3d.find_faces(change(lbp3d.read_scan(path))))}
    return describe(model, list(found.values())), np.array([path.parent.name for path in found]), len(paths)


def rates(model, gallery, names, probes, owners):
    """The shares of members named, and of probes that are named when their own person is not enrolled."""
    matcher = matcher_of(model.scoring, gallery)
    named = matcher.decide(matcher.scores(probes))
    strangers = []
    for name in np.unique(owners):
        others = matcher_of(model.scoring, take(gallery, names != name))
        strangers += list(others.decide(others.scores(take(probes, owners == name))) >= 0)
    return np.mean((named >= 0) & (names[named] == owners)), np.mean(strangers)


@pytest.mark.parametrize(("name", "least"), [("kinect-near", 0.72), ("kinect-far", 0.5)])
def test_real_members_are_named_and_real_strangers_are_not(model, shared_data, name, least):
    gallery, names, _ = real_scans(model, shared_data / name / "gallery")
    probes, owners, count = real_scans(model, shared_data / name / "probes")
    members, strangers = rates(model, gallery, names, probes, owners)
    assert members * len(owners) / count >= least
    assert strangers <= 0.02


@pytest.mark.parametrize("name", ["kinect-near", "kinect-far"])
def test_three_real_scans_a_person_miss_a_fifth_fewer_members_than_one(model, shared_data, name):
    gallery, names, _ = real_scans(model, shared_data / name / "gallery")
    probes, owners, _ = real_scans(model, shared_data / name / "probes")
    people, truth = np.arange(len(names)), np.searchsorted(names, owners)
    rng, misses = np.random.default_rng(0), np.zeros(2)
    for _ in range(3):
        further = np.concatenate([rng.permutation(np.flatnonzero(truth == p))[1:3] for p in people])
        rest = np.setdiff1d(np.arange(len(truth)), further)
        three = concatenate([gallery, take(probes, further)]), np.append(people, truth[further])
        matchers = matcher_of(model.scoring, gallery), matcher_of(model.scoring, *three)
        misses += [np.sum(each.decide(each.scores(take(probes, rest))) != truth[rest]) for each in matchers]
    assert misses[1] < 0.8 * misses[0]


def test_small_real_heads_do_not_match_each_other(model, shared_data):
    folder = shared_data / "kinect-near" / "gallery"
    adults = take(real_scans(model, folder)[0], slice(10))
    small = real_scans(model, folder, lambda scan: replace(scan, depth=scan.depth * 0.8, other_scales=()))[0]
    named = []
    for child in range(10, 30):
        matcher = matcher_of(model.scoring, concatenate([adults, take(small, [child])]))
        named += list(matcher.decide(matcher.scores(take(small, slice(30, None)))) >= 0)
    assert np.mean(named) <= 0.02

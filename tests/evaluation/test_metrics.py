from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lbp3d.evaluation.bootstrap import Bootstrap, interval
from lbp3d.evaluation.metrics import cmc, error_curve, fold_accuracies, ranks, split_scores
from lbp3d.evaluation.summary import rates

NAN = np.nan
SCORES = st.lists(st.integers(0, 6), min_size=1, max_size=12).map(lambda values: np.array(values, np.float32))


def test_ranks_by_hand():
    scores = np.array([[3, 1, 2], [3, 1, 2], [5, 5, 0], [NAN] * 3, [1, NAN, 0], [1, NAN, 0], [1, 2, 3]])
    places = ranks(scores, np.array([0, 1, 0, 0, 1, 2, -1]))
    assert places.tolist() == [1, 3, 2, np.inf, np.inf, 2, np.inf]
    assert cmc(places[:6], 3) == pytest.approx([1 / 6, 3 / 6, 4 / 6])


def test_scoring_everyone_alike_earns_nothing():
    found = rates(np.zeros((200, 20)), np.arange(200) % 20)
    assert (found["rank10"], found["eer"], found["tar_at_far_0.01"]) == (0, 0.5, 0)


@pytest.mark.parametrize(
    ("genuine", "impostor", "eer"),
    [
        ([3, 4], [1, 2], 0),
        ([1, 2], [3, 4], 1),
        ([2, 5, 6, 7], [0, 1, 1.5, 3], 0.25),
        ([5, 6, 7, NAN], [0, 1, 2, 3], 0.25),
        ([2, 5], [0, 3, NAN, NAN, NAN, NAN], 0.5),
        ([NAN], [0], 1),
    ],
)
def test_eer_by_hand(genuine, impostor, eer):
    assert error_curve(np.array(genuine, float), np.array(impostor, float)).eer == pytest.approx(eer)


def test_normal_scores_give_the_theoretical_rates():
    rng, normal = np.random.default_rng(0), NormalDist()
    curve = error_curve(rng.normal(3, 1, 20_000), rng.normal(0, 1, 200_000))
    assert curve.eer == pytest.approx(normal.cdf(-1.5), abs=0.004)
    assert curve.tar_at(0.01) == pytest.approx(normal.cdf(3 + normal.inv_cdf(0.01)), abs=0.015)


@given(SCORES, SCORES, st.floats(0, 1))
def test_rates_agree_with_trying_every_threshold(genuine, impostor, far):
    points = [(np.mean(impostor >= t), 1 - np.mean(genuine >= t)) for t in range(8)]
    curve = error_curve(genuine, impostor)
    assert curve.tar_at(far) == pytest.approx(max(1 - frr for rate, frr in points if rate <= far))
    assert max(map(min, points)) - 1e-9 <= curve.eer <= min(map(max, points)) + 1e-9


def test_a_rate_that_too_few_pairs_cannot_show_is_not_given():
    found = rates(np.eye(11), np.arange(11))
    assert (found["tar_at_far_0.01"], found["tar_at_far_0.001"]) == (1, None)
    assert rates(np.ones((3, 1)), np.zeros(3, int))["eer"] is None


def test_a_folds_threshold_comes_from_the_other_folds():
    same, folds = np.tile([True, False], 4), np.repeat([0, 1, 2, 3], 2)
    assert fold_accuracies(np.array([1, 0, 1, 0, 1, 0, 11, 10.0]), same, folds).tolist() == [1, 1, 1, 0.5]
    assert fold_accuracies(np.array([1, 0, 1, 0, 1, 0, NAN, NAN]), same, folds).tolist() == [1, 1, 1, 0]


def test_intervals_count_people_and_not_scans():
    """Fifty people, half of whom always fail, say no more with twenty scans each than with one."""
    persons = np.repeat(np.arange(50), 20)
    bounds = interval(Bootstrap(persons).rates(persons % 2 == 0, persons >= 0))
    assert bounds == pytest.approx(0.5 + np.array([-1.96, 1.96]) * 0.5 / 50**0.5, abs=0.025)


def test_drawn_curves_centre_on_the_measured_one():
    truth = np.repeat(np.arange(60), 3)
    scores = np.random.default_rng(1).normal(size=(180, 60)) + 2 * np.eye(60)[truth]
    draws = [curve.eer for curve in Bootstrap(truth).curves(scores, truth)]
    assert np.median(draws) == pytest.approx(error_curve(*split_scores(scores, truth)).eer, abs=0.01)
    assert 0.01 < np.std(draws) < 0.04

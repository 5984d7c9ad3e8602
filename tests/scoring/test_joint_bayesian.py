from dataclasses import asdict

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from lbp3d import InputError
from lbp3d.scoring.joint_bayesian import JointBayesian

BETWEEN, WITHIN = (root @ root.T for root in np.random.default_rng(0).normal(size=(2, 5, 7)))


def draw(people, seed=0, most_scans=5):
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(people), rng.integers(1, most_scans + 1, people))
    centres = rng.multivariate_normal(np.full(5, 3.0), BETWEEN, people)
    return centres[labels] + rng.multivariate_normal(np.zeros(5), WITHIN, len(labels)), labels


def covariances(model):
    back = np.linalg.inv(model.projection.astype(float))
    return back.T @ np.diag(model.between) @ back, back.T @ back


def log_likelihood(rows, mean, between, within):
    """Of rows that are one person, from their joint Gaussian."""
    count = len(rows)
    joint = np.kron(np.ones((count, count)), between) + np.kron(np.eye(count), within)
    return multivariate_normal(cov=joint).logpdf((np.array(rows) - mean).ravel())


def test_scores_are_the_gaussian_likelihood_ratio():
    model = JointBayesian.fit(*draw(100))
    fitted = (model.mean, *covariances(model))
    probes, enrolled = draw(3, seed=1)[0], draw(4, seed=2)[0]
    direct = [
        [
            log_likelihood([x, y], *fitted) - log_likelihood([x], *fitted) - log_likelihood([y], *fitted)
            for y in enrolled
        ]
        for x in probes
    ]
    scores = model.scores(probes, enrolled)
    assert scores.dtype == np.float32
    np.testing.assert_allclose(scores, direct, rtol=1e-4, atol=1e-4)


def test_the_true_covariances_are_recovered_from_one_or_two_scans_each():
    between, within = covariances(JointBayesian.fit(*draw(20_000, most_scans=2)))
    assert np.linalg.norm(between - BETWEEN) < 0.05 * np.linalg.norm(BETWEEN)
    assert np.linalg.norm(within - WITHIN) < 0.05 * np.linalg.norm(WITHIN)


def test_each_step_raises_the_likelihood():
    rows, labels = draw(60)
    totals = []
    for iterations in (0, 1, 2, 4, 30):
        model = JointBayesian.fit(rows, labels, prior=0, iterations=iterations)
        fitted = (model.mean, *covariances(model))
        totals.append(sum(log_likelihood(rows[labels == person], *fitted) for person in range(60)))
    assert (np.diff(totals) > 0).all()


def test_it_learns_to_ignore_what_fools_the_cosine():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 1, 20)) + rng.normal(size=(300, 3, 20)) * np.repeat([5, 0.3], 10)
    model = JointBayesian.fit(rows[:200].reshape(-1, 20), np.repeat([f"p{k}" for k in range(200)], 3))
    probes, enrolled = rows[200:, 0], rows[200:, 1]
    cosines = probes @ enrolled.T / np.linalg.norm(enrolled, axis=1)
    assert (cosines.argmax(axis=1) == np.arange(100)).mean() < 0.3
    assert (model.scores(probes, enrolled).argmax(axis=1) == np.arange(100)).mean() > 0.9


def test_more_dimensions_than_scans():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(20, 1, 900)) + rng.normal(size=(20, 3, 900))
    model = JointBayesian.fit(rows[:, :2].reshape(-1, 900), np.repeat(range(20), 2))
    assert (model.scores(rows[:, 2], rows[:, 0]).argmax(axis=1) == np.arange(20)).all()


def test_a_model_is_its_plain_arrays():
    rows, labels = draw(30)
    model = JointBayesian.fit(rows, labels)
    np.testing.assert_array_equal(JointBayesian(**asdict(model)).scores(rows, rows), model.scores(rows, rows))
    assert model.scores(rows[:0], rows).shape == (0, len(rows))
    with pytest.raises(InputError, match=r"pass \(N, 5\)"):
        model.scores(rows[:, :4], rows)


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        (np.eye(3), [0, 1, 2], "two different scans"),
        (np.eye(3), [0, 0, 0], "two people"),
        (np.eye(3)[[0, 0, 1]], [0, 0, 1], "two different scans"),
        (np.eye(3), [0, 1], "shape"),
        (np.full((3, 3), np.nan), [0, 0, 1], "NaN"),
    ],
)
def test_what_cannot_be_fitted_is_refused(rows, labels, message):
    with pytest.raises(InputError, match=message):
        JointBayesian.fit(rows, labels)

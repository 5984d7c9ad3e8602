import numpy as np
import pytest
from scipy.special import log_softmax

from lbp3d.geometry.vectors import unit
from lbp3d.models.networks import objectives
from lbp3d.models.networks.backend import keras
from lbp3d.models.networks.muon import Muon
from lbp3d.models.training import schedules

LABELS = np.array([0, 0, 1, 2, 1, 2], np.int32)


@pytest.fixture
def features(rng):
    return unit(rng.normal(size=(6, 4)))


def losses(objective, features, margin_share=1.0):
    return keras.ops.convert_to_numpy(objective(features, LABELS, np.full(6, margin_share, np.float32))[0])


def cross_entropy(logits):
    return -log_softmax(logits, axis=1)[np.arange(6), LABELS]


@pytest.mark.parametrize("margin_share", [0.0, 1.0])
def test_cosine_margin(features, margin_share):
    objective = objectives.CosineMargin(4, 3)
    logits = features @ objective.classifier().kernel - margin_share * 16 * 0.3 * np.eye(3)[LABELS]
    np.testing.assert_allclose(losses(objective, features, margin_share), cross_entropy(logits), atol=1e-4)


def test_identification_plus_verification(features):
    objective = objectives.SoftmaxAndPairs(4, 3)
    features[3] = unit(features[2] + 0.3 * features[3])  # One different-person pair is inside the margin.
    distances = np.linalg.norm(features[0::2] - features[1::2], axis=1)
    pairs = [distances[0] ** 2, *np.maximum(objective.MARGIN - distances[1:], 0) ** 2]
    expected = cross_entropy(features @ objective.classifier().kernel) + np.repeat(pairs, 2) / 2
    np.testing.assert_allclose(losses(objective, features), expected, atol=1e-4)


def test_in_batch_margin(features):
    objective = objectives.InBatchMargin(4, 3)
    expected = []
    for row, mate in enumerate([1, 0, 4, 5, 2, 3]):
        cosines = features @ features[row]
        rivals = cosines[LABELS[row] != LABELS]
        expected.append(
            -log_softmax(objective.SCALE * np.array([cosines[mate] - objective.MARGIN, *rivals]))[0]
        )
    np.testing.assert_allclose(losses(objective, features), expected, atol=1e-4)


def test_muon_steps_equally_far_in_every_direction(rng):
    kernel = keras.Variable(np.zeros((3, 3, 4, 8), np.float32), name="kernel")
    gradient = (rng.normal(size=kernel.shape) * np.geomspace(1, 30, 8)).astype(np.float32)
    Muon(1.0).apply([keras.ops.convert_to_tensor(gradient)], [kernel])
    singular = np.linalg.svd(kernel.numpy().reshape(-1, 8), compute_uv=False)
    assert singular.max() < 2 * singular.min()
    assert (kernel.numpy() * gradient).sum() < 0


def test_two_phases():
    def rates(losses):
        return [0.01 * schedules.two_phase(epoch, 100, losses[:epoch]) for epoch in range(100)]

    flat_after_ten = [max(10.0 - epoch, 1.0) for epoch in range(100)]
    assert rates(flat_after_ten)[:45] == pytest.approx([0.01] * 15 + [1e-3] * 10 + [1e-4] * 10 + [1e-5] * 10)
    assert rates([0.9**epoch for epoch in range(100)])[74:76] == pytest.approx([0.01, 1e-3])


def test_warm_cosine_rises_then_falls_to_nothing():
    rates = np.array([schedules.warm_cosine(done, 100, []) for done in range(101)])
    assert rates.argmax() == 5
    assert (rates[0], rates[50], rates[100]) == pytest.approx((0.05, 0.5, 0))


def test_bringing_the_end_forward_does_not_make_the_rate_jump():
    epochs = schedules.end_of_decay(10)
    rates = [schedules.warm_hold_decay(done, epochs, []) for done in (10, 12.5, 15)]
    assert rates == pytest.approx([schedules.warm_hold_decay(10, 100, []), 0.5, 0])

"""The losses. Each is a layer from features, labels and a warm-up share to (N, 2): loss and hit."""

from typing import Any

import numpy as np

from lbp3d.model.model import Classifier
from lbp3d.models.networks.backend import keras

ops = keras.ops


def _unit(vectors: Any, axis: int) -> Any:
    return vectors * ops.rsqrt(ops.sum(ops.square(vectors), axis=axis, keepdims=True) + 1e-12)


def _hits(scores: Any, labels: Any) -> Any:
    return ops.cast(ops.equal(ops.argmax(scores, axis=1), labels), "float32")


def _cross_entropy(logits: Any, labels: Any) -> Any:
    return ops.sparse_categorical_crossentropy(labels, logits, from_logits=True)


class Objective(keras.Layer):
    def __init__(self, width: int, people: int) -> None:
        super().__init__(name="objective", dtype="float32")
        self.people = people

    def classifier(self) -> Classifier | None:
        """The softmax layer that was learnt, if the loss has one."""
        return None


class Softmax(Objective):
    """Plain identification, as in the 2019 paper."""

    def __init__(self, width: int, people: int) -> None:
        super().__init__(width, people)
        self.centres = self.add_weight(shape=(width, people), name="centres")
        self.bias = self.add_weight(shape=(people,), initializer="zeros", name="bias")

    def call(self, features: Any, labels: Any, warmth: Any) -> Any:
        logits = ops.matmul(features, self.centres) + self.bias
        return ops.stack([_cross_entropy(logits, labels), _hits(logits, labels)], axis=1)

    def classifier(self) -> Classifier:
        return Classifier(ops.convert_to_numpy(self.centres), ops.convert_to_numpy(self.bias))


class SoftmaxAndPairs(Softmax):
    """Identification plus verification: a contrastive loss on the pairs that follow each other in a batch."""

    MARGIN, WEIGHT = 1.2, 1.0  # The margin is a distance between unit features.

    def call(self, features: Any, labels: Any, warmth: Any) -> Any:
        unit = _unit(features, 1)
        squared = ops.sum(ops.square(unit[0::2] - unit[1::2]), axis=1)
        too_near = ops.square(ops.relu(self.MARGIN - ops.sqrt(squared + 1e-6)))
        verification = ops.repeat(ops.where(ops.equal(labels[0::2], labels[1::2]), squared, too_near) / 2, 2)
        extra = ops.stack([self.WEIGHT * verification, ops.zeros_like(verification)], axis=1)
        return super().call(features, labels, warmth) + extra


class CosineMargin(Objective):
    """A softmax over cosines in which the right person must win by a margin (Wang et al. 2018)."""

    SCALE, MARGIN = 16.0, 0.3

    def __init__(self, width: int, people: int) -> None:
        super().__init__(width, people)
        start = keras.initializers.RandomNormal(stddev=width**-0.5)
        self.centres = self.add_weight(shape=(width, people), initializer=start, name="centres")

    def call(self, features: Any, labels: Any, warmth: Any) -> Any:
        cosines = ops.matmul(features, _unit(self.centres, 0))
        handicap = self.MARGIN * warmth[:, None] * ops.one_hot(labels, self.people)
        return ops.stack(
            [_cross_entropy(self.SCALE * (cosines - handicap), labels), _hits(cosines, labels)], 1
        )

    def classifier(self) -> Classifier:
        kernel = self.SCALE * ops.convert_to_numpy(_unit(self.centres, 0))
        return Classifier(kernel, np.zeros(self.people, np.float32))


class InBatchMargin(Objective):
    """Each image must prefer every other image of its person, by a margin, to all other people in the batch.

    With thousands of people this costs far less than a classifier, whose centres would seldom be updated.
    """

    SCALE, MARGIN = 12.0, 0.15

    def call(self, features: Any, labels: Any, warmth: Any) -> Any:
        logits = self.SCALE * ops.matmul(features, ops.transpose(features))
        same = ops.cast(ops.equal(labels[:, None], labels[None, :]), "float32")
        mates = same - ops.eye(features.shape[0])
        others = logits - 1e4 * same
        rivals = ops.logsumexp(others, axis=1, keepdims=True) + self.SCALE * self.MARGIN * warmth[:, None]
        wins = ops.cast(logits > ops.max(others, axis=1, keepdims=True), "float32")
        shares = mates / ops.maximum(ops.sum(mates, axis=1, keepdims=True), 1.0)
        return ops.stack(
            [ops.sum(shares * each, axis=1) for each in (ops.softplus(rivals - logits), wins)], 1
        )

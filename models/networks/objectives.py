"""The losses, each with the order in which it needs its batches."""

from typing import Any

import numpy as np

from lbp3d.model.model import Classifier
from lbp3d.models.data import sampling
from lbp3d.models.networks.backend import keras

ops = keras.ops


def _unit(vectors: Any, axis: int) -> Any:
    return vectors * ops.rsqrt(ops.sum(ops.square(vectors), axis=axis, keepdims=True) + 1e-12)


def _hits(scores: Any, labels: Any) -> Any:
    return ops.cast(ops.equal(ops.argmax(scores, axis=1), labels), "float32")


def _cross_entropy(logits: Any, labels: Any) -> Any:
    return ops.sparse_categorical_crossentropy(labels, logits, from_logits=True)


class Objective(keras.Layer):
    """A loss on features of `width` numbers, for `people` people. A subclass may have weights of its own.

    Attributes:
        sampler: orders an epoch's images. `in_groups` and `in_pairs` put a person's images side by side.
    """

    sampler: sampling.Sampler = staticmethod(sampling.shuffled)

    def __init__(self, width: int, people: int) -> None:
        super().__init__(name="objective", dtype="float32")
        self.people = people

    def call(self, features: Any, labels: Any, margin_share: Any) -> tuple[Any, Any]:
        """For each image, its loss, and its accuracy from 0 to 1.

        Args:
            features: (N, width).
            labels: (N,) integers below `people`.
            margin_share: (N,), rising from 0 to 1 early in a run, so that a margin can start gently.
        """
        raise NotImplementedError

    def classifier(self) -> Classifier | None:
        """The softmax layer that was learnt, if the loss has one."""
        return None


class Softmax(Objective):
    """Plain identification, as in the 2019 paper."""

    def __init__(self, width: int, people: int) -> None:
        super().__init__(width, people)
        self.centres = self.add_weight(shape=(width, people), name="centres")
        self.bias = self.add_weight(shape=(people,), initializer="zeros", name="bias")

    def call(self, features: Any, labels: Any, margin_share: Any) -> tuple[Any, Any]:
        logits = ops.matmul(features, self.centres) + self.bias
        return _cross_entropy(logits, labels), _hits(logits, labels)

    def classifier(self) -> Classifier:
        return Classifier(ops.convert_to_numpy(self.centres), ops.convert_to_numpy(self.bias))


class SoftmaxAndPairs(Softmax):
    """Identification plus verification: a contrastive loss on the pairs that follow each other in a batch."""

    MARGIN, WEIGHT = 1.2, 1.0  # The margin is a distance between unit features.
    sampler = staticmethod(sampling.in_pairs)

    def call(self, features: Any, labels: Any, margin_share: Any) -> tuple[Any, Any]:
        unit = _unit(features, 1)
        squared = ops.sum(ops.square(unit[0::2] - unit[1::2]), axis=1)
        too_near = ops.square(ops.relu(self.MARGIN - ops.sqrt(squared + 1e-6)))
        verification = ops.repeat(ops.where(ops.equal(labels[0::2], labels[1::2]), squared, too_near) / 2, 2)
        identification, hits = super().call(features, labels, margin_share)
        return identification + self.WEIGHT * verification, hits


class CosineMargin(Objective):
    """A softmax over cosines in which the right person must win by a margin (Wang et al. 2018)."""

    SCALE, MARGIN = 16.0, 0.3

    def __init__(self, width: int, people: int) -> None:
        super().__init__(width, people)
        start = keras.initializers.RandomNormal(stddev=width**-0.5)
        self.centres = self.add_weight(shape=(width, people), initializer=start, name="centres")

    def call(self, features: Any, labels: Any, margin_share: Any) -> tuple[Any, Any]:
        cosines = ops.matmul(_unit(features, 1), _unit(self.centres, 0))
        margins = self.MARGIN * margin_share[:, None] * ops.one_hot(labels, self.people)
        return _cross_entropy(self.SCALE * (cosines - margins), labels), _hits(cosines, labels)

    def classifier(self) -> Classifier:
        kernel = self.SCALE * ops.convert_to_numpy(_unit(self.centres, 0))
        return Classifier(kernel, np.zeros(self.people, np.float32))


class InBatchMargin(Objective):
    """Each image must prefer every other image of its person, by a margin, to all other people in the batch.

    With thousands of people this costs far less than a classifier, whose centres would seldom be updated.
    """

    SCALE, MARGIN = 12.0, 0.15
    sampler = staticmethod(sampling.in_groups)

    def call(self, features: Any, labels: Any, margin_share: Any) -> tuple[Any, Any]:
        unit = _unit(features, 1)
        logits = self.SCALE * ops.matmul(unit, ops.transpose(unit))
        same = ops.cast(ops.equal(labels[:, None], labels[None, :]), "float32")
        mates = same - ops.eye(features.shape[0])
        others = logits - 1e4 * same
        margins = self.SCALE * self.MARGIN * margin_share[:, None]
        losses = ops.softplus(ops.logsumexp(others, axis=1, keepdims=True) + margins - logits)
        wins = ops.cast(logits > ops.max(others, axis=1, keepdims=True), "float32")
        shares = mates / ops.maximum(ops.sum(mates, axis=1, keepdims=True), 1.0)
        return ops.sum(shares * losses, axis=1), ops.sum(shares * wins, axis=1)


OBJECTIVES: dict[str, type[Objective]] = {
    "cosine-margin": CosineMargin,
    "in-batch-margin": InBatchMargin,
    "softmax": Softmax,
    "softmax-contrastive": SoftmaxAndPairs,
}

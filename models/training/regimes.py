"""How each architecture is trained: its loss, batches, optimiser and schedule, and their defaults."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lbp3d.models.data import sampling
from lbp3d.models.data.corpus import Corpus
from lbp3d.models.networks import objectives
from lbp3d.models.networks.backend import compute_dtype, fastest_precision, keras
from lbp3d.models.networks.muon import Muon
from lbp3d.models.options import TrainingOptions
from lbp3d.models.training import schedules

# From this many people on, the compact network learns with no classifier unless its people are to be kept.
_IN_BATCH_FROM = 200
# Below this many scans, augmentation has to stand in for most of the variation between scans.
_STRONG_BELOW = 5000
# The images that a compact stream is shown by default, however small the store.
_IMAGES_FROM_SCRATCH, _IMAGES_TO_FINETUNE = 120_000, 20_000
_LEAST_IMAGES_A_PERSON = 16


@dataclass(frozen=True)
class Regime:
    objective: type[objectives.Objective]
    sampler: Callable[[Corpus, np.ndarray, np.random.Generator], sampling.Draw]
    optimizer: Callable[[float], keras.optimizers.Optimizer]
    schedule: Callable[[float, int, Sequence[float]], float]
    learning_rate: float
    batch_size: int
    epochs: int = 0
    steps: int = 0
    freeze: int = 0
    augment: str = "light"

    def settings(self) -> dict[str, str | float]:
        """What a resumed run must share with its checkpoint, under the names that users know."""
        keys = ("learning_rate", "batch_size", "steps", "freeze", "augment")
        return {key.replace("_", " "): getattr(self, key) for key in keys} | {"loss": self.objective.__name__}


def _muon(rate: float, weight_decay: float) -> keras.optimizers.Optimizer:
    optimizer = Muon(rate, compute_dtype(fastest_precision()), weight_decay=weight_decay)
    optimizer.exclude_from_weight_decay(var_names=["bias", "centres"])
    return optimizer


def _sgd(rate: float, momentum: float, clip: float | None = None) -> keras.optimizers.Optimizer:
    return keras.optimizers.SGD(rate, momentum, global_clipnorm=clip)


_PAPER = Regime(
    objectives.Softmax, sampling.shuffled, partial(_sgd, momentum=0.5), schedules.constant, 0.01, 500
)
# The clipping is ours: twelve layers with no normalisation can blow up in their first steps.
_DEEP = Regime(
    objectives.SoftmaxAndPairs,
    sampling.in_pairs,
    partial(_sgd, momentum=0.9, clip=5),
    schedules.two_phase,
    0.01,
    32,
)
_COMPACT = Regime(
    objectives.CosineMargin,
    sampling.shuffled,
    partial(_muon, weight_decay=0.05),
    schedules.warm_cosine,
    6e-3,
    256,
)
_COMPACT_IN_BATCH = replace(
    _COMPACT,
    objective=objectives.InBatchMargin,
    sampler=sampling.in_groups,
    learning_rate=6e-3,
)


def choose(corpus: Corpus, views: np.ndarray, options: TrainingOptions, finetuning: bool) -> Regime:
    """The regime for training on these views."""
    people, scans = (len(np.unique(column[views])) for column in (corpus.labels, corpus.scans))
    if options.architecture == "deep":
        regime = replace(_DEEP, epochs=40)
    elif options.architecture != "compact":
        regime = replace(_PAPER, epochs=100 if finetuning else 200)
    else:
        in_batch = options.embedding_only and people >= _IN_BATCH_FROM
        regime = _COMPACT_IN_BATCH if in_batch else _COMPACT
        if finetuning:
            regime = replace(regime, optimizer=partial(_muon, weight_decay=0), learning_rate=5e-5, freeze=2)
    if scans < _STRONG_BELOW:
        regime = replace(regime, augment="strong")
    chosen = ("learning_rate", "batch_size", "epochs", "steps", "freeze", "augment")
    regime = replace(regime, **{key: value for key in chosen if (value := getattr(options, key)) is not None})

    one_pass = len(regime.sampler(corpus, views, np.random.default_rng(0)).views)
    images = max(
        one_pass, _LEAST_IMAGES_A_PERSON * people if regime.objective is objectives.CosineMargin else 0
    )
    batch_size = min(regime.batch_size, images)
    batch_size += batch_size % 2  # Pairs stay whole.
    steps = regime.steps or -(-images // batch_size)
    budget = _IMAGES_TO_FINETUNE if finetuning else _IMAGES_FROM_SCRATCH
    least, most = (3, 20) if finetuning else (15, 100)
    epochs = regime.epochs or min(max(round(budget / (steps * batch_size)), least), most)
    return replace(regime, batch_size=batch_size, steps=steps, epochs=epochs)

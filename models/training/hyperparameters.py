"""How each architecture is trained: its loss, batches, optimiser and schedule, and their defaults."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lbp3d.errors import InputError
from lbp3d.models.data.corpus import Corpus
from lbp3d.models.networks import objectives
from lbp3d.models.networks.backend import fastest_precision, keras
from lbp3d.models.networks.muon import Muon
from lbp3d.models.options import PAPER_ARCHITECTURES, TrainingOptions, name_of
from lbp3d.models.training import schedules

# From this many people on, the compact network learns with no classifier unless its people are to be kept.
_IN_BATCH_FROM = 200
# Below this many scans, augmentation has to stand in for most of the variation between scans.
_SMALL_BELOW = 5000
# The images that a compact stream is shown by default, however small the store.
_IMAGES_FROM_SCRATCH, _IMAGES_TO_FINETUNE = 120_000, 20_000
_LEAST_IMAGES_A_PERSON = 16


@dataclass(frozen=True)
class Hyperparameters:
    objective: type[objectives.Objective]
    optimizer: Callable[[float], keras.optimizers.Optimizer]
    schedule: Callable[[float, int, Sequence[float]], float]
    learning_rate: float
    batch_size: int
    epochs: int = 0
    steps: int = 0
    freeze: int = 0
    augment: str = "light"
    stops_early: bool = False

    def identity(self) -> dict[str, str | float]:
        """What a resumed run must share with its checkpoint, under the names that users know."""
        keys = ("learning_rate", "batch_size", "steps", "freeze", "augment")
        return {key.replace("_", " "): getattr(self, key) for key in keys} | {"loss": self.objective.__name__}


def _muon(rate: float, weight_decay: float) -> keras.optimizers.Optimizer:
    optimizer = Muon(rate, keras.DTypePolicy(fastest_precision()).compute_dtype, weight_decay=weight_decay)
    optimizer.exclude_from_weight_decay(var_names=["bias", "centres", "gamma", "beta"])
    return optimizer


def _sgd(rate: float, momentum: float, clip: float | None = None) -> keras.optimizers.Optimizer:
    return keras.optimizers.SGD(rate, momentum, global_clipnorm=clip)


_PAPER = Hyperparameters(objectives.Softmax, partial(_sgd, momentum=0.5), schedules.constant, 0.01, 500)
# The 2016 paper's SGD hardly learns depth, in which all faces are much alike; Muon does.
_DEEP = Hyperparameters(
    objectives.SoftmaxAndPairs, partial(_muon, weight_decay=0), schedules.two_phase, 2e-3, 32, epochs=40
)
# The clipping is ours: twelve layers with no normalisation can blow up in their first steps.
_DEEP_WITH_SGD = replace(_DEEP, optimizer=partial(_sgd, momentum=0.9, clip=5), learning_rate=0.01)
# For the compact network, and for a user's own.
_COMPACT = Hyperparameters(
    objectives.CosineMargin, partial(_muon, weight_decay=0.05), schedules.warm_cosine, 6e-3, 256
)


def _objective(loss: str | type) -> type[objectives.Objective]:
    if isinstance(loss, str):
        return objectives.OBJECTIVES[loss]
    if not (isinstance(loss, type) and issubclass(loss, objectives.Objective)):
        raise InputError(f"loss: got {loss!r}; pass a subclass of {name_of(objectives.Objective)}")
    return loss


def choose(corpus: Corpus, views: np.ndarray, options: TrainingOptions, finetuning: bool) -> Hyperparameters:
    """The defaults for training on these views, under the user's own choices."""
    people, scans = (len(np.unique(column[views])) for column in (corpus.labels, corpus.scans))
    if options.architecture == "deep":
        hyper = _DEEP_WITH_SGD if options.paper_solver else _DEEP
    elif options.architecture in PAPER_ARCHITECTURES:
        hyper = replace(_PAPER, epochs=100 if finetuning else 200)
    else:
        in_batch = options.embedding_only and people >= _IN_BATCH_FROM
        hyper = replace(_COMPACT, objective=objectives.InBatchMargin) if in_batch else _COMPACT
        if finetuning:
            hyper = replace(hyper, optimizer=partial(_muon, weight_decay=0), learning_rate=5e-5, freeze=2)
        elif scans < _SMALL_BELOW and not in_batch:
            # A small gallery is learnt in fewer images with small batches, and long before the last epoch.
            stops_early = not (options.epochs or options.steps or options.loss)
            hyper = replace(hyper, schedule=schedules.warm_hold_decay, batch_size=64, stops_early=stops_early)
    if options.loss:
        hyper = replace(hyper, objective=_objective(options.loss))
    if scans < _SMALL_BELOW:
        hyper = replace(hyper, augment="strong")
    chosen = ("learning_rate", "batch_size", "epochs", "steps", "freeze", "augment")
    hyper = replace(hyper, **{key: value for key in chosen if (value := getattr(options, key)) is not None})

    one_pass = len(hyper.objective.sampler(corpus, views, np.random.default_rng(0)).views)
    images = max(
        one_pass,
        _LEAST_IMAGES_A_PERSON * people if issubclass(hyper.objective, objectives.CosineMargin) else 0,
    )
    batch_size = min(hyper.batch_size, images)
    batch_size += batch_size % 2  # Pairs stay whole.
    steps = hyper.steps or -(-images // batch_size)
    budget = _IMAGES_TO_FINETUNE if finetuning else _IMAGES_FROM_SCRATCH
    least, most = (3, 20) if finetuning else (15, 100)
    epochs = hyper.epochs or min(max(round(budget / (steps * batch_size)), least), most)
    return replace(hyper, batch_size=batch_size, steps=steps, epochs=epochs)

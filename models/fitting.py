"""The training loop of one stream: steps, validation, curves and checkpoints."""

import math
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from threadpoolctl import threadpool_limits

from lbp3d.errors import InputError
from lbp3d.geometry.vectors import unit
from lbp3d.models import checkpoint
from lbp3d.models.checkpoint import State

if TYPE_CHECKING:
    from lbp3d.models.learner import Learner

# A checkpoint is due after this many seconds, or after so many times what the last one took to write.
_CHECKPOINT_SECONDS, _CHECKPOINT_COST_RATIO = 5.0, 100


def _no_bar(total: int, label: str, unit: str) -> AbstractContextManager[Callable[[int], object]]:
    return nullcontext(lambda done: None)


@dataclass(frozen=True)
class Watcher:
    """Who is told how a run goes.

    Attributes:
        note: gets one line at a time.
        bar: given a total, a label and a unit, a context that yields a function to advance it.
        epoch: gets the stream, its row of the curve, the number of epochs, and a function that exports the
            network and its classifier as they are now, for callers who measure each epoch in their own way.
    """

    note: Callable[[str], object] = lambda line: None
    bar: Callable[[int, str, str], AbstractContextManager[Callable[[int], object]]] = _no_bar
    epoch: Callable[[str, dict[str, Any], int, Callable[[], Any]], object] = lambda *_: None


def fit(
    learner: "Learner", state: State, path: Path, held_out: np.ndarray, jobs: int, watcher: Watcher
) -> None:
    """Train from where `state` stands to the end of its epochs, and keep the checkpoint at `path` current."""
    regime, stream = learner.regime, learner.stream
    steps = range(state.step, state.epochs * regime.steps)
    due, clock, first = time.monotonic() + _CHECKPOINT_SECONDS, time.monotonic(), state.step
    # The matrices of augmentation are tiny, and idle BLAS threads would spin on the cores that train.
    with watcher.bar(len(steps), stream, "step") as advance, threadpool_limits(1, "blas"):
        for step, batch in zip(steps, learner.batches(steps, ahead=jobs > 1), strict=True):
            losses = [row["loss"] for row in state.curve]
            rate = regime.learning_rate * regime.schedule(step / regime.steps, state.epochs, losses)
            results = learner.learn(batch, rate, step / steps.stop)
            if not math.isfinite(results[0]):
                raise InputError(f"{path}: the loss overflowed; pass --overwrite and a lower --learning-rate")
            state.step, state.sums = step + 1, np.add(state.sums, results).tolist()
            advance(1)
            if state.step % regime.steps == 0:
                speed = (state.step - first) * regime.batch_size / (time.monotonic() - clock)
                _end_epoch(state, learner, held_out, rate, speed)
                watcher.epoch(stream, state.curve[-1], state.epochs, learner.snapshot)
                clock, first = time.monotonic(), state.step
            if (now := time.monotonic()) > due or state.step in (regime.steps, steps.stop):
                checkpoint.save(path, state, [variable.numpy() for variable in learner.variables])
                due = now + max(_CHECKPOINT_SECONDS, _CHECKPOINT_COST_RATIO * (time.monotonic() - now))


def _end_epoch(state: State, learner: "Learner", held_out: np.ndarray, rate: float, speed: float) -> None:
    loss, accuracy = (total / learner.regime.steps for total in state.sums)
    state.sums = [0.0, 0.0]
    state.curve.append(
        {
            "epoch": len(state.curve) + 1,
            "loss": loss,
            "accuracy": accuracy,
            "validation_rank1": _rank1(learner, held_out) if len(held_out) else None,
            "learning_rate": rate,
            "images_per_second": round(speed, 1),
        }
    )


def _rank1(learner: "Learner", held_out: np.ndarray) -> float | None:
    """Held-out scans of trained people go to the classifier; otherwise they seek each person's first scan."""
    labels = learner.corpus.labels
    classifier, trained = (
        learner.objective.classifier(),
        np.isin(labels[held_out], labels[learner.views]).all(),
    )
    if classifier and trained:
        return float(np.mean(classifier.probabilities(learner.embed(held_out)).argmax(1) == labels[held_out]))
    pool = learner.views if trained else held_out
    enrolled = pool[np.unique(labels[pool], return_index=True)[1]]
    enrolled = enrolled[np.isin(labels[enrolled], labels[held_out])]
    probes = np.setdiff1d(held_out, enrolled)
    if not len(probes):  # Their other scans are in a store that lacks this stream.
        return None
    cosines = unit(learner.embed(probes)) @ unit(learner.embed(enrolled)).T
    return float(np.mean(labels[enrolled][cosines.argmax(1)] == labels[probes]))

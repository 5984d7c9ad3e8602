"""The training loop: steps, validation, curves and checkpoints."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lbp3d.errors import InputError
from lbp3d.geometry.vectors import unit
from lbp3d.models.training import checkpoint, schedules
from lbp3d.models.training.checkpoint import State

if TYPE_CHECKING:
    from lbp3d.models.training.learner import Learner

# A checkpoint is due after this many seconds, or after so many times what the last one took to write.
_CHECKPOINT_SECONDS, _CHECKPOINT_COST_RATIO = 5.0, 100
# From scratch, a loss's margin grows from nothing over this share of the run, or these epochs if sooner.
_MARGIN_WARM_UP_SHARE, _MARGIN_WARM_UP_EPOCHS = 0.2, 4
# The training images count as learnt once an epoch's mean loss, with the whole margin, is below this.
_LEARNT_LOSS = 0.3


def _no_bar(total: int, label: str, unit: str) -> AbstractContextManager[Callable[[int], object]]:
    return nullcontext(lambda done: None)


@dataclass(frozen=True)
class Watcher:
    """Callbacks that follow a run's progress.

    Attributes:
        note: gets one line at a time.
        bar: given a total, a label and a unit, a context that yields a function to advance it.
        epoch: gets the stream, its row of the curve, the number of epochs, and a function that exports the
            network and its classifier as they are now, for callers who measure each epoch in their own way.
    """

    note: Callable[[str], object] = lambda line: None
    bar: Callable[[int, str, str], AbstractContextManager[Callable[[int], object]]] = _no_bar
    epoch: Callable[[str, dict[str, Any], int, Callable[[], Any]], object] = lambda *_: None


class StreamLoop:
    """One stream's training, from where `state` stands to its last epoch. Its checkpoint is at `path`."""

    def __init__(self, learner: "Learner", state: State, path: Path, held_out: np.ndarray) -> None:
        self.learner, self.state, self._path, self._held_out = learner, state, path, held_out
        self._rate = 0.0
        self._next_batch: Future | None = None
        self._clock, self._clock_step = time.monotonic(), state.step
        self._due = self._clock + _CHECKPOINT_SECONDS

    @property
    def steps_left(self) -> int:
        return max(self.state.epochs * self.learner.hyper.steps - self.state.step, 0)

    def begin_step(self, pool: Executor) -> Future:
        """Queue this step, and behind it the next batch, which a spare thread makes meanwhile."""
        learner, hyper, step = self.learner, self.learner.hyper, self.state.step
        losses = [row["loss"] for row in self.state.curve]
        self._rate = hyper.learning_rate * hyper.schedule(step / hyper.steps, self.state.epochs, losses)
        batch = self._next_batch or pool.submit(learner.batches.at, step)
        margin_share = (
            step / hyper.steps / min(_MARGIN_WARM_UP_SHARE * self.state.epochs, _MARGIN_WARM_UP_EPOCHS)
        )
        learning = pool.submit(lambda: learner.learn(batch.result(), self._rate, min(margin_share, 1)))
        self._next_batch = pool.submit(learner.batches.at, step + 1) if self.steps_left > 1 else None
        return learning

    def end_step(self, results: tuple[float, float], watcher: Watcher) -> None:
        learner, state, (loss, accuracy) = self.learner, self.state, results
        if not math.isfinite(loss):
            raise InputError(
                f"{self._path}: the loss overflowed; pass --overwrite and a lower --learning-rate"
            )
        state.step, state.sums = state.step + 1, [state.sums[0] + loss, state.sums[1] + accuracy]
        if state.step % learner.hyper.steps == 0:
            self._end_epoch()
            watcher.epoch(learner.stream, state.curve[-1], state.epochs, learner.snapshot)
            self._clock, self._clock_step = time.monotonic(), state.step
        if (now := time.monotonic()) > self._due or state.step == learner.hyper.steps or not self.steps_left:
            checkpoint.save(self._path, state, [variable.numpy() for variable in learner.variables])
            self._due = now + max(_CHECKPOINT_SECONDS, _CHECKPOINT_COST_RATIO * (time.monotonic() - now))

    def _end_epoch(self) -> None:
        state, hyper = self.state, self.learner.hyper
        speed = (state.step - self._clock_step) * hyper.batch_size / (time.monotonic() - self._clock)
        loss, accuracy = (total / hyper.steps for total in state.sums)
        state.sums = [0.0, 0.0]
        state.curve.append(
            {
                "epoch": len(state.curve) + 1,
                "loss": loss,
                "accuracy": accuracy,
                "validation_rank1": _rank1(self.learner, self._held_out) if len(self._held_out) else None,
                "learning_rate": self._rate,
                "images_per_second": round(speed, 1),
            }
        )
        if state.stops_early and len(state.curve) > _MARGIN_WARM_UP_EPOCHS and loss < _LEARNT_LOSS:
            state.epochs = min(state.epochs, schedules.end_of_decay(len(state.curve)))


def fit(loops: Sequence[StreamLoop], jobs: int, watcher: Watcher) -> None:
    """Train these streams side by side, taking turns on `jobs` threads. The watcher is called on this one."""
    total = sum(loop.steps_left for loop in loops)
    label = ", ".join(loop.learner.stream for loop in loops)
    with watcher.bar(total, label, "step") as advance, ThreadPoolExecutor(jobs) as pool:
        running = {loop.begin_step(pool): loop for loop in loops if loop.steps_left}
        while running:
            for step in wait(running, return_when=FIRST_COMPLETED).done:
                loop = running.pop(step)
                before = loop.steps_left
                loop.end_step(step.result(), watcher)
                advance(before - loop.steps_left)  # More than 1, if the end was brought forward.
                if loop.steps_left:
                    running[loop.begin_step(pool)] = loop


def _rank1(learner: "Learner", held_out: np.ndarray) -> float | None:
    """By the classifier, if it knows the held-out people; otherwise by cosine with each one's first scan."""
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

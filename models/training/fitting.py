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
from lbp3d.models.training import checkpoint
from lbp3d.models.training.checkpoint import State

if TYPE_CHECKING:
    from lbp3d.models.training.learner import Learner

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


class Course:
    """One stream's way from where `state` stands to its last epoch, with its checkpoint at `path`."""

    def __init__(self, learner: "Learner", state: State, path: Path, held_out: np.ndarray) -> None:
        self.learner, self.state, self._path, self._held_out = learner, state, path, held_out
        self._last_step, self._rate = state.epochs * learner.regime.steps, 0.0
        self._batch: Future | None = None
        self._coming: Future | None = None
        self._clock, self._clock_step = time.monotonic(), state.step
        self._due = self._clock + _CHECKPOINT_SECONDS

    @property
    def steps_left(self) -> int:
        return max(self._last_step - self.state.step, 0)

    def begin_step(self, pool: Executor) -> Future:
        """Queue this step, and behind it the next batch, which a spare thread makes meanwhile."""
        learner, regime, step = self.learner, self.learner.regime, self.state.step
        losses = [row["loss"] for row in self.state.curve]
        self._rate = regime.learning_rate * regime.schedule(step / regime.steps, self.state.epochs, losses)
        spent = self._batch.result() if self._batch else None
        self._batch = batch = self._coming or pool.submit(learner.batches.at, step)
        learning = pool.submit(lambda: learner.learn(batch.result(), self._rate, step / self._last_step))
        self._coming = pool.submit(learner.batches.at, step + 1, spent) if self.steps_left > 1 else None
        return learning

    def end_step(self, results: tuple[float, float], watcher: Watcher) -> None:
        learner, state, (loss, accuracy) = self.learner, self.state, results
        if not math.isfinite(loss):
            raise InputError(
                f"{self._path}: the loss overflowed; pass --overwrite and a lower --learning-rate"
            )
        state.step, state.sums = state.step + 1, [state.sums[0] + loss, state.sums[1] + accuracy]
        if state.step % learner.regime.steps == 0:
            self._end_epoch()
            watcher.epoch(learner.stream, state.curve[-1], state.epochs, learner.snapshot)
            self._clock, self._clock_step = time.monotonic(), state.step
        if (now := time.monotonic()) > self._due or state.step in (learner.regime.steps, self._last_step):
            checkpoint.save(self._path, state, [variable.numpy() for variable in learner.variables])
            self._due = now + max(_CHECKPOINT_SECONDS, _CHECKPOINT_COST_RATIO * (time.monotonic() - now))

    def _end_epoch(self) -> None:
        state, regime = self.state, self.learner.regime
        speed = (state.step - self._clock_step) * regime.batch_size / (time.monotonic() - self._clock)
        loss, accuracy = (total / regime.steps for total in state.sums)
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


def fit(courses: Sequence[Course], jobs: int, watcher: Watcher) -> None:
    """Train these streams side by side, taking turns on `jobs` threads. The watcher is called on this one."""
    total = sum(course.steps_left for course in courses)
    label = ", ".join(course.learner.stream for course in courses)
    with watcher.bar(total, label, "step") as advance, ThreadPoolExecutor(jobs) as pool:
        running = {course.begin_step(pool): course for course in courses if course.steps_left}
        while running:
            for step in wait(running, return_when=FIRST_COMPLETED).done:
                course = running.pop(step)
                course.end_step(step.result(), watcher)
                advance(1)
                if course.steps_left:
                    running[course.begin_step(pool)] = course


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

"""Schedules: from the epochs done, their total and their losses, to a share of the highest learning rate."""

import math
from collections.abc import Sequence

_WARM_UP = 0.05
_DECAY = 1 / 3  # The share of a `warm_hold_decay` run in which the rate falls.
_PATIENCE, _LEAST_GAIN = 5, 0.01
_STEP_EPOCHS, _STEP_RATIO = 10, 0.1


def constant(done: float, epochs: int, losses: Sequence[float]) -> float:
    return 1.0


def warm_cosine(done: float, epochs: int, losses: Sequence[float]) -> float:
    share = done / epochs
    return min(1.0, 0.05 + share / _WARM_UP) * (1 + math.cos(math.pi * share)) / 2


def warm_hold_decay(done: float, epochs: int, losses: Sequence[float]) -> float:
    """The rate is constant for most of the run, so the end can be brought forward without a jump."""
    return min(1.0, 0.05 + done / min(_WARM_UP * epochs, 1), (1 - done / epochs) / _DECAY)


def end_of_decay(done: int) -> int:
    """The epochs in all of a `warm_hold_decay` run whose rate starts to fall now."""
    return round(done / (1 - _DECAY))


def two_phase(done: float, epochs: int, losses: Sequence[float]) -> float:
    """Lee et al. 2016: constant until the loss has converged, then a tenth, and again every 10 epochs.

    Converged means that five epochs gained under 1%. The last quarter of a run is in phase 2 regardless.
    """
    flat = (
        epoch
        for epoch in range(_PATIENCE + 1, len(losses) + 1)
        if min(losses[epoch - _PATIENCE : epoch]) > (1 - _LEAST_GAIN) * min(losses[: epoch - _PATIENCE])
    )
    switch = min(next(flat, epochs), math.ceil(0.75 * epochs))
    return 1.0 if done < switch else _STEP_RATIO ** (1 + (done - switch) // _STEP_EPOCHS)

"""How long an experiment will take on this machine, from timing a little of each kind of work."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial

import numpy as np

from lbp3d._support.parallel import cores
from lbp3d.errors import InputError
from lbp3d.extraction import EXPRESSIONS, extract_scan
from lbp3d.face.surface import FaceImage
from lbp3d.models.experiments.runner import Extraction, Runner, Step, Training
from lbp3d.models.networks.environment import use_cores
from lbp3d.models.options import name_of
from lbp3d.recipe import Recipe
from lbp3d.streams import network_input, takes_raw_input

_SAMPLE_SCANS = 4
_SAMPLE_BATCH = 64
_UNITS = {"days": 86400, "hours": 3600, "minutes": 60}


def estimate(steps: Sequence[Step], runner: Runner) -> list[tuple[str, float]]:
    """What is left to do, and its seconds. A step that was stopped midway is counted whole.

    Simulating is left out, since it takes far less time than training on what it makes.
    """
    jobs = runner.jobs or cores()
    left = []
    for step in steps:
        if runner.is_done(step):
            continue
        if isinstance(step, Extraction):
            seconds = len(step.entries) * _seconds_a_scan(step, runner) / min(jobs, cores())
            left.append((f"extract {step.name} ({len(step.entries):,} files)", seconds))
        elif isinstance(step, Training):
            streams, epochs = step.options.streams or (), step.options.epochs or 1
            each = _seconds_an_image(name_of(step.options.architecture), streams[0], step.on.recipe, jobs)
            what = f"train {step.name} ({len(streams)} × {epochs:,} epochs of {step.views:,} images)"
            left.append((what, len(streams) * epochs * step.views * each))
    return left


def estimate_lines(left: Sequence[tuple[str, float]]) -> list[str]:
    lines = [f"To do: {what}: {_in_words(seconds)}" for what, seconds in left]
    return [*lines, f"Estimated time: about {_in_words(sum(seconds for _, seconds in left))}"]


def _in_words(seconds: float) -> str:
    unit = next((unit for unit, length in _UNITS.items() if seconds >= 2 * length), None)
    return f"{seconds / _UNITS[unit]:,.0f} {unit}" if unit else f"{max(seconds, 2):.0f} seconds"


def _timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _seconds_a_scan(step: Extraction, runner: Runner) -> float:
    options = step.recipe, runner.reading, step.rotate, EXPRESSIONS * step.expressions
    seconds = []
    for index in np.linspace(0, len(step.entries) - 1, _SAMPLE_SCANS).astype(int):
        with suppress(InputError):  # The run itself reports it.
            seconds.append(_timed(partial(extract_scan, step.entries[index].path, *options)))
    return float(np.median(seconds[1:] or [0]))  # The first may have compiled kernels.


@cache
def _seconds_an_image(architecture: str, stream: str, recipe: Recipe, jobs: int) -> float:
    from lbp3d.models.networks.architectures import build
    from lbp3d.models.networks.backend import fastest_precision, keras

    use_cores(jobs)
    shape, raw = (_SAMPLE_BATCH, recipe.size, recipe.size), takes_raw_input(architecture)
    images = FaceImage(np.zeros(shape, np.float32), np.ones(shape, bool), np.ones((*shape, 3), np.uint8))
    inputs = partial(network_input, stream, images, recipe, raw=raw)
    network = build(architecture, stream, inputs().shape[1:], fastest_precision())
    network.compile(keras.optimizers.SGD(momentum=0.5), "mean_squared_error")
    targets = np.zeros((_SAMPLE_BATCH, network.output_shape[1]), np.float32)
    # The first step also traces the network.
    return min(_timed(lambda: network.train_on_batch(inputs(), targets)) for _ in range(3)) / _SAMPLE_BATCH

"""Images a second in training: from a store, from memory, and in plain Keras.

With --accuracy, also rank-1 after enrolment, after the default `finetune`, and after each of the two networks
has trained from scratch on 3DLBP images for the same short time.
"""

import argparse
import multiprocessing
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from timeit import timeit
from types import SimpleNamespace

import numpy as np
import tensorflow
from faces import Trial, read_trial
from peer import learning
from timing import best_time, print_table

from lbp3d._support.parallel import cores
from lbp3d.datasets import open_dataset
from lbp3d.demo import SAMPLES
from lbp3d.extraction import extract
from lbp3d.face.surface import FaceImage
from lbp3d.model.features import describe
from lbp3d.model.model import Model, takes_raw_input
from lbp3d.models.data.batches import Batches
from lbp3d.models.data.corpus import Corpus
from lbp3d.models.data.pairs import pair_lists
from lbp3d.models.networks import backend
from lbp3d.models.networks.architectures import build
from lbp3d.models.training import hyperparameters
from lbp3d.models.training.api import TrainingOptions, finetune, train
from lbp3d.models.training.checkpoint import State
from lbp3d.models.training.fitting import StreamLoop, Watcher, fit
from lbp3d.models.training.learner import Learner
from lbp3d.recipe import RECIPES
from lbp3d.scoring.features import Enrolled
from lbp3d.scoring.matcher import Matcher
from lbp3d.store.reader import Store
from lbp3d.streams import DEPTH_STREAMS

RECIPE_OF = {"compact": "default", "paper": "paper", "deep": "deep"}
# The architecture, the streams that train together, and the steps of each that are timed.
CASES = [
    ("compact", DEPTH_STREAMS, 30),
    ("compact", ("3dlbp",), 50),
    ("compact", ("depth",), 50),
    ("paper", ("3dlbp",), 6),
    ("deep", ("depth",), 10),
]


def regime_for(store: Path, architecture: str) -> hyperparameters.Hyperparameters:
    corpus = Corpus([Store(store)])
    return hyperparameters.choose(corpus, np.arange(len(corpus.labels)), TrainingOptions(architecture), False)


def own_speeds(store: Path, architecture: str, streams: tuple[str, ...], steps: int) -> list[float]:
    """The real loop: from the store, from its arrays in memory, and from batches that are already made."""
    backend.use_cores(cores(), len(streams))
    corpus, hyper = Corpus([Store(store)]), replace(regime_for(store, architecture), steps=steps)
    views = np.arange(len(corpus.labels))
    learners = [Learner(corpus, views, architecture, stream, hyper, seed=0) for stream in streams]
    loaded, (depth, measured, _) = copy(corpus), corpus.images(views)
    loaded.images = lambda rows, color: FaceImage(depth[rows], measured[rows], None)
    sources = []
    for learner in learners:
        learner.compile()
        made, raw = [learner.batches.at(step) for step in range(8)], takes_raw_input(architecture)
        in_memory = Batches(loaded, views, learner.stream, hyper, 0, raw, made[0][0].dtype)
        finished = SimpleNamespace(at=lambda step, _=None, made=made: made[step % 8])
        sources.append([learner.batches, in_memory, finished])

    def seconds(source: int) -> float:
        loops = []
        for learner, own in zip(learners, sources, strict=True):
            learner.batches = own[source]
            loops.append(StreamLoop(learner, State({}, 1), store.with_name(f"{learner.stream}.npz"), views[:0]))
        # The clock stops before the last checkpoint, which a real run writes far less often.
        times = [time.perf_counter()]
        fit(loops, cores(), Watcher(epoch=lambda *_: times.append(time.perf_counter())))
        return times[-1] - times[0]

    rounds = [[seconds(source) for source in range(3)] for _ in range(3)]
    return list(len(streams) * steps * hyper.batch_size / np.min(rounds, axis=0))


def plain_speeds(store: Path, architecture: str, streams: tuple[str, ...], steps: int) -> list[float]:
    """The same layers and batch size in float32: augmenting with SciPy, and then on one finished batch."""
    views, size, seconds = Store(store), regime_for(store, architecture).batch_size, np.zeros(2)
    for stream in streams:
        depth, raw = np.array(views.array("depth")), takes_raw_input(architecture)
        batches = learning.Batches(stream, depth, views.labels, steps, size, raw)
        finished = tensorflow.data.Dataset.from_tensors(batches[0]).repeat(steps)
        network = build(architecture, stream, batches[0][0].shape[1:])
        model = learning.classifier(network, len(views.names), "sgd" if raw else "adam")
        fits = (partial(model.fit, data, shuffle=False, verbose=0) for data in (batches, finished))
        seconds += [best_time(call, repeats=2) for call in fits]
    return list(len(streams) * steps * size / seconds)


def afresh(function: Callable[..., list[float]], *arguments: object) -> list[float]:
    """In a process of its own, since TensorFlow takes its number of threads once."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def speed_rows(stores: dict[str, Path], speeds: dict[str, float]) -> Iterator[list[str]]:
    """Also notes, in `speeds`, each architecture's speed on 3DLBP alone."""
    for architecture, streams, steps in CASES:
        case = stores[architecture], architecture, streams, steps
        (own, *in_memory), plain = afresh(own_speeds, *case), afresh(plain_speeds, *case)
        if streams == ("3dlbp",):
            speeds[architecture] = own
        ratios = [f"{own / other:.0%}" for other in in_memory] + [f"{own / other:.1f}x" for other in plain]
        yield [architecture, ", ".join(streams), f"{own:,.0f}", *ratios]


def rank1(model: Model, enrolled: Enrolled | None, trial: Trial) -> str:
    assert enrolled
    scores = Matcher(model.scoring, enrolled).scores(describe(model, trial.probes))
    by_stream = {"fused": scores.fused} | scores.streams
    return ", ".join(f"{name} {trial.rank1(values):.1%}" for name, values in by_stream.items())


def accuracy_rows(
    stores: dict[str, Path], trial: Trial, speeds: dict[str, float], seconds: float
) -> Iterator[list[str]]:
    bundled, people = Model.load(), np.arange(len(trial.gallery))
    enrolled = Enrolled(list(map(str, people)), people, describe(bundled, trial.gallery))
    yield ["enrolment", "", rank1(bundled, enrolled, trial)]
    runs = [("finetune", finetune, stores["compact"], TrainingOptions())]
    for name, speed in speeds.items():
        store = stores[name]
        steps = round(seconds * speed / regime_for(store, name).batch_size)
        options = TrainingOptions(name, ("3dlbp",), epochs=1, steps=max(steps, 1))
        runs.append((f"{name}, {options.steps} steps", train, store, options))
    for name, run, store, options in runs:
        start = time.perf_counter()
        model = run(store, store.with_name(f"{name}.model.h5"), options).model
        yield [name, f"{time.perf_counter() - start:.0f}", rank1(model, model.classes, trial)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, default=SAMPLES, help="holds gallery/ (one scan each) and probes/"
    )
    parser.add_argument("--accuracy", action="store_true")
    parser.add_argument("--seconds", type=float, default=30, help="for each network's steps from scratch")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        stores, speeds = {network: Path(name) / f"{network}.h5" for network in RECIPE_OF}, {}
        entries = open_dataset(arguments.data / "gallery").entries
        for network, recipe in RECIPE_OF.items():
            extract(entries, stores[network], RECIPES[recipe], rotate=True)
        print(f"{cores()} cores, {backend.fastest_precision()}.\n")
        header = [
            "Network",
            "Streams",
            "Images/s",
            "Of arrays in memory",
            "Of finished batches",
            "Against plain Keras",
            "Against a bare fit",
        ]
        print_table(header, speed_rows(stores, speeds))

        rng = np.random.default_rng(0)
        labels = np.repeat(np.arange(10_575), 2 + rng.geometric(1 / 45, 10_575))
        seconds = timeit(lambda: pair_lists(labels, rng), number=1)
        print(f"Pair lists for 10,575 people and {len(labels):,} images: {seconds:.1f} s.\n")
        if arguments.accuracy:
            rows = accuracy_rows(stores, read_trial(arguments.data), speeds, arguments.seconds)
            print_table(["Method", "Seconds in all", "Rank-1"], rows)


if __name__ == "__main__":
    main()

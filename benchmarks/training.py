"""Images a second in training: our network beside the 2019 one, and a store beside arrays in memory.

With --accuracy, also rank-1 after enrolment, after the default `finetune`, and after each of the two networks
has trained from scratch on 3DLBP images for the same short time.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from timeit import timeit

import numpy as np
from faces import Trial, read_trial
from threadpoolctl import threadpool_limits
from timing import best_time, print_table

from lbp3d.datasets import open_dataset
from lbp3d.demo import SAMPLES
from lbp3d.extraction import extract
from lbp3d.matching.features import Enrolled, describe
from lbp3d.matching.matcher import Matcher
from lbp3d.model import Model
from lbp3d.models import backend, regimes
from lbp3d.models.architectures import build
from lbp3d.models.corpus import Corpus
from lbp3d.models.learner import Batch, Learner
from lbp3d.models.pairs import pair_lists
from lbp3d.models.training import TrainingOptions, finetune, train
from lbp3d.parallel import cores
from lbp3d.recipe import RECIPES
from lbp3d.store import Store


def regime_for(store: Path, architecture: str) -> regimes.Regime:
    corpus = Corpus([Store(store)])
    return regimes.choose(corpus, np.arange(len(corpus.labels)), TrainingOptions(architecture), False)


def learner_for(store: Path, architecture: str, stream: str) -> Learner:
    corpus, regime = Corpus([Store(store)]), regime_for(store, architecture)
    learner = Learner(corpus, np.arange(len(corpus.labels)), architecture, stream, regime, seed=0)
    learner.compile()
    return learner


def speed(learner: Learner, batches: Iterator[Batch], images: int) -> float:
    steps = max(1, images // learner.regime.batch_size)
    seconds = best_time(lambda: [learner.learn(next(batches), 1e-4, 0.5) for _ in range(steps)], repeats=1)
    return steps * learner.regime.batch_size / seconds


def from_store(learner: Learner, images: int) -> float:
    return speed(learner, learner.batches(range(10**6), ahead=cores() > 1), images)


def plain_keras(learner: Learner) -> float:
    """The same layers and batch size as a user would fit them: float32, Adam, a softmax, arrays in memory."""
    keras = backend.keras
    inputs, labels = (np.concatenate(parts) for parts in zip(*map(learner.batch, range(8)), strict=True))
    head = keras.layers.Dense(len(learner.corpus.names), activation="softmax")
    model = keras.Sequential([build("compact", learner.stream, inputs.shape[1:]), head])
    model.compile("adam", "sparse_categorical_crossentropy")
    return len(inputs) / best_time(lambda: model.fit(inputs, labels, learner.regime.batch_size, verbose=0))


def compact_speeds(store: Path, stream: str) -> tuple[float, float, float]:
    """From the store, from batches in memory, and in plain Keras."""
    learner = learner_for(store, "compact", stream)
    memory = speed(learner, cycle([learner.batch(step) for step in range(8)]), 8000)
    return from_store(learner, 8000), memory, plain_keras(learner)


def rank1(model: Model, enrolled: Enrolled | None, trial: Trial) -> str:
    assert enrolled
    scores = Matcher(model, enrolled).scores(describe(model, trial.probes))
    by_stream = {"fused": scores.fused} | scores.streams
    return ", ".join(f"{name} {trial.rank1(values):.1%}" for name, values in by_stream.items())


def accuracy_rows(
    stores: dict[str, Path], trial: Trial, speeds: dict[str, float], seconds: float
) -> Iterator[list[str]]:
    bundled, people = Model.load(), np.arange(len(trial.gallery))
    enrolled = Enrolled(list(map(str, people)), people, describe(bundled, trial.gallery))
    yield ["enrolment", "", rank1(bundled, enrolled, trial)]
    runs = [("finetune", finetune, stores["compact"], TrainingOptions())]
    for name, store in stores.items():
        steps = round(seconds * speeds[name] / regime_for(store, name).batch_size)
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
    backend.use_cores(cores())
    threadpool_limits(1, "blas")  # As the training loop does.
    with tempfile.TemporaryDirectory() as name:
        stores = {network: Path(name) / f"{network}.h5" for network in ("compact", "paper")}
        for recipe, store in zip(("default", "paper"), stores.values(), strict=True):
            extract(open_dataset(arguments.data / "gallery").entries, store, RECIPES[recipe], rotate=True)
        paper = from_store(learner_for(stores["paper"], "paper", "3dlbp"), 1)
        print(f"{cores()} cores, {backend.fastest_precision()}. The 2019 network: {paper:.0f} images/s.\n")
        header = ["Stream", "Images/s from a store", "Of memory's", "Against plain Keras", "Against 2019"]
        ours = {stream: compact_speeds(stores["compact"], stream) for stream in ("3dlbp", "depth")}
        rows = (
            [stream, f"{own:,.0f}", f"{own / memory:.0%}", f"{own / plain:.1f}x", f"{own / paper:.1f}x"]
            for stream, (own, memory, plain) in ours.items()
        )
        print_table(header, rows)

        rng = np.random.default_rng(0)
        labels = np.repeat(np.arange(10_575), 2 + rng.geometric(1 / 45, 10_575))
        seconds = timeit(lambda: pair_lists(labels, rng), number=1)
        print(f"Pair lists for 10,575 people and {len(labels):,} images: {seconds:.1f} s.\n")
        if arguments.accuracy:
            speeds = {"compact": ours["3dlbp"][0], "paper": paper}
            rows = accuracy_rows(stores, read_trial(arguments.data), speeds, arguments.seconds)
            print_table(["Method", "Seconds in all", "Rank-1"], rows)


if __name__ == "__main__":
    main()

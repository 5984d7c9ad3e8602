"""Images a second in training: our network beside the 2019 one, and a store beside arrays in memory.

With --accuracy, also rank-1 after the default `train` and `finetune`, after the 2019 network has trained for
as long as ours, and after enrolment alone. That takes about ten minutes.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import numpy as np
from timing import best_time, print_table

import lbp3d
from lbp3d.datasets import open_dataset
from lbp3d.extraction import extract
from lbp3d.face.surface import Face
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
from lbp3d.pipeline import Reading, load_faces
from lbp3d.recipe import RECIPES
from lbp3d.store import Store


def learner_for(store: Path, architecture: str, stream: str) -> Learner:
    corpus = Corpus([Store(store)])
    views = np.arange(len(corpus.labels))
    regime = regimes.choose(corpus, views, TrainingOptions(architecture), finetuning=False)
    learner = Learner(corpus, views, architecture, stream, regime, seed=0)
    learner.compile()
    return learner


def speed(learner: Learner, batches: Iterator[Batch], images: int) -> float:
    steps = max(1, images // learner.regime.batch_size)
    seconds = best_time(lambda: [learner.learn(next(batches), 1e-4, 0.5) for _ in range(steps)], repeats=2)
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


def compact_rows(store: Path, paper: float) -> Iterator[list[str]]:
    for stream in ("3dlbp", "sigmoid", "depth"):
        learner = learner_for(store, "compact", stream)
        stored = from_store(learner, 2000)
        memory = speed(learner, cycle([learner.batch(step) for step in range(8)]), 2000)
        ratios = [f"{stored / memory:.0%}", f"{stored / plain_keras(learner):.1f}x", f"{stored / paper:.1f}x"]
        yield [stream, f"{stored:,.0f}", *ratios]


def rank1(model: Model, enrolled: Enrolled, probes: Path) -> str:
    """A probe with no face is a miss."""
    entries = open_dataset(probes).entries
    faces = zip(entries, load_faces([entry.path for entry in entries], Reading()), strict=True)
    found = [(entry.person, face) for entry, face in faces if isinstance(face, Face)]
    scores = Matcher(model, enrolled).scores(describe(model, [face for _, face in found]))
    people = np.array([person for person, _ in found])

    def rate(values: np.ndarray) -> str:
        return f"{np.sum(np.array(enrolled.names)[values.argmax(1)] == people) / len(entries):.1%}"

    return ", ".join(
        f"{name} {rate(values)}" for name, values in ({"fused": scores.fused} | scores.streams).items()
    )


def accuracy_rows(stores: dict[str, Path], probes: Path, folder: Path, paper: float) -> Iterator[list[str]]:
    store, bundled = Store(stores["default"]), Model.load()
    enrolled = Enrolled(store.names, store.scan_labels, describe(bundled, list(store.faces())))
    yield ["enrolment", "", rank1(bundled, enrolled, probes)]
    seconds = 0.0
    for name, run, recipe in [
        ("finetune", finetune, "default"),
        ("train", train, "default"),
        ("paper", train, "paper"),
    ]:
        # The 2019 method has two networks, which share the time that ours took.
        epochs = max(1, round(seconds * paper / (2 * len(store))))
        options = TrainingOptions("paper", epochs=epochs) if name == "paper" else TrainingOptions()
        start = time.perf_counter()
        model = run(stores[recipe], folder / f"{name}.model.h5", options).model
        seconds = time.perf_counter() - start
        assert model.classes
        yield [name, f"{seconds:.0f}", rank1(model, model.classes, probes)]


def main() -> None:
    samples = Path(lbp3d.__file__).parent / "data" / "samples"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=samples, help="a folder with gallery/ and probes/")
    parser.add_argument("--accuracy", action="store_true")
    arguments = parser.parse_args()
    backend.use_cores(cores())
    with tempfile.TemporaryDirectory() as name:
        stores = {recipe: Path(name) / f"{recipe}.h5" for recipe in ("default", "paper")}
        for recipe, store in stores.items():
            extract(open_dataset(arguments.data / "gallery").entries, store, RECIPES[recipe], rotate=True)
        paper = from_store(learner_for(stores["paper"], "paper", "3dlbp"), 1)
        print(f"{cores()} cores, {backend.fastest_precision()}. The 2019 network: {paper:.0f} images/s.\n")
        header = ["Stream", "Images/s from a store", "Of memory's", "Against plain Keras", "Against 2019"]
        print_table(header, compact_rows(stores["default"], paper))

        rng = np.random.default_rng(0)
        labels = np.repeat(np.arange(10_575), 2 + rng.geometric(1 / 45, 10_575))
        seconds = best_time(lambda: pair_lists(labels, rng), repeats=1)
        print(f"Pair lists for 10,575 people and {len(labels):,} images: {seconds:.1f} s.\n")
        if arguments.accuracy:
            rows = accuracy_rows(stores, arguments.data / "probes", Path(name), paper)
            print_table(["Method", "Seconds", "Rank-1"], rows)


if __name__ == "__main__":
    main()

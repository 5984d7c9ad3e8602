"""The steps that experiments share. Each keeps its work in a folder, and goes on from there when repeated."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbp3d._support.files import replacing
from lbp3d.datasets import Entry
from lbp3d.errors import InputError
from lbp3d.extraction import EXPRESSIONS, ROTATIONS, extract
from lbp3d.model.model import Model
from lbp3d.models.experiments.options import ExperimentOptions
from lbp3d.models.training import Trained, TrainingOptions, Watcher, finetune, train
from lbp3d.readers.options import AS_SAVED, Reading
from lbp3d.recipe import Recipe
from lbp3d.store.reader import Store
from lbp3d.synthetic import Settings
from lbp3d.synthetic.batch import Simulation

# As in FRGC v2: about nine scans of each person, who faces the scanner with the face uncovered.
_LIKE_FRGC = Settings(("laser",), yaw=10, pitch=10, roll=5, occlusion=0, glasses=0)
_SCANS_A_PERSON = 9

OnScan = Callable[[InputError | None], object]


class Extraction(NamedTuple):
    name: str
    entries: Sequence[Entry]
    recipe: Recipe
    rotate: bool = False
    expressions: bool = False

    @property
    def views(self) -> int:
        return len(self.entries) * ((len(ROTATIONS) if self.rotate else 1) + EXPRESSIONS * self.expressions)


class SimulatedScans(NamedTuple):
    """Laser scans in FRGC's place, each with its rotated views."""

    name: str
    face_model: Path
    people: int
    recipe: Recipe
    seed: int

    @property
    def views(self) -> int:
        return self.people * _SCANS_A_PERSON * len(ROTATIONS)


class Training(NamedTuple):
    """`options` must name the streams and the epochs, so that the time can be estimated."""

    name: str
    on: Extraction | SimulatedScans
    options: TrainingOptions

    @property
    def views(self) -> int:
        """About how many images an epoch has. The compact network pre-trains on frontal views alone.

        On a gallery it repeats those about as often as there are turned ones.
        """
        frontal = self.options.architecture == "compact" and self.options.embedding_only
        return self.on.views // len(ROTATIONS) if frontal else self.on.views


Step = Extraction | SimulatedScans | Training


@dataclass
class Runner:
    """Where and how an experiment runs. `failures` gathers the scans that could not be used."""

    folder: Path
    reading: Reading = AS_SAVED
    jobs: int | None = None
    overwrite: bool = False
    watcher: Watcher = field(default_factory=Watcher)
    on_failure: Callable[[InputError], object] = lambda error: None
    failures: set[str] = field(default_factory=set)
    _stores: dict[str, Store] = field(default_factory=dict)

    @property
    def work(self) -> Path:
        return self.folder / "work"

    def path_of(self, step: Step) -> Path:
        return self.work / f"{step.name}.{'model' if isinstance(step, Training) else 'store'}.h5"

    def is_done(self, step: Step) -> bool:
        return not self.overwrite and self.path_of(step).exists()

    def has_run(self, options: ExperimentOptions) -> bool:
        """Whether the folder holds this same experiment, whose results a repeat may replace."""
        record = self.work / "run.json"
        # The record of an earlier release lacks the newer options.
        return record.is_file() and json.loads(record.read_text()).items() <= _identity(options).items()

    def begin(self, options: ExperimentOptions) -> None:
        self.work.mkdir(0o700, parents=True, exist_ok=True)
        with replacing(self.work / "run.json") as scratch:
            scratch.write_text(json.dumps(_identity(options), indent=1))

    @contextmanager
    def progress(self, total: int, label: str) -> Iterator[OnScan]:
        with self.watcher.bar(total, label, "scan") as advance:

            def on_scan(error: InputError | None) -> None:
                if error and str(error) not in self.failures:
                    self.failures.add(str(error))
                    self.on_failure(error)
                advance(1)

            yield on_scan

    def extract(self, step: Extraction | SimulatedScans) -> Store:
        if step.name not in self._stores:
            self._stores[step.name] = (
                self._extract(step) if isinstance(step, Extraction) else self._simulate(step)
            )
        return self._stores[step.name]

    def _simulate(self, step: SimulatedScans) -> Store:
        path = self.path_of(step)
        with self.watcher.bar(step.people * _SCANS_A_PERSON, f"Simulating {step.name}", "scan") as advance:
            Simulation(step.face_model, _LIKE_FRGC, step.seed, _SCANS_A_PERSON).to_store(
                path,
                step.people,
                step.recipe,
                faces=False,
                rotate=True,
                overwrite=self.overwrite,
                jobs=self.jobs,
                advance=advance,
                notify=self.watcher.note,
            )
        store = Store(path)
        if len(store.names) != step.people:
            raise InputError(
                f"{path}: holds the people of another run; choose another folder, or pass --overwrite"
            )
        return store

    def _extract(self, step: Extraction) -> Store:
        path = self.path_of(step)
        with self.progress(len(step.entries), f"Extracting {step.name}") as on_scan:
            summary = extract(
                step.entries,
                path,
                step.recipe,
                self.reading,
                rotate=step.rotate,
                expressions=step.expressions,
                jobs=self.jobs,
                overwrite=self.overwrite,
                on_scan=lambda _entry, error: on_scan(error),
                notify=self.watcher.note,
            )
        # Scans left from another split could be this run's probes.
        if summary.absent:
            raise InputError(
                f"{path}: holds the scans of another run; choose another folder, or pass --overwrite"
            )
        if not summary.scans:
            raise InputError(
                f"none of the {len(step.entries):,} scans for {step.name} could be used; see above"
            )
        return Store(path)

    def train(self, step: Training, base: Model | None = None, watcher: Watcher | None = None) -> Trained:
        store = self.extract(step.on)
        self.watcher.note(f"{'Fine-tuning' if base else 'Training'}: {step.name}")
        options = replace(step.options, jobs=self.jobs, resume=not self.overwrite, overwrite=self.overwrite)
        arguments = store.path, self.path_of(step), options, watcher or self.watcher
        return finetune(*arguments, base=base) if base else train(*arguments)


def _identity(options: ExperimentOptions) -> dict:
    """The epochs are left out, since more of them continue a run."""
    return json.loads(
        json.dumps(asdict(replace(options, epochs=None)), default=lambda path: str(path.resolve()))
    )


def check_apart(pretrain: Path, known: Sequence[Entry], probes: Sequence[Entry]) -> None:
    names = {entry.path.name for entry in probes}
    if {entry.path.resolve() for entry in known if entry.path.name in names} & {
        entry.path.resolve() for entry in probes
    }:
        raise InputError(f"{pretrain}: holds some of the probes; pre-train on another dataset")


def views_of(store: Store, entries: Sequence[Entry]) -> np.ndarray:
    """The frontal view of each entry in a store, or -1 for one that could not be used."""
    views = dict(zip(store.sources, store.first_views.tolist(), strict=True))
    return np.array([views.get(os.path.abspath(entry.path), -1) for entry in entries])  # noqa: PTH100

"""Many people at once, into a folder or a store, on threads or a Dask cluster."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from lbp3d._support.files import PathLike
from lbp3d._support.parallel import ordered_map
from lbp3d.extraction import ROTATIONS, Rotation
from lbp3d.face.normalize import normalize
from lbp3d.face.surface import FaceImage, stack_images
from lbp3d.model.masks import above_mask
from lbp3d.recipe import Recipe
from lbp3d.store.writer import StoreWriter
from lbp3d.synthetic import folder
from lbp3d.synthetic.morphable import FaceModel
from lbp3d.synthetic.settings import Settings
from lbp3d.synthetic.simulator import Simulator

_StoredScan = tuple[str, FaceImage, np.ndarray | None]


def _ignore(_: object) -> None:
    pass


@dataclass(frozen=True)
class Simulation:
    """A `Simulator` by description, small enough to send to workers, which load the face model themselves.

    A rerun into the same output keeps what is there, and so resumes or adds people.

    Attributes:
        scans: of each person.
    """

    face_model: Path
    settings: Settings
    seed: int = 0
    scans: int = 8

    def to_folder(
        self,
        path: PathLike,
        people: int,
        *,
        overwrite: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
        advance: Callable[[int], object] = _ignore,
    ) -> int:
        """Write `path/<person>/` with PNG files and true poses. Returns the number of new scans."""
        root = Path(path)
        folder.prepare(root, self.settings, self._description(), overwrite=overwrite)
        missing = [person for person in range(people) if not (root / _name(person) / folder.TRUTH).exists()]
        advance((people - len(missing)) * self.scans)
        results = ordered_map(self._files, missing, jobs=jobs, scheduler=scheduler)
        for person, files in zip(missing, results, strict=True):
            folder.write_files(root / _name(person), files)
            advance(self.scans)
        return len(missing) * self.scans

    def to_store(
        self,
        path: PathLike,
        people: int,
        recipe: Recipe,
        *,
        faces: bool = True,
        rotate: bool = False,
        overwrite: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
        advance: Callable[[int], object] = _ignore,
        notify: Callable[[str], object] = _ignore,
    ) -> int:
        """Normalise each scan from its true pose into a store. Returns the number of new scans.

        `rotate` adds the turned views that `extract --rotate` makes.
        """
        rotations = ROTATIONS if rotate else ROTATIONS[:1]
        description, added = self._description() | {"faces": faces}, 0
        if rotate:
            description["rotate"] = True
        with StoreWriter(
            path, recipe, settings=description, overwrite=overwrite, jobs=jobs, notify=notify
        ) as writer:
            missing = {}
            for person in range(people):
                indices = [i for i in range(self.scans) if not writer.keep(_source(person, i), _name(person))]
                advance(self.scans - len(indices))
                if indices:
                    missing[person] = indices
            results = ordered_map(
                partial(self._faces, recipe, rotations, faces),
                missing.items(),
                jobs=jobs,
                scheduler=scheduler,
            )
            for person, scans in zip(missing, results, strict=True):
                for source, image, record in scans:
                    writer.add(source, _name(person), image, face=record, rotations=rotations)
                added += len(scans)
                advance(len(scans))
        return added

    def _description(self) -> dict[str, Any]:
        digest = hashlib.sha256()
        for array in vars(_simulator(self).face_model).values():
            digest.update(array)
        return {
            "face_model": digest.hexdigest()[:16],
            "seed": self.seed,
            "scans": self.scans,
        } | self.settings.to_dict()

    def _files(self, person: int) -> dict[str, bytes]:
        files: dict[str, bytes] = {}
        truth = {}
        for index in range(self.scans):
            simulated = _simulator(self).scan(person, index)
            files |= folder.png_files(simulated, _stem(index))
            truth[f"{_stem(index)}.png"] = folder.truth_of(simulated)
        files[folder.TRUTH] = json.dumps(truth).encode() + b"\n"  # Last: it marks the person as done.
        return files

    def _faces(
        self, recipe: Recipe, rotations: Sequence[Rotation], records: bool, task: tuple[int, list[int]]
    ) -> list[_StoredScan]:
        person, indices = task
        scans: list[_StoredScan] = []
        for index in indices:
            simulated = _simulator(self).scan(person, index)
            face = normalize(simulated.scan, pose=simulated.pose)
            bare = above_mask(face) if simulated.masked else face  # As recognition shows it to the networks.
            images = stack_images([bare.render(recipe, rotation) for rotation in rotations])
            scans.append((_source(person, index), images, face.to_record() if records else None))
        return scans


@lru_cache(maxsize=2)
def _load(simulation: Simulation, _modified: int) -> Simulator:
    return Simulator(FaceModel.load(simulation.face_model), simulation.settings, simulation.seed)


def _simulator(simulation: Simulation) -> Simulator:
    return _load(simulation, simulation.face_model.stat().st_mtime_ns)


def _name(person: int) -> str:
    return f"person-{person:07}"


def _stem(index: int) -> str:
    return f"scan-{index:03}"


def _source(person: int, index: int) -> str:
    return f"simulated/{_name(person)}/{_stem(index)}"

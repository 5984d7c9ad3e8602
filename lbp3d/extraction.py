"""From a dataset's files to a store, doing only what the store does not hold yet."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbp3d._support.failures import attempt
from lbp3d._support.files import PathLike
from lbp3d._support.parallel import ordered_map
from lbp3d.color.photos import align_photo, landmark_file
from lbp3d.datasets.dataset import PHOTOGRAPHS, Entry
from lbp3d.errors import InputError
from lbp3d.face.aligned import turn_aligned
from lbp3d.face.expression import with_expression
from lbp3d.face.loading import load_face, load_image
from lbp3d.face.surface import FaceImage, stack_images
from lbp3d.limits import MAX_SCAN_BYTES
from lbp3d.readers import companion_files, contents
from lbp3d.readers.cameras import camera_file
from lbp3d.readers.options import AS_SAVED, Reading
from lbp3d.recipe import Recipe
from lbp3d.store.writer import StoreWriter

Rotation = tuple[float, float, float]
FRONTAL: Rotation = (0, 0, 0)
# The 2019 paper's: −30° to 30° in steps of 10°, about y, about x, and about both.
ROTATIONS: tuple[Rotation, ...] = (
    FRONTAL,
    *(
        (yaw * angle, pitch * angle, 0)
        for yaw, pitch in ((1, 0), (0, 1), (1, 1))
        for angle in (-30, -20, -10, 10, 20, 30)
    ),
)
EXPRESSIONS = 6


@dataclass
class Summary:
    """What a run did, and what the store now holds.

    `absent` scans are there from earlier runs, but were not given to this one.
    `colorless` scans had no colour, although it was asked for.
    """

    added: int = 0
    unchanged: int = 0
    absent: int = 0
    colorless: int = 0
    failures: dict[Path, InputError] = field(default_factory=dict)
    people: int = 0
    scans: int = 0
    views: int = 0


class Extracted(NamedTuple):
    digest: str
    images: FaceImage
    rotations: list[Rotation]
    expressions: list[int]
    face: np.ndarray | None = None


def _is_photo(path: Path, reading: Reading) -> bool:
    return reading.color and path.suffix.lower() in PHOTOGRAPHS


def digest_of(path: Path, reading: Reading) -> str:
    """SHA-256 of all that decides how a scan is read: its bytes, its companions' and the options."""
    with contents.reading(path):
        contents.check_file(path, MAX_SCAN_BYTES)
        # A camera file counts by its contents, below, so that the way its path is spelled does not.
        camera = None if reading.camera is not None and camera_file(reading.camera, path) else reading.camera
        digest = hashlib.sha256(f"{camera!r} {reading.depth_scale and float(reading.depth_scale)}".encode())
        marks = landmark_file(path) if _is_photo(path, reading) else None
        for file in (path, *companion_files(path, camera=reading.camera, color=reading.color), marks):
            if file is None or not file.is_file() or file.stat().st_size > MAX_SCAN_BYTES:
                continue  # The reader will refuse it.
            with file.open("rb") as opened:
                digest.update(hashlib.file_digest(opened, "sha256").digest())
    return digest.hexdigest()


def extract_scan(path: Path, recipe: Recipe, reading: Reading, rotate: bool, expressions: int) -> Extracted:
    """All the views of one file. The result depends on nothing but its contents and the options."""
    digest = digest_of(path, reading)  # First, so that a file that changes meanwhile is done again.
    rotations = list(ROTATIONS if rotate else [FRONTAL])
    if recipe.aligned:
        image = load_image(path, recipe, reading)
        images = [turn_aligned(image, recipe, rotation) for rotation in rotations]
        return Extracted(digest, stack_images(images), rotations, [0] * len(images))
    if _is_photo(path, reading):
        return Extracted(digest, stack_images([align_photo(path, recipe)]), [FRONTAL], [0])
    face = load_face(path, reading)
    rng = np.random.default_rng(int(digest, 16))
    turns = [rotations[index] for index in rng.integers(len(rotations), size=expressions)]
    images = [face.render(recipe, rotation) for rotation in rotations]
    images += [with_expression(face, rng).render(recipe, rotation) for rotation in turns]
    numbers = [0] * len(rotations) + list(range(1, expressions + 1))
    return Extracted(digest, stack_images(images), rotations + turns, numbers, face.to_record())


def _moved_from(twins: list[str], person: str, writer: StoreWriter) -> str | None:
    """Take from the saved scans with the same bytes one that was copied, moved or given to `person`."""
    for index in reversed(range(len(twins))):
        if writer.saved[twins[index]].name == person or not Path(twins[index]).exists():
            return twins.pop(index)
    return None


def extract(
    entries: Iterable[Entry],
    path: PathLike,
    recipe: Recipe,
    reading: Reading = AS_SAVED,
    *,
    rotate: bool = False,
    expressions: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    on_scan: Callable[[Entry, InputError | None], object] = lambda entry, error: None,
    notify: Callable[[str], object] = lambda line: None,
) -> Summary:
    """Make the store at `path`, or add what is new or changed to it.

    Args:
        rotate: add the views of `ROTATIONS`.
        expressions: how many simulated expressions to add for each scan; True means `EXPRESSIONS`.
        on_scan: called as each entry is settled, with the reason if it could not be used.
        notify: told in a line when there is a wait.

    With `reading.color`, a JPEG file is a photograph: it has one view, of colour alone.
    If no scan can be used no store is written, and the summary has the reasons.
    """
    expressions = EXPRESSIONS if expressions is True else int(expressions)
    if expressions and recipe.aligned:
        raise InputError("expressions need the whole face; leave out --aligned or --expressions")
    # Not resolved: two links to one file, in the folders of two people, are two scans.
    pending = {os.path.abspath(entry.path): entry for entry in entries}  # noqa: PTH100
    given = set(pending)
    if scheduler and reading.camera is not None and (camera := camera_file(reading.camera, Path())):
        reading = replace(reading, camera=camera.absolute())

    def run(function: Callable, sources: list[str]) -> Iterable:
        # Workers have another working folder. Here, messages name files as the user did.
        paths = [Path(source if scheduler else pending[source].path) for source in sources]
        results = ordered_map(partial(attempt, function), paths, jobs=jobs, scheduler=scheduler)
        return zip(sources, results, strict=True) if sources else ()

    summary = Summary()
    settings = {"rotate": bool(rotate), "expressions": expressions, "color": reading.color}
    with StoreWriter(
        path, recipe, settings=settings, overwrite=overwrite, jobs=jobs, notify=notify
    ) as writer:
        elsewhere = defaultdict(list)
        for source in sorted(writer.saved.keys() - given, reverse=True):
            elsewhere[writer.saved[source].digest].append(source)
        known = [source for source in pending if elsewhere or source in writer.saved]
        for source, digest in run(partial(digest_of, reading=reading), known):
            if isinstance(digest, InputError):
                continue
            person = pending[source].person
            moved = None if source in writer.saved else _moved_from(elsewhere[digest], person, writer)
            if writer.keep(source, person, digest, formerly=moved):
                summary.unchanged += 1
                on_scan(pending.pop(source), None)

        work = partial(extract_scan, recipe=recipe, reading=reading, rotate=rotate, expressions=expressions)
        for source, result in run(work, list(pending)):
            entry = pending[source]
            if isinstance(result, InputError):
                summary.failures[Path(entry.path)] = result
            else:
                writer.add(source, entry.person, **result._asdict())
                summary.added += 1
            on_scan(entry, summary.failures.get(Path(entry.path)))
    summary.colorless = sum(reading.color and "color" not in scan.arrays for scan in writer.saved.values())
    summary.absent = len(writer.saved.keys() - given)
    summary.people = len({scan.name for scan in writer.saved.values()})
    summary.scans, summary.views = len(writer.saved), sum(scan.views for scan in writer.saved.values())
    return summary

"""People enrolled from a scan or more each, in one file."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import tee
from pathlib import Path
from typing import Any

import numpy as np

from lbp3d._support.failures import attempt
from lbp3d._support.files import PathLike, refuse_read_only
from lbp3d._support.hdf5 import damaged
from lbp3d._support.parallel import ordered_map
from lbp3d.errors import InputError
from lbp3d.face.surface import Face
from lbp3d.matching.audit import Finding, audit
from lbp3d.matching.database import Database
from lbp3d.matching.describer import Describer, Shot, scans_in
from lbp3d.matching.enrolment import Enroller, Enrolment, Outcome, Pending, replaced_scans
from lbp3d.matching.identification import identify_faces
from lbp3d.matching.names import clean_fields, clean_name
from lbp3d.matching.saved_features import refresh_features, saved_fingerprints, stale_groups
from lbp3d.matching.snapshot import Snapshots
from lbp3d.matching.tables import EnrolledScan, Tables
from lbp3d.model.model import Model
from lbp3d.readers.cameras import CameraLike
from lbp3d.scoring.answer import Identification
from lbp3d.scoring.matcher import Matcher
from lbp3d.scoring.parameters import DEFAULT_FALSE_MATCH_RATE


class Gallery:
    """Enrol and identify people. The file is made at the first enrolment, readable by its owner alone.

    A scan is a path, a depth array (with `camera`), a `Scan` or a `Face`. Any number of threads and processes
    may use one file at once, and each sees the others' changes at its next call.

    Args:
        path: the gallery's file, such as "staff.db".
        model: a `Model` or its path; by default the bundled one.
        create: False refuses a path where there is no gallery yet.
        color: whether to keep and compare colour as well as depth.
        color_model: an ONNX face embedder for colour. It implies `color`.
        camera: the intrinsics of depth frames; by default the nearest camera file.
        depth_scale: millimetres in one unit of the scans.
    """

    def __init__(
        self,
        path: PathLike,
        model: Model | PathLike | None = None,
        *,
        create: bool = True,
        color: bool = False,
        color_model: Any = None,
        camera: CameraLike | None = None,
        depth_scale: float | None = None,
    ) -> None:
        self.path = Path(path)
        self.describer = Describer(
            model, color=color, color_model=color_model, camera=camera, depth_scale=depth_scale
        )
        self._database = Database(self.path)
        self._snapshots = Snapshots(self._database)
        with self._database.reading(must_exist=not create):
            pass  # A file that is no gallery is refused now, and not at some later call.

    def __repr__(self) -> str:
        return f"Gallery({str(self.path)!r})"

    # Who is enrolled

    def __len__(self) -> int:
        with self._database.reading() as tables:
            return tables.value("SELECT count(name) FROM people")

    def __contains__(self, name: object) -> bool:
        if isinstance(cleaned := attempt(clean_name, name), InputError):
            return False
        with self._database.reading() as tables:
            return tables.find_person(cleaned) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self.scan_counts)

    @property
    def names(self) -> list[str]:
        return list(self.scan_counts)

    @property
    def scan_counts(self) -> dict[str, int]:
        """How many scans each person has, in the order of their names."""
        return {person["name"]: person["scans"] for person in self.people()}

    def people(self) -> list[dict[str, Any]]:
        """Each person's `name`, number of `scans` and, if they have any, `fields`."""
        with self._database.reading() as tables:
            return [
                {"name": name, "scans": scans} | ({"fields": fields} if fields else {})
                for name, scans, fields in tables.people()
            ]

    def scans(self, *names: str) -> list[EnrolledScan]:
        """The scans of these people, or of everyone, oldest first."""
        with self._database.reading() as tables:
            return tables.scans(_scans_of(tables, names) if names else tables.scan_ids())

    def face(self, scan_id: int) -> Face:
        """The saved face of a scan."""
        with self._database.reading() as tables:
            tables.require_scans([scan_id])
            return tables.face(int(scan_id))

    def fields(self, name: str) -> dict[str, str]:
        """What was noted about a person with `set_fields`."""
        with self._database.reading() as tables:
            return tables.fields(tables.person(clean_name(name)))

    # Enrolling

    def enroll(
        self,
        name: str,
        scans: Shot | Iterable[Shot],
        *,
        clip: bool = False,
        force: bool = False,
        replace: bool = False,
    ) -> list[Enrolment]:
        """Add one or more scans of a person, or their folder.

        If a scan is refused or cannot be used, the others are saved, and then its `InputError` is raised.

        Args:
            clip: fuse the scans into one face. A recording is always fused.
            force: take a scan that seems to be someone else's, shows several faces, or is unfit.
            replace: once all of these scans are saved, remove the person's earlier ones.
        """
        several = isinstance(scans, Iterable) and not isinstance(scans, str | np.ndarray)
        shots: list[Any] = list(scans) if several else [scans]  # type: ignore[arg-type]
        if all(isinstance(shot, str | os.PathLike) for shot in shots):
            shots = scans_in(shots)
        if not shots:
            raise InputError(f"no scans of {name!r}; give at least one")
        pairs = [(name, shot) for shot in ([shots] if clip else shots)]
        return _raise_first_error(self.enroll_many(pairs, force=force, replace=replace))

    def enroll_many(
        self,
        scans: Iterable[tuple[str, Shot]],
        *,
        jobs: int | None = None,
        force: bool = False,
        replace: bool = False,
    ) -> list[Outcome]:
        """Add (name, scan) pairs, saving as it goes. Returns an `Enrolment` or an `InputError` for each."""
        return list(self.enrolling(scans, jobs=jobs, force=force, replace=replace))

    def enrolling(
        self,
        scans: Iterable[tuple[str, Shot]],
        *,
        jobs: int | None = None,
        force: bool = False,
        replace: bool = False,
    ) -> Iterator[Outcome]:
        """`enroll_many` step by step: it works only while iterated, and yields each once it is saved."""
        enroller = self._enroller(force=force, replaces=replace)
        earlier = self.scans() if replace else []
        scans, given = tee(scans)
        prepared = ordered_map(
            lambda pair: attempt(partial(enroller.prepare, pair[0]), pair[1]), scans, jobs=jobs
        )
        outcomes = []
        for outcome, (name, _) in zip(enroller.save(prepared), given, strict=True):
            outcomes += [(name, outcome)] if replace else []
            yield outcome
        if replaced := replaced_scans(earlier, outcomes):
            with self._database.writing() as tables:
                tables.remove_scans(replaced)

    def _enroller(self, *, force: bool, replaces: bool = False) -> Enroller:
        refuse_read_only(self.path)
        self.describer.require_faces()
        self.update()
        return Enroller(self._database, self.describer, self._snapshots, force=force, replaces=replaces)

    # Identifying

    def identify(
        self, scan: Shot, *, top: int = 5, false_match_rate: float = DEFAULT_FALSE_MATCH_RATE
    ) -> Identification:
        """Name the nearest person, or answer with an identity of None. A clip is fused into one face.

        Raises `NoFaceError` if the scan shows no face.
        """
        return self._identify(scan, False, top, false_match_rate)[0]

    def identify_all(
        self, scan: Shot, *, top: int = 5, false_match_rate: float = DEFAULT_FALSE_MATCH_RATE
    ) -> list[Identification]:
        """`identify` for every face of one scan, nearest first."""
        return self._identify(scan, True, top, false_match_rate)

    def _identify(self, scan: Shot, all_faces: bool, top: int, rate: float) -> list[Identification]:
        now = self._snapshots.now(self.describer)
        return identify_faces(
            self.describer,
            now.matcher,
            scan,
            all_faces=all_faces,
            top=top,
            false_match_rate=rate,
            scan_ids=now.scan_ids,
        )

    def matcher(self) -> Matcher:
        """The matcher for the people who are enrolled now: the same object until the gallery changes."""
        return self._snapshots.now(self.describer).matcher

    # Editing

    def rename(self, old: str, new: str, *, merge: bool = False) -> None:
        """Give a person another name. Taking someone else's needs `merge`, which makes the two one."""
        new = clean_name(new)
        with self._database.writing(must_exist=True) as tables:
            person = tables.person(clean_name(old))
            holder = tables.find_person(new) or person
            if holder != person and not merge:
                raise InputError(f"{self.path}: already has {new!r}; choose another name, or pass --merge")
            tables.rewrite_people([person, holder], new, tables.fields(person) | tables.fields(holder))

    def set_fields(self, name: str, fields: Mapping[str, str | None]) -> None:
        """Note texts of your own about a person, such as a staff number. None or "" removes a field."""
        name = clean_name(name)
        with self._database.writing(must_exist=True) as tables:
            person = tables.person(name)
            tables.rewrite_people([person], name, clean_fields({**tables.fields(person), **fields}))

    def remove(self, *names: str, scans: Iterable[int] = ()) -> None:
        """Erase these people, and the scans with these ids. A person goes with their last scan."""
        with self._database.writing(must_exist=True) as tables:
            tables.remove_scans([*tables.require_scans(scans), *_scans_of(tables, names)])

    @property
    def fingerprints(self) -> dict[str, str]:
        """What made the saved features, for "model" and "color"."""
        with self._database.reading() as tables:
            return saved_fingerprints(tables)

    @property
    def is_outdated(self) -> bool:
        """Whether another model or release made its features, so that a first search must make them again."""
        with self._database.reading() as tables:
            return bool(stale_groups(tables, self.describer))

    def update(self) -> bool:
        """Make the features again from the saved faces, and save them, if it `is_outdated`."""
        if not self.is_outdated:
            return False
        self.describer.require_faces()
        with self._database.writing() as tables:
            return refresh_features(tables, self.describer)

    # Checking, and moving people

    def check(self, *, jobs: int | None = None) -> list[Finding]:
        """The likely duplicates, and the mislabelled and poor scans. A damaged file raises `InputError`."""
        with self._database.reading(must_exist=True) as tables:
            if tables.column("PRAGMA integrity_check(1)") != ["ok"]:
                raise damaged(self.path, "gallery", "it fails SQLite's integrity check")
        return audit(self._snapshots.now(self.describer), jobs) if len(self) else []

    def export(self, path: PathLike, *names: str) -> list[Enrolment]:
        """Copy these people, or everyone, to a new gallery."""
        copy = Gallery(path)
        if copy._database.exists():
            raise InputError(f"{path}: already exists; choose another name, or use `lbp3d gallery import`")
        copy.describer = self.describer
        return _raise_first_error(copy.import_from(self.path, *names, force=True))

    def import_from(self, path: PathLike, *names: str, force: bool = False) -> list[Outcome]:
        """Enrol these people, or everyone, from another gallery, with their dates, colour and fields."""
        other = Database(Path(path))
        with other.reading(must_exist=True) as tables:
            scans = tables.scans(_scans_of(tables, names) if names else tables.scan_ids())
            fields = {name: fields for name, _, fields in tables.people()}
        enroller = self._enroller(force=force)

        def prepare(scan: EnrolledScan) -> Pending:
            with other.reading() as tables:
                data = tables.scan_data(scan.id)
            return enroller.describe(f"{path}, scan {scan.id}", data, fields[scan.name])

        return list(
            enroller.save(ordered_map(partial(attempt, prepare), sorted(scans, key=lambda scan: scan.name)))
        )


def _scans_of(tables: Tables, names: Iterable[str]) -> list[int]:
    return [scan for name in names for scan in tables.scan_ids(tables.person(clean_name(name)))]


def _raise_first_error(outcomes: Sequence[Outcome]) -> list[Enrolment]:
    for outcome in outcomes:
        if isinstance(outcome, InputError):
            raise outcome
    return [outcome for outcome in outcomes if isinstance(outcome, Enrolment)]

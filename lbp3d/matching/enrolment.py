"""Preparing scans for a gallery, and saving a batch of them."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from hashlib import blake2b
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from lbp3d._support.failures import attempt
from lbp3d.errors import InputError
from lbp3d.face.surface import Face
from lbp3d.matching import saved_features as saved
from lbp3d.matching.database import Database
from lbp3d.matching.describer import Describer, SeveralFacesError, Shot, frames_of, shot_name
from lbp3d.matching.guard import Guard, RefusedScanError
from lbp3d.matching.names import clean_name
from lbp3d.matching.snapshot import Snapshots
from lbp3d.matching.tables import EnrolledScan, ScanData, Tables
from lbp3d.scan import Scan
from lbp3d.scoring.features import Features

_SCANS_A_SAVE, _MOST_SCANS_A_SAVE = 32, 64


class Enrolment(NamedTuple):
    """What became of one scan. It is "updated" if it was enrolled already, and now has colour.

    `scan_id` is its id in the gallery, and `color` says whether the gallery has its colour.
    """

    name: str
    source: str
    outcome: Literal["added", "updated", "unchanged"]
    scan_id: int
    color: bool

    def to_dict(self) -> dict[str, Any]:
        """As `lbp3d enroll --json` prints it."""
        return {
            "scan": self.source,
            "name": self.name,
            "outcome": self.outcome,
            "id": self.scan_id,
            "color": self.color,
        }


class Pending(NamedTuple):
    """A scan that is ready to be saved, with the fields that its person gets if they are new."""

    source: str
    data: ScanData
    features: Features
    fields: dict[str, str]


Outcome = Enrolment | InputError


class Enroller:
    """One run of enrolment. `force` skips the guard, and `replaces` says that earlier scans are to go."""

    def __init__(
        self,
        database: Database,
        describer: Describer,
        snapshots: Snapshots,
        *,
        force: bool,
        replaces: bool = False,
    ) -> None:
        self._database, self._describer, self._snapshots = database, describer, snapshots
        self._force, self._replaces = force, replaces
        self._enrolled: set[str] = set()

    def prepare(self, name: str, shot: Shot) -> Pending | Enrolment:
        """Find and describe the face, unless the gallery has this scan. Any thread may call this."""
        name, source, frames = clean_name(name), shot_name(shot), self._describer.read(shot)
        digest = _digest(part for frame in frames for part in _shape_of(frame)) or ""
        color_digest = _digest(frame.color for frame in frames) if self._describer.color else None
        with self._database.reading() as tables:
            known = self._find(tables, source, name, digest, color_digest)
        if known and known.outcome == "unchanged":
            return known
        try:
            face = self._describer.face(frames, alone=not self._force)
        except SeveralFacesError as error:
            raise RefusedScanError(f"{error}, or pass --force to enrol the nearest") from None
        # As it will be saved, so that describing it again gives the same features.
        face = Face.from_record(face.to_record(), face.color if color_digest else None)
        date = datetime.now(UTC).isoformat(timespec="seconds")
        return self.describe(source, ScanData(name, face, digest, color_digest, date, _file_name(shot)), {})

    def describe(self, source: str, data: ScanData, fields: dict[str, str]) -> Pending:
        if data.face.color is None:
            data = data._replace(color_digest=None)
        color = self._describer.color and data.face.color is not None
        return Pending(source, data, self._describer.describe([data.face], color), fields)

    def save(self, prepared: Iterable[Pending | Outcome]) -> Iterator[Outcome]:
        """Each scan's outcome in turn, once it is saved."""
        for batch in _batches(prepared):
            self._enrolled |= {scan.name for scan in batch if isinstance(scan, Enrolment)}
            outcomes = iter(self._save_batch([scan for scan in batch if isinstance(scan, Pending)]))
            yield from (next(outcomes) if isinstance(scan, Pending) else scan for scan in batch)

    def _save_batch(self, batch: Sequence[Pending]) -> list[Outcome]:
        if not batch:
            return []
        with self._database.writing() as tables:
            saved.refresh_features(tables, self._describer)
            features = [scan.features for scan in batch]
            guard = None if self._force else Guard(tables, self._describer, self._snapshots, features)

            def outcome_of(place: int) -> Outcome:
                try:
                    return self._save_scan(tables, batch[place], guard, place)
                except RefusedScanError as error:
                    return error

            outcomes = [outcome_of(place) for place in range(len(batch))]
            # A refused scan gets a second try once a later one of its person is in, such as a frontal one.
            for place, scan in enumerate(batch):
                later = (outcome.name for outcome in outcomes[place:] if isinstance(outcome, Enrolment))
                if isinstance(outcomes[place], InputError) and scan.data.name in later:
                    outcomes[place] = outcome_of(place)
        return outcomes

    def _save_scan(self, tables: Tables, scan: Pending, guard: Guard | None, place: int) -> Enrolment:
        data = scan.data
        enrolment = self._find(tables, scan.source, data.name, data.digest, data.color_digest)
        if enrolment is None:
            person = tables.find_person(data.name)
            if guard:
                is_only_scan = person is None or (self._replaces and data.name not in self._enrolled)
                guard.check(place, scan.source, data.name, person, is_only_scan=is_only_scan)
            scan_id = tables.add_scan(person or tables.add_person(data.name, scan.fields), data)
            enrolment = Enrolment(data.name, scan.source, "added", scan_id, data.face.color is not None)
            saved.write_features(tables, scan_id, scan.features, self._describer.fingerprints)
        elif enrolment.outcome == "updated":
            tables.set_color(enrolment.scan_id, data)
            saved.write_features(tables, enrolment.scan_id, scan.features, self._describer.fingerprints)
        if enrolment.outcome != "unchanged" and data.face.color is not None and not self._describer.color:
            saved.discard_features(tables, "color")  # They no longer cover every scan with colour.
        self._enrolled.add(data.name)
        return enrolment

    def _find(
        self, tables: Tables, source: str, name: str, digest: str, color_digest: str | None
    ) -> Enrolment | None:
        """What enrolling does to a scan that the gallery has already; None for a new scan."""
        if (scan_id := tables.find_scan(digest)) is None:
            return None
        owner, saved_color = tables.scans([scan_id])[0].name, tables.color_digest(scan_id)
        if owner != name:
            raise RefusedScanError(
                f"{source}: this scan is already enrolled as {owner!r}; "
                "rename or remove that person, or use another scan"
            )
        if color_digest in (None, saved_color):
            return Enrolment(name, source, "unchanged", scan_id, saved_color is not None)
        if saved_color is not None and not self._replaces:
            raise RefusedScanError(
                f"{source}: this scan is already enrolled with other colour; pass --replace"
            )
        return Enrolment(name, source, "updated", scan_id, True)


def replaced_scans(earlier: Sequence[EnrolledScan], outcomes: Sequence[tuple[str, Outcome]]) -> list[int]:
    """The earlier scans that a run replaces: those of each person whose given scans were all saved."""
    given = [outcome for _, outcome in outcomes if isinstance(outcome, Enrolment)]
    failed = {attempt(clean_name, name) for name, outcome in outcomes if isinstance(outcome, InputError)}
    names, kept = {scan.name for scan in given} - failed, {scan.scan_id for scan in given}
    return [scan.id for scan in earlier if scan.name in names and scan.id not in kept]


def _batches(prepared: Iterable[Pending | Outcome]) -> Iterator[list[Pending | Outcome]]:
    """A batch is saved at once. It grows a little rather than part one person's scans."""
    batch: list[Pending | Outcome] = []
    last_name = None
    for scan in prepared:
        name = scan.data.name if isinstance(scan, Pending) else last_name
        if len(batch) >= (_MOST_SCANS_A_SAVE if name == last_name else _SCANS_A_SAVE):
            yield batch
            batch = []
        batch.append(scan)
        last_name = name
    yield batch


def _file_name(shot: Shot) -> str | None:
    """The folders are left out: they often hold other people's names."""
    first = frames_of(shot)[0]
    return None if isinstance(first, np.ndarray) else Path(shot_name(first)).name


def _shape_of(frame: Scan | Face) -> list[Any]:
    if isinstance(frame, Face):
        return [frame.radius]
    return [frame.depth, frame.camera and frame.camera.intrinsics, frame.points]


def _digest(parts: Iterable[Any]) -> str | None:
    """Of the arrays among `parts`; None if there are none."""
    arrays = [np.ascontiguousarray(part) for part in parts if part is not None]
    digest = blake2b(digest_size=16)
    for array in arrays:
        digest.update(array.view(np.uint8).data)
    return digest.hexdigest() if arrays else None

"""The people and scans of a gallery, inside one transaction. `schema.py` says why some rows are emptied."""

import json
import operator
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lbp3d._support.hdf5 import damaged
from lbp3d.errors import InputError
from lbp3d.face import cylinder
from lbp3d.face.surface import FACE_RECORD, Face
from lbp3d.matching.names import to_bytes

# Tests a column against any number of ids, which `id_list` makes into one parameter.
AMONG = "IN (SELECT value FROM json_each(?))"
_COLOR = np.dtype((np.uint8, (*cylinder.SHAPE, 3)))


class NotEnrolledError(InputError):
    """A name or a scan id that the gallery does not hold."""


class EnrolledScan(NamedTuple):
    """One scan of a gallery. A scan from a gallery of format 1 has no `date` and no `file`.

    Attributes:
        id: never changes, and is never given to another scan of this gallery.
        date: when it was enrolled, in ISO 8601 and UTC.
        file: its file's name, without the folder.
        color: whether its colour is kept.
    """

    id: int
    name: str
    date: str | None
    file: str | None
    quality: float
    yaw: float
    pitch: float
    roll: float
    color: bool


class ScanData(NamedTuple):
    """All that a gallery keeps of a scan, but for its features. The digests are of what was read."""

    name: str
    face: Face
    digest: str
    color_digest: str | None = None
    date: str | None = None
    file: str | None = None


def id_list(ids: Iterable[int]) -> str:
    return json.dumps([int(number) for number in ids])


class Tables:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self.path = path
        self.execute = connection.execute

    def column(self, query: str, *parameters: Any) -> list[Any]:
        return [value for (value,) in self.execute(query, parameters)]

    def value(self, query: str, *parameters: Any) -> Any:
        """The first value that a query finds, or None."""
        return next(iter(self.column(f"{query} LIMIT 1", *parameters)), None)

    def change(self, statement: str, *parameters: Any) -> int:
        """Run a statement that changes the gallery. Returns the id of the row that it added, if any."""
        self.execute("UPDATE revision SET token = randomblob(16)")
        return self.execute(statement, parameters).lastrowid or 0

    def records(self, blobs: Sequence[bytes], dtype: np.dtype) -> np.ndarray:
        if any(not isinstance(blob, bytes) or len(blob) != dtype.itemsize for blob in blobs):
            raise damaged(self.path, "gallery", "part of a scan is missing or has the wrong size")
        return np.frombuffer(b"".join(blobs), dtype)

    def revision(self) -> bytes:
        """Differs after every change."""
        return self.value("SELECT token FROM revision")

    # People

    def find_person(self, name: str) -> int | None:
        return self.value("SELECT id FROM people WHERE name = CAST(? AS TEXT)", to_bytes(name))

    def person(self, name: str) -> int:
        if (person := self.find_person(name)) is None:
            raise NotEnrolledError(f"{self.path}: has nobody named {name!r}; see `lbp3d gallery list`")
        return person

    def people(self) -> list[tuple[str, int, dict[str, str]]]:
        """Each person's name, number of scans and fields, in the order of their names."""
        found = self.execute(
            "SELECT name, count(*), fields FROM scans JOIN people ON people.id = person "
            "GROUP BY person ORDER BY name"
        )
        return [(name, scans, self._parsed(fields)) for name, scans, fields in found]

    def fields(self, person: int) -> dict[str, str]:
        return self._parsed(self.value("SELECT fields FROM people WHERE id = ?", person))

    def _parsed(self, fields: str | None) -> dict[str, str]:
        try:
            return dict(json.loads(fields)) if fields else {}
        except (TypeError, ValueError):
            raise damaged(self.path, "gallery", "a person's fields are unreadable") from None

    def add_person(self, name: str, fields: dict[str, str] | None = None) -> int:
        return self.change(
            "INSERT INTO people (name, fields) VALUES (CAST(? AS TEXT), ?)",
            to_bytes(name),
            json.dumps(fields) if fields else None,
        )

    def rewrite_people(self, people: Sequence[int], name: str, fields: dict[str, str]) -> None:
        """Give the scans of one or more people to a new row with this name and these fields."""
        successor = self.add_person(name, fields)
        self.change(f"UPDATE scans SET person = ? WHERE person {AMONG}", successor, id_list(people))
        self._erase_if_without_scans(people)

    def _erase_if_without_scans(self, people: Iterable[int]) -> None:
        self.change(
            f"UPDATE people SET name = NULL, fields = NULL WHERE id {AMONG} "
            "AND NOT EXISTS (SELECT 1 FROM scans WHERE person = people.id)",
            id_list(people),
        )

    # Scans

    def scan_ids(self, person: int | None = None) -> list[int]:
        """Of one person or of all, oldest first."""
        if person is None:
            return self.column("SELECT id FROM scans ORDER BY id")
        return self.column("SELECT id FROM scans WHERE person = ? ORDER BY id", person)

    def find_scan(self, digest: str) -> int | None:
        return self.value("SELECT id FROM scans WHERE digest = ?", digest)

    def digest(self, scan: int) -> str | None:
        return self.value("SELECT digest FROM scans WHERE id = ?", scan)

    def color_digest(self, scan: int) -> str | None:
        return self.value("SELECT digest FROM colors WHERE scan = ?", scan)

    def scans(self, ids: Iterable[int]) -> list[EnrolledScan]:
        """Those of the scans that exist, oldest first."""
        found = self.execute(
            "SELECT scans.id, name, date, file, quality, yaw, pitch, roll, "
            "scans.id IN (SELECT scan FROM colors) "
            "FROM scans JOIN people ON people.id = person JOIN scan_details ON scan = scans.id "
            f"WHERE scans.id {AMONG} ORDER BY scans.id",
            (id_list(ids),),
        )
        return [EnrolledScan._make((*row, bool(color))) for *row, color in found]

    def require_scans(self, ids: Iterable[int]) -> list[int]:
        wanted = [operator.index(number) for number in ids]
        if missing := set(wanted) - set(
            self.column(f"SELECT id FROM scans WHERE id {AMONG}", id_list(wanted))
        ):
            raise NotEnrolledError(
                f"{self.path}: has no scan {min(missing)}; see `lbp3d gallery list --scans`"
            )
        return wanted

    def scan_data(self, scan: int) -> ScanData:
        (listed,) = self.scans(self.require_scans([scan]))
        digests = self.digest(scan) or "", self.color_digest(scan)
        return ScanData(listed.name, self.face(scan), *digests, listed.date, listed.file)

    def face(self, scan: int) -> Face:
        (record,) = self.records([self.value("SELECT record FROM faces WHERE scan = ?", scan)], FACE_RECORD)
        rgb = self.value("SELECT rgb FROM colors WHERE scan = ?", scan)
        return Face.from_record(record, None if rgb is None else self.records([rgb], _COLOR)[0].copy())

    def add_scan(self, person: int, data: ScanData) -> int:
        scan = self.change("INSERT INTO scans (person, digest) VALUES (?, ?)", person, data.digest)
        seen, file = data.face.summary, data.file and to_bytes(data.file)
        self.change(
            "INSERT INTO scan_details VALUES (?, ?, CAST(? AS TEXT), ?, ?, ?, ?)",
            *(scan, data.date, file),
            *map(float, (seen.quality, seen.yaw, seen.pitch, seen.roll)),
        )
        self.change("INSERT INTO faces VALUES (?, ?)", scan, data.face.to_record().tobytes())
        self.set_color(scan, data)
        return scan

    def set_color(self, scan: int, data: ScanData) -> None:
        if data.face.color is not None:
            self.change(
                "REPLACE INTO colors VALUES (?, ?, ?)", scan, data.color_digest, data.face.color.tobytes()
            )

    def remove_scans(self, ids: Sequence[int]) -> None:
        """A person whose last scan goes is removed with it."""
        listed = id_list(ids)
        people = self.column(f"SELECT person FROM scans WHERE id {AMONG}", listed)
        self.change(f"DELETE FROM scans WHERE id {AMONG}", listed)
        self.change(
            "UPDATE scan_details SET (date, file, quality, yaw, pitch, roll) = "
            f"(NULL, NULL, NULL, NULL, NULL, NULL) WHERE scan {AMONG}",
            listed,
        )
        self._erase_if_without_scans(people)

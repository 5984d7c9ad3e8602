"""Lock3DFace numbers its recordings, not its people: those who came back got a second number."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lbp3d.datasets.dataset import Dataset, Entry, Skipped
from lbp3d.datasets.tables import read_table
from lbp3d.errors import InputError

_TABLES = ("identities.csv", "lock3dface_info.csv")
_COLUMNS = {"number": ("number", "dir_name", "folder"), "person": ("person", "identity", "id", "subject")}
_SECOND_SESSION = "TM"
_NO_TABLE = (
    "Lock3DFace gives people who came back a second number, so some are counted as two; "
    "put identities.csv, with the columns number and person, in the dataset's folder"
)


class _Row(NamedTuple):
    """A line of the table. It gives a clip, such as "kinect_fe_1", and a subset only if it has them."""

    number: int
    clip: str
    person: str
    subset: str


def with_identities(dataset: Dataset) -> Dataset:
    """Count each clip's frames from 1; and, given the table, name the people and tag each clip's subset."""
    frames: Counter[Path] = Counter()
    entries = []
    for entry in dataset.entries:
        frames[entry.path.parent] += 1
        tags = entry.tags | {"number": entry.person, "frame": str(frames[entry.path.parent])}
        entries.append(Entry(entry.path, entry.person, tags))
    table = next((file for file in sorted(dataset.path.iterdir()) if file.name.lower() in _TABLES), None)
    if table is None:
        return replace(dataset, entries=entries, notes=(_NO_TABLE,))

    rows = _read_rows(table)
    people = {row.number: row.person for row in rows}
    subsets = {(row.number, row.clip): row.subset for row in rows}
    returned = _second_session(rows)
    named, skipped = [], list(dataset.skipped)
    for entry in entries:
        number, variation = int(entry.person), entry.tags["variation"]
        if number not in people:
            skipped.append(Skipped(entry.path, f"its number is not in {table.name}"))
            continue
        listed = subsets.get((number, f"kinect_{variation.lower()}_{entry.tags['take']}"))
        subset = listed or (_SECOND_SESSION if number in returned else variation)
        named.append(Entry(entry.path, people[number], entry.tags | {"subset": subset}))
    return replace(dataset, entries=sorted(named, key=lambda entry: entry.person), skipped=skipped)


def _read_rows(table: Path) -> list[_Row]:
    """A folder's name, such as 766_Kinect_FE_1, may stand for its number."""
    rows, people = [], dict[int, str]()
    for line, cells in read_table(table, _COLUMNS):
        name = re.fullmatch(r"(\d{1,9})(?:_(\w+?)(?:depth)?|[.,]0+)?", cells["number"].lower())
        if name is None:
            raise InputError(
                f"{table}, line {line}: {cells['number']!r} is not a recording's number; correct it"
            )
        row = _Row(int(name[1]), name[2] or "", cells["person"], cells.get("subset", "").upper())
        if people.setdefault(row.number, row.person) != row.person:
            raise InputError(f"{table}, line {line}: number {name[1]} has two people; keep one")
        rows.append(row)
    return rows


def _second_session(rows: list[_Row]) -> set[int]:
    """The numbers that the table puts there. If it gives no subsets, all but each person's lowest."""
    if any(row.subset for row in rows):
        return {row.number for row in rows if row.subset == _SECOND_SESSION}
    lowest = {row.person: row.number for row in sorted(rows, reverse=True)}
    return {row.number for row in rows} - set(lowest.values())

"""Lock3DFace numbers its recordings, not its people: those who came back got a second number."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from lbp3d.datasets.dataset import Dataset, Entry, Skipped
from lbp3d.datasets.tables import read_table
from lbp3d.errors import InputError

_TABLES = ("identities.csv", "lock3dface_info.csv")
_COLUMNS = {"number": ("number", "dir_name", "folder"), "person": ("person", "identity", "id", "subject")}
_NO_TABLE = (
    "Lock3DFace gives people who came back a second number, so some are counted as two; "
    "put identities.csv, with the columns number and person, in the dataset's folder"
)


def read_identities(table: Path) -> dict[int, str]:
    """Each number's person. A folder's name, such as 766_Kinect_FE_1, may stand for its number."""
    people: dict[int, str] = {}
    for line, cells in read_table(table, _COLUMNS):
        number = re.fullmatch(r"(\d{1,9})(_\w+|[.,]0+)?", cells["number"])
        if number is None:
            raise InputError(
                f"{table}, line {line}: {cells['number']!r} is not a recording's number; correct it"
            )
        if people.setdefault(int(number[1]), cells["person"]) != cells["person"]:
            raise InputError(f"{table}, line {line}: number {number[1]} has two people; keep one")
    return people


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

    people = read_identities(table)
    first_number = {person: number for number, person in sorted(people.items(), reverse=True)}
    named, skipped = [], list(dataset.skipped)
    for entry in entries:
        person = people.get(int(entry.person))
        if person is None:
            skipped.append(Skipped(entry.path, f"its number is not in {table.name}"))
        else:
            subset = entry.tags["variation"] if int(entry.person) == first_number[person] else "TM"
            named.append(Entry(entry.path, person, entry.tags | {"subset": subset}))
    return replace(dataset, entries=sorted(named, key=lambda entry: entry.person), skipped=skipped)

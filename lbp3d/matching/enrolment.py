"""Deciding what each new scan does to a gallery."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from lbp3d._support import hdf5
from lbp3d.errors import InputError
from lbp3d.matching.table import Columns, Table

_IDENTITY = ("name", "path_digest", "shape_digest", "color_digest")


class Enrolment(NamedTuple):
    """What became of one scan. It is "updated" if its file, or its colour, changed since it was enrolled."""

    name: str
    source: str
    outcome: Literal["added", "updated", "unchanged"]


class Pending(NamedTuple):
    """A scan on its way into a gallery. It `replaces` what its person's file of the same path once held."""

    name: str
    source: str
    row: Columns
    replaces: bool = True


def is_enrolled(scan: Pending, saved: Table | Columns, kept: np.ndarray | bool = True) -> bool:
    """Whether the scan is among the kept rows, with this colour if it has any."""
    for row in np.flatnonzero((saved["shape_digest"] == scan.row["shape_digest"]) & kept):
        owner = saved["name"][row : row + 1]
        if owner != scan.row["name"]:
            raise InputError(
                f"{scan.source}: this scan is already enrolled as {hdf5.read_texts(owner)[0]!r}; "
                "rename or remove that person, or use another scan"
            )
        return scan.row["color_digest"][0] in (b"", saved["color_digest"][row])
    return False


def admit(table: Table | None, scans: Sequence[Pending]) -> tuple[list[Enrolment | InputError], np.ndarray]:
    """Each scan's outcome, and which of the table's rows and then of the scans are to be kept."""
    saved = len(table) if table else 0
    parts: list[Table | Columns] = [*([table] if table else []), *(scan.row for scan in scans)]
    columns = {key: np.concatenate([part[key] for part in parts]) for key in _IDENTITY}
    kept = np.arange(saved + len(scans)) < saved
    outcomes: list[Enrolment | InputError] = []
    for place, scan in enumerate(scans, saved):
        try:
            if is_enrolled(scan, columns, kept):
                outcomes.append(Enrolment(scan.name, scan.source, "unchanged"))
                continue
        except InputError as error:
            outcomes.append(error)
            continue
        earlier = columns["shape_digest"] == scan.row["shape_digest"]
        if scan.replaces and scan.row["path_digest"][0]:
            earlier |= columns["path_digest"] == scan.row["path_digest"]
        replaced = np.flatnonzero(earlier & kept)
        replaced = replaced[columns["name"][replaced] == scan.row["name"]]
        kept[replaced], kept[place] = False, True
        outcomes.append(Enrolment(scan.name, scan.source, "updated" if len(replaced) else "added"))
    return outcomes, kept

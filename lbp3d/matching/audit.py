"""Finding the doubtful scans of a gallery."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from lbp3d._support.parallel import ordered_map
from lbp3d.matching.comparison import Comparison, compare_with_people, most_alike
from lbp3d.matching.guard import NEAREST_SCANS, OWN_SCANS
from lbp3d.matching.snapshot import Snapshot
from lbp3d.scoring.conditions import flaw_of
from lbp3d.scoring.features import depth_only, enrolled_as, take

_BLOCK = 64


class Finding(NamedTuple):
    """A doubtful scan.

    Attributes:
        problem: "duplicate" if its person seems to be enrolled under the name `other` too; "mislabelled" if
            it does not show the person of their other scans, but perhaps `other`; "poor" if it has a flaw.
        detail: the finding in words.
    """

    problem: Literal["duplicate", "mislabelled", "poor"]
    name: str
    scan_id: int
    other: str | None
    detail: str


def audit(snapshot: Snapshot, jobs: int | None = None) -> list[Finding]:
    """Check each scan as if it were being enrolled among all the others."""
    enrolled = snapshot.matcher.enrolled
    features, names = depth_only(enrolled.features), [enrolled.names[label] for label in enrolled.labels]
    rows_of = defaultdict(list)
    for row, name in enumerate(names):
        rows_of[name].append(row)

    def compare(row: int, nearest: np.ndarray) -> Comparison:
        own = rows_of[names[row]][-OWN_SCANS:]
        if not (rows := sorted({*nearest, *own} - {row})):
            return Comparison()
        people = enrolled_as([names[other] for other in rows], take(features, rows))
        return compare_with_people(
            snapshot.matcher.scoring, names[row], take(features, [row]), people, len(names) - 1
        )

    def findings_from(start: int) -> list[Finding]:
        block = take(features, slice(start, start + _BLOCK))
        findings: list[Finding] = []
        for row, nearest in enumerate(most_alike(block, [features], NEAREST_SCANS + 1), start):
            name, flaw = names[row], flaw_of(block, row - start)
            findings += _findings(
                name, int(snapshot.scan_ids[row]), compare(row, nearest), flaw, len(rows_of[name])
            )
        return findings

    blocks = ordered_map(findings_from, range(0, len(names), _BLOCK), jobs=jobs)
    return list(_each_pair_once([finding for block in blocks for finding in block]))


def _findings(
    name: str, scan_id: int, found: Comparison, flaw: str | None, own_scans: int
) -> Iterator[Finding]:
    other = found.lookalike
    if found.is_unlike_own and (other or not flaw):
        like = f", and like {other!r}" if other else ""
        yield Finding("mislabelled", name, scan_id, other, f"unlike this person's other scans{like}")
    elif other:
        yield Finding("duplicate", name, scan_id, other, f"seems to be the same person as {other!r}")
    if flaw:
        yield Finding(
            "poor", name, scan_id, None, f"{flaw}{', and their only scan' if own_scans == 1 else ''}"
        )


def _each_pair_once(findings: list[Finding]) -> Iterator[Finding]:
    """Two names are no duplicates if a mislabelled scan is what they have in common."""
    told = {frozenset((found.name, found.other)) for found in findings if found.problem == "mislabelled"}
    for finding in findings:
        if finding.problem == "duplicate":
            if (pair := frozenset((finding.name, finding.other))) in told:
                continue
            told.add(pair)
        yield finding

"""Refusing scans that would spoil a gallery."""

from collections.abc import Sequence

import numpy as np

from lbp3d.errors import InputError
from lbp3d.matching import saved_features as saved
from lbp3d.matching.comparison import compare_with_people, most_alike
from lbp3d.matching.describer import Describer
from lbp3d.matching.snapshot import Snapshots
from lbp3d.matching.tables import Tables
from lbp3d.scoring.conditions import COVERED, TURNED_AWAY, UNUSUAL, flaw_of
from lbp3d.scoring.features import Features, concatenate, depth_only, enrolled_as

# A new scan is scored in full against the scans nearest to it, the person's latest ones, and its own batch.
NEAREST_SCANS, OWN_SCANS = 64, 16
# A snapshot stays in use until this many scans have been added to it.
_SCANS_BESIDE_A_SNAPSHOT = 2048

# The flaws that make a scan unfit to be a person's only one.
_UNFIT: dict[str | None, str] = {
    COVERED: "the face is partly covered; enrol a scan of the bare face first",
    TURNED_AWAY: "the face is turned far away; enrol a scan from the front first",
    UNUSUAL: "it has a size or shape that no head has; check --camera and --depth-scale",
}


class RefusedScanError(InputError):
    """A usable scan that a gallery refuses, unless it is forced."""


def refusal(source: str, cause_and_remedy: str) -> RefusedScanError:
    return RefusedScanError(f"{source}: {cause_and_remedy}, or pass --force")


class Guard:
    """Checks a batch of scans, while it is added, against a gallery whose features are up to date."""

    def __init__(
        self, tables: Tables, describer: Describer, snapshots: Snapshots, batch: Sequence[Features]
    ) -> None:
        self._tables, self._scoring = tables, describer.model.scoring
        # The checks ignore colour, which only some scans have, and which changes with the light.
        self._batch = [depth_only(scan) for scan in batch]
        self._scan_count = tables.value("SELECT count(*) FROM scans")
        self._newest = tables.value("SELECT max(id) FROM scans") or 0
        ids, embeddings = _embeddings(tables, describer, snapshots)
        self._nearest = ids[most_alike(concatenate(self._batch), embeddings, NEAREST_SCANS)]

    def check(self, place: int, source: str, name: str, person: int | None, *, is_only_scan: bool) -> None:
        """Raise `RefusedScanError` if the scan at this place in the batch should not be `name`'s."""
        scan, tables = self._batch[place], self._tables
        if (flaw := flaw_of(scan)) in _UNFIT and (is_only_scan or flaw == UNUSUAL):
            raise refusal(source, _UNFIT[flaw])
        own = [] if person is None else tables.scan_ids(person)[-OWN_SCANS:]
        added = tables.column("SELECT id FROM scans WHERE id > ?", self._newest)
        if not (rivals := tables.scans({*self._nearest[place], *own, *added})):
            return
        ids = [rival.id for rival in rivals]
        narrow, wide = (saved.read_table(tables, table, ids) for table in saved.TABLES_OF["model"])
        people = enrolled_as([rival.name for rival in rivals], narrow | wide)
        found = compare_with_people(self._scoring, name, scan, people, self._scan_count + len(added))
        if found.is_lookalikes:
            raise refusal(
                source, f"shows {found.lookalike!r}, who is enrolled, and not {name!r}; use that name"
            )
        if found.is_unlike_own:
            raise refusal(source, f"is not the person who is enrolled as {name!r}; check the name")


def _embeddings(
    tables: Tables, describer: Describer, snapshots: Snapshots
) -> tuple[np.ndarray, list[Features]]:
    """The ids and embeddings of every scan, and perhaps of some that are gone. Most come from memory."""
    snapshot = snapshots.latest
    if snapshot and (
        snapshot.fingerprints != describer.fingerprints
        or tables.digest(int(snapshot.scan_ids[-1])) != snapshot.newest_digest
    ):
        snapshot = None
    newer = tables.column(
        "SELECT id FROM scans WHERE id > ? LIMIT ?",
        int(snapshot.scan_ids[-1]) if snapshot else 0,
        _SCANS_BESIDE_A_SNAPSHOT,
    )
    if len(newer) == _SCANS_BESIDE_A_SNAPSHOT:
        snapshot, newer = snapshots.as_of(tables, describer), []
    ids = np.concatenate([snapshot.scan_ids if snapshot else [], newer]).astype(int)
    parts = [snapshot.matcher.enrolled.features] if snapshot else []
    if newer:
        parts.append(saved.read_table(tables, saved.EMBEDDINGS, newer))
    return ids, parts

"""A gallery's people and features in memory, ready to be searched."""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import Lock

import numpy as np

from lbp3d.errors import InputError
from lbp3d.matching import saved_features as saved
from lbp3d.matching.database import Database
from lbp3d.matching.describer import Describer
from lbp3d.matching.on_demand import features_on_demand
from lbp3d.matching.tables import Tables
from lbp3d.scoring.features import Features, concatenate, enrolled_as
from lbp3d.scoring.matcher import Matcher

# With more scans than this, the wide features stay in the file until a search asks for some.
_SCANS_HELD_WHOLE = 4096


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Row i of the matcher is the scan `scan_ids[i]`. The newest scan has `newest_digest`."""

    revision: bytes
    fingerprints: dict[str, str]
    matcher: Matcher
    scan_ids: np.ndarray
    newest_digest: str | None


class Snapshots:
    """Loads a gallery again only when it has changed."""

    def __init__(self, database: Database) -> None:
        self.latest: Snapshot | None = None
        self._database = database
        self._loading = Lock()
        self._stamped: tuple[object, Snapshot] | None = None
        # Where the file's features are stale: each scan's, by group, fingerprint and the scan's digests.
        self._described: dict[tuple, Features] = {}

    def now(self, describer: Describer) -> Snapshot:
        """A tracker asks for every frame, so the file is not opened while it plainly has not changed."""
        stamp, known = self._database.stamp(), self._stamped
        if known and stamp and known[0] == stamp and known[1].fingerprints == describer.fingerprints:
            return known[1]
        with self._database.reading(must_exist=True) as tables:
            snapshot = self.as_of(tables, describer)
        self._stamped = stamp, snapshot
        return snapshot

    def as_of(self, tables: Tables, describer: Describer) -> Snapshot:
        state = tables.revision(), describer.fingerprints
        with self._loading:
            if self.latest is None or (self.latest.revision, self.latest.fingerprints) != state:
                self.latest = self._load(tables, describer)
            return self.latest

    def _load(self, tables: Tables, describer: Describer) -> Snapshot:
        describer.require_faces()
        owners = tables.execute(
            "SELECT scans.id, name FROM scans JOIN people ON people.id = person"
        ).fetchall()
        if not owners:
            raise InputError(f"{tables.path}: nobody is enrolled; add people with `lbp3d enroll`")
        ids, names = zip(*sorted(owners), strict=True)
        stale, types = saved.stale_groups(tables, describer), saved.feature_types(tables)
        features = self._described_again(tables, describer, stale, ids)
        for group in saved.wanted_groups(tables, describer).keys() - stale:
            for table in saved.TABLES_OF[group]:
                if table in saved.WIDE_TABLES and len(ids) > _SCANS_HELD_WHOLE:
                    features |= features_on_demand(self._database, table, types[table], np.array(ids))
                else:
                    features |= saved.read_table(tables, table, ids)
        matcher = Matcher(describer.model.scoring, enrolled_as(names, dict(sorted(features.items()))))
        return Snapshot(
            tables.revision(), describer.fingerprints, matcher, np.array(ids), tables.digest(ids[-1])
        )

    def _described_again(
        self, tables: Tables, describer: Describer, stale: set[str], ids: Sequence[int]
    ) -> Features:
        known, self._described = self._described, {}
        features: Features = {}
        for group in stale:
            made_by = group, describer.fingerprints[group]
            keys = {scan: (*made_by, tables.digest(scan), tables.color_digest(scan)) for scan in ids}
            new = [scan for scan in ids if keys[scan] not in known]
            for scan, described in zip(new, saved.describe_again(tables, describer, group, new), strict=True):
                known[keys[scan]] = described
            self._described |= {key: known[key] for key in keys.values()}
            features |= concatenate([known[key] for key in keys.values()])
        return features

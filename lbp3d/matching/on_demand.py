"""The wide features of a large gallery, which stay in its file until a search asks for some rows."""

from functools import cached_property
from threading import Lock
from typing import Any

import numpy as np

from lbp3d.errors import InputError
from lbp3d.matching.database import Database
from lbp3d.matching.saved_features import FeatureType, feature_types, read_records
from lbp3d.matching.tables import AMONG, id_list

# Every search reads the same sample of the gallery, and a live one the same few people for many frames.
_RECORDS_REMEMBERED = 2048


def features_on_demand(database: Database, table: str, kind: FeatureType, ids: np.ndarray) -> dict[str, Any]:
    """For each feature of a table, what stands for its array, in which row i is the scan `ids[i]`."""
    records = _Records(database, table, kind)
    return {name: _Rows(records, name, ids) for name in kind.dtype.names or ()}


class _Records:
    def __init__(self, database: Database, table: str, kind: FeatureType) -> None:
        self.kind = kind
        self._database, self._table = database, table
        self._remembered: dict[int, np.ndarray] = {}
        self._lock = Lock()

    def of(self, ids: list[int]) -> list[np.ndarray]:
        with self._lock:
            if len(self._remembered) > _RECORDS_REMEMBERED:
                self._remembered.clear()
            if new := [scan for scan in ids if scan not in self._remembered]:
                self._remembered.update(zip(new, self._read(new), strict=True))
            return [self._remembered[scan] for scan in ids]

    def _read(self, ids: list[int]) -> np.ndarray:
        with self._database.reading() as tables:
            oldest = tables.value("SELECT min(id) FROM scans")
            if oldest is None or feature_types(tables).get(self._table) != self.kind:
                raise InputError(f"{tables.path}: was emptied or updated during a search; try again")
            # For the rest of this one search, the oldest scan stands in for any that has just been removed.
            present = set(tables.column(f"SELECT id FROM scans WHERE id {AMONG}", id_list(ids)))
            ids = [scan if scan in present else oldest for scan in ids]
            return read_records(tables, self._table, self.kind.dtype, ids)


class _Rows:
    def __init__(self, records: _Records, name: str, ids: np.ndarray) -> None:
        self._records, self._name, self._ids = records, name, ids
        self.shape, self.dtype = (len(ids), *records.kind.dtype[name].shape), records.kind.dtype[name].base

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, rows: Any) -> np.ndarray:
        ids = self._ids[rows]
        values = [record[self._name] for record in self._records.of(ids.ravel().tolist())]
        return np.array(values, self.dtype).reshape(*ids.shape, self.shape[1])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._whole, dtype) if copy else np.asarray(self._whole, dtype)

    @cached_property
    def _whole(self) -> np.ndarray:
        return self[:]

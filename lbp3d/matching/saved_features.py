"""The features that a gallery keeps for each scan, and making them again from its saved faces."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from lbp3d._support.hdf5 import damaged
from lbp3d._support.parallel import ordered_map
from lbp3d.face.surface import Face
from lbp3d.matching.describer import Describer
from lbp3d.matching.schema import FEATURE_TABLES
from lbp3d.matching.tables import AMONG, Tables, id_list
from lbp3d.scoring.features import COLOR, GEOMETRY, Features, take

EMBEDDINGS, GEOMETRY_FEATURES, COLOR_NOTES, COLOR_FEATURES = FEATURE_TABLES
# The tables that each of `Describer.fingerprints` covers: the narrow one, then the wide one.
TABLES_OF = {"model": (EMBEDDINGS, GEOMETRY_FEATURES), "color": (COLOR_NOTES, COLOR_FEATURES)}
WIDE_TABLES = (GEOMETRY_FEATURES, COLOR_FEATURES)

_BLOCK = 32
# A search reads the networks' embeddings whole, and the notes that have at most so many numbers.
_WIDEST_NOTE = 256


class FeatureType(NamedTuple):
    """What made the features of one table, and the fields of its records."""

    fingerprint: str
    dtype: np.dtype


def feature_types(tables: Tables) -> dict[str, FeatureType]:
    """Of each table that is complete: it has a record for every scan, or for every scan with colour."""
    found = tables.execute("SELECT feature_table, fingerprint, dtype FROM feature_types").fetchall()
    try:
        return {table: FeatureType(fingerprint, _parsed_dtype(dtype)) for table, fingerprint, dtype in found}
    except (TypeError, ValueError):
        raise damaged(tables.path, "gallery", "the types of its features are unreadable") from None


def _parsed_dtype(text: str) -> np.dtype:
    dtype = np.dtype([(name, kind, (width,)) for name, kind, width in json.loads(text)])
    if any(dtype[name].base.kind not in "fiub" for name in dtype.names or ()):
        raise ValueError("features are numbers")
    return dtype


def wanted_groups(tables: Tables, describer: Describer) -> dict[str, str]:
    """The describer's fingerprints, for the groups of features ("model", "color") that any scan can have."""
    has = {"model": tables.value("SELECT 1 FROM scans"), "color": tables.value("SELECT 1 FROM colors")}
    return {group: fingerprint for group, fingerprint in describer.fingerprints.items() if has[group]}


def saved_fingerprints(tables: Tables) -> dict[str, str]:
    types = feature_types(tables)
    return {
        group: types[narrow].fingerprint
        for group, (narrow, wide) in TABLES_OF.items()
        if {narrow, wide} <= types.keys()
    }


def stale_groups(tables: Tables, describer: Describer) -> set[str]:
    """The groups of features that are missing, or that another model or release made."""
    return {
        group for group, _ in wanted_groups(tables, describer).items() - saved_fingerprints(tables).items()
    }


def read_records(tables: Tables, table: str, dtype: np.dtype, ids: Sequence[int]) -> np.ndarray:
    """One table's record for each of these scans. A scan without colour has zeros for it."""
    found = dict(tables.execute(f"SELECT scan, record FROM {table} WHERE scan {AMONG}", (id_list(ids),)))
    missing = bytes(dtype.itemsize) if table in TABLES_OF["color"] else b""
    return tables.records([found.get(scan, missing) for scan in ids], dtype)


def read_table(tables: Tables, table: str, ids: Sequence[int]) -> Features:
    records = read_records(tables, table, feature_types(tables)[table].dtype, ids)
    return {name: records[name].copy() for name in records.dtype.names or ()}


def write_features(tables: Tables, scan: int, features: Features, fingerprints: dict[str, str]) -> None:
    """Save one scan's features. The gallery's other features must have the same fingerprints."""
    for group, fingerprint in fingerprints.items():
        for table in TABLES_OF[group]:
            rows = {
                name: values[0]
                for name, values in sorted(features.items())
                if _table_of(name, values) == table
            }
            if not rows:
                continue
            fields = [(name, row.dtype.newbyteorder("<").str, len(row)) for name, row in rows.items()]
            record = b"".join(rows[name].astype(kind).tobytes() for name, kind, _ in fields)
            tables.change(
                "REPLACE INTO feature_types VALUES (?, ?, ?)", table, fingerprint, json.dumps(fields)
            )
            tables.change(f"REPLACE INTO {table} VALUES (?, ?)", scan, record)


def _table_of(name: str, values: np.ndarray) -> str:
    is_wide = name in (GEOMETRY, COLOR) or ("." in name and values.shape[1] > _WIDEST_NOTE)
    return TABLES_OF["color" if name.partition(".")[0] == COLOR else "model"][is_wide]


def discard_features(tables: Tables, group: str) -> None:
    for table in TABLES_OF[group]:
        tables.change(f"DELETE FROM {table}")
        tables.change("DELETE FROM feature_types WHERE feature_table = ?", table)


def describe_again(
    tables: Tables, describer: Describer, group: str, ids: Sequence[int]
) -> Iterator[Features]:
    """One group of features for each of these scans in turn, from their saved faces."""

    def blocks() -> Iterator[list[Face]]:
        for start in range(0, len(ids), _BLOCK):
            yield [tables.face(scan) for scan in ids[start : start + _BLOCK]]

    describe = describer.describe_color if group == "color" else partial(describer.describe, color=False)
    for block in ordered_map(describe, blocks()):
        yield from (take(block, [row]) for row in range(len(next(iter(block.values())))))


def refresh_features(tables: Tables, describer: Describer) -> bool:
    """Replace the stale features. Returns whether there were any."""
    stale = stale_groups(tables, describer)
    for group in stale:
        discard_features(tables, group)
        ids = (
            tables.column("SELECT scan FROM colors ORDER BY scan") if group == "color" else tables.scan_ids()
        )
        fingerprints = {group: describer.fingerprints[group]}
        for scan, features in zip(ids, describe_again(tables, describer, group, ids), strict=True):
            write_features(tables, scan, features, fingerprints)
    return bool(stale)

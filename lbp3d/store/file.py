"""Writing the HDF5 file of a store in one pass, a few scans at a time."""

import json
import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lbp3d._support import hdf5
from lbp3d._support.parallel import ordered_map
from lbp3d.descriptors.codes import descriptor_codes
from lbp3d.recipe import Recipe
from lbp3d.store.reader import DESCRIPTORS, row_types

Arrays = dict[str, np.ndarray]
VIEW_TABLES = {"rotations": (np.dtype("<f4"), (3,)), "expressions": (np.dtype("<i4"), ())}

_PIXELS_PER_BATCH = 1 << 18
_BYTES_WORTH_A_MESSAGE = 10**9


@dataclass(frozen=True, slots=True)
class SavedScan:
    """A scan in the old store, where `place` is its index, or in the journal, where it is an offset."""

    name: str
    digest: str
    views: int
    arrays: tuple[str, ...]
    in_journal: bool
    place: int


class ArrayTypes:
    """The dtypes and shapes of a recipe's datasets."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self._rows = recipe, row_types(recipe) | VIEW_TABLES

    def dtype(self, key: str) -> np.dtype:
        return self._rows[key][0]

    def shape(self, key: str, views: int, scans: int = 1) -> tuple[int, ...]:
        return (scans if key == "faces" else views, *self._rows[key][1])

    def blank(self, key: str, views: int) -> np.ndarray:
        return np.full(self.shape(key, views), math.nan if key == "depth" else 0, self.dtype(key))


def write_store(
    file: hdf5.NewFile,
    types: ArrayTypes,
    settings: dict[str, Any],
    saved: dict[str, SavedScan],
    read: Callable[[Sequence[SavedScan]], list[Arrays]],
    *,
    jobs: int | None,
    notify: Callable[[str], object],
) -> None:
    """Fill `file` with the scans of `saved`, by their sources, whose arrays `read` gives."""
    sources = sorted(saved, key=lambda source: (saved[source].name, source))
    scans = [saved[source] for source in sources]
    views = [scan.views for scan in scans]
    shapes = {key: types.shape(key, sum(views), len(scans)) for key in _keys(scans)}
    size = sum(types.dtype(key).itemsize * math.prod(shape) for key, shape in shapes.items())
    if size > _BYTES_WORTH_A_MESSAGE:
        notify(f"Writing the store: {size / 1e9:.1f} GB")
    step = max(1, _PIXELS_PER_BATCH // (types.recipe.size**2 * max(views)))
    batches = (scans[start : start + step] for start in range(0, len(scans), step))

    hdf5.set_texts(
        file, recipe=types.recipe.to_json(), settings=json.dumps(settings), arrays=" ".join(shapes)
    )
    for key, table in _tables(sources, scans).items():
        file.create_dataset(key, data=table).attrs["crc32"] = zlib.crc32(table.tobytes())
    datasets = {key: file.create_dataset(key, shape, types.dtype(key)) for key, shape in shapes.items()}
    written, checksums = dict.fromkeys(shapes, 0), dict.fromkeys(shapes, 0)
    for batch in ordered_map(partial(_gather, types, list(shapes), read), batches, jobs=jobs):
        for key, rows in batch.items():
            datasets[key][written[key] : written[key] + len(rows)] = rows
            written[key] += len(rows)
            checksums[key] = zlib.crc32(rows.reshape(-1).view(np.uint8).data, checksums[key])
        file.check()
    for key, dataset in datasets.items():
        dataset.attrs["crc32"] = checksums[key]


def _keys(scans: Sequence[SavedScan]) -> list[str]:
    """The datasets to write. Images that some scans lack are left blank, but faces need every scan."""
    keys = {key for scan in scans for key in scan.arrays}
    if not all("faces" in scan.arrays for scan in scans):
        keys.discard("faces")
    return sorted(keys.union(DESCRIPTORS if "depth" in keys else ()))


def _tables(sources: Sequence[str], scans: Sequence[SavedScan]) -> Arrays:
    labels = {name: label for label, name in enumerate(dict.fromkeys(scan.name for scan in scans))}
    views = [scan.views for scan in scans]
    return {
        "names": hdf5.text_array(labels),
        "sources": hdf5.text_array(sources),
        "digests": hdf5.text_array(scan.digest for scan in scans),
        "labels": np.repeat(np.array([labels[scan.name] for scan in scans], "<i4"), views),
        "scans": np.repeat(np.arange(len(scans), dtype="<i4"), views),
    }


def _gather(types: ArrayTypes, keys: Sequence[str], read: Callable, scans: Sequence[SavedScan]) -> Arrays:
    parts = list(zip(scans, read(scans), strict=True))
    batch = {
        key: np.concatenate(
            [part[key] if key in part else types.blank(key, scan.views) for scan, part in parts]
        )
        for key in keys
        if key not in DESCRIPTORS
    }
    # Coding an image is about as quick as copying its codes, and keeps them out of the journal.
    if "depth" in batch:
        batch |= {key: descriptor_codes(key, batch["depth"], types.recipe) for key in DESCRIPTORS}
    return batch

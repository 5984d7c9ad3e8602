"""Stores: the images of a dataset in one HDF5 file, which training reads at random."""

import json
import mmap
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import ArrayLike

from lbp3d._support import hdf5
from lbp3d._support.files import PathLike
from lbp3d.errors import InputError
from lbp3d.face.surface import FACE_RECORD, Face, FaceImage
from lbp3d.recipe import Recipe

KIND, VERSION = "store", 1
DESCRIPTORS = ("3dlbp", "sigmoid")
_DEPTH = {"depth", "measured", *DESCRIPTORS}
_BLOCK_BYTES = 8 << 20


def journal_path(path: PathLike) -> Path:
    """Where the scans of an unfinished run wait."""
    target = Path(path).resolve()
    return target.with_name(f"{target.name}.journal")


def row_types(recipe: Recipe) -> dict[str, tuple[np.dtype, tuple[int, ...]]]:
    """The dtype and the shape of one row, for each large dataset that a store may hold."""
    image = (recipe.size, recipe.size)
    rows: dict[str, tuple[np.dtype, tuple[int, ...]]] = {
        "depth": (np.dtype("<f4"), image),
        "measured": (np.dtype(bool), image),
        "color": (np.dtype("u1"), (*image, 3)),
        "faces": (np.dtype(FACE_RECORD), ()),
    }
    for name, neighbourhood in zip(DESCRIPTORS, (recipe.lbp, recipe.sigmoid), strict=True):
        rows[name] = (np.min_scalar_type(2 ** min(neighbourhood.points, 32) - 1), (*image, 4))
    return rows


class Store:
    """A store, open for reading. It stays as it was when opened, and any number of threads may read it.

    A scan has one or more views, which lie together; the first is the frontal one.

    Attributes:
        recipe: how the images were made.
        settings: the other options that it was made with.
        names: the people, sorted.
        labels: for each view, its person, as an index into `names`.
        scans: for each view, its scan, as an index into `sources`.
        rotations: for each view, its yaw, pitch and roll in degrees.
        expressions: for each view, 0 as scanned, or the number of its simulated expression.
        sources, digests: for each scan, where it came from and a digest of what was read.
        first_views: for each scan, the index of its first view.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        if not self.path.exists() and journal_path(path).exists():
            raise InputError(f"{path}: is not finished; rerun the command that makes it, which resumes")
        with hdf5.open_checked(path, KIND, VERSION) as file:
            self.recipe = Recipe.from_json(hdf5.get_text(file, "recipe"))
            self.settings: dict[str, Any] = dict(json.loads(hdf5.get_text(file, "settings")))
            self.names, self.sources, self.digests = (
                hdf5.read_texts(self._table(file, name)) for name in ("names", "sources", "digests")
            )
            self.labels, self.scans, self.rotations, self.expressions = (
                self._table(file, name) for name in ("labels", "scans", "rotations", "expressions")
            )
            self.first_views = np.flatnonzero(np.diff(self.scans, prepend=-1))
            self._check_tables()
            # Mapped through the open file: by now the path may lead to a newer file.
            self._bytes: mmap.mmap | None = mmap.mmap(file.stream.fileno(), 0, access=mmap.ACCESS_READ)
            self._arrays = {
                name: self._map(name, file[name], *row)
                for name, row in row_types(self.recipe).items()
                if name in hdf5.get_text(file, "arrays").split()
            }
            if self._arrays.keys() - {"faces"} not in (_DEPTH, _DEPTH | {"color"}, {"color"}):
                raise hdf5.damaged(path, KIND, "it lacks some of its images")
            self._checksums = {name: int(file[name].attrs["crc32"]) for name in self._arrays}

    def _table(self, file: h5py.File, name: str) -> np.ndarray:
        table = file[name][()]
        if zlib.crc32(table) != file[name].attrs["crc32"]:
            raise hdf5.damaged(self.path, KIND, f"{name} fails its checksum")
        return table

    def _check_tables(self) -> None:
        views = len(self.labels)
        if not (
            views
            and self.labels.shape == self.scans.shape == self.expressions.shape == (views,)
            and self.labels.dtype == self.scans.dtype == np.int32
            and self.rotations.shape == (views, 3)
            and 0 <= self.labels.min() <= self.labels.max() < len(self.names)
            and len(self.digests) == len(self.sources)
            and np.array_equal(self.scans[self.first_views], np.arange(len(self.sources)))
        ):
            raise hdf5.damaged(self.path, KIND, "its tables disagree")

    def _map(self, name: str, dataset: h5py.Dataset, dtype: np.dtype, row: tuple[int, ...]) -> np.ndarray:
        shape = (len(self.sources) if name == "faces" else len(self), *row)
        offset = dataset.id.get_offset()
        if offset is None or dataset.shape != shape or dataset.dtype != dtype:
            raise hdf5.damaged(self.path, KIND, f"{name} is not laid out as lbp3d writes it")
        return np.ndarray(shape, dtype, self._bytes, offset)

    def __len__(self) -> int:
        """The number of views."""
        return len(self.labels)

    def __reduce__(self) -> tuple:
        return Store, (self.path,)

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the file now, and not when the store is garbage-collected."""
        self._arrays, self._bytes = {}, None

    @property
    def arrays(self) -> tuple[str, ...]:
        """Which of depth, measured, color, faces, 3dlbp and sigmoid the store holds."""
        return tuple(self._checksums)

    @property
    def has_color(self) -> bool:
        return "color" in self.arrays

    @property
    def has_depth(self) -> bool:
        return "depth" in self.arrays

    @property
    def has_faces(self) -> bool:
        return "faces" in self.arrays

    @property
    def scan_labels(self) -> np.ndarray:
        """For each scan, its person."""
        return self.labels[self.first_views]

    def array(self, name: str) -> np.ndarray:
        """One of `arrays`, read-only and mapped: only what is indexed is read."""
        if self._bytes is None:
            raise InputError(f"{self.path}: the store is closed; open it again")
        if name not in self.arrays:
            raise InputError(f"{self.path}: holds no {name}, only {', '.join(self.arrays)}; extract it again")
        return self._arrays[name]

    def images(self, indices: ArrayLike | slice, *, color: bool = True) -> FaceImage:
        """Copies of the given views, in any order, as stacks. `color=False` skips reading colour."""
        rows = np.arange(*indices.indices(len(self))) if isinstance(indices, slice) else np.asarray(indices)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp, copy=False)
        colors = self.array("color")[rows] if color and self.has_color else None
        if self.has_depth:
            return FaceImage(self.array("depth")[rows], self.array("measured")[rows], colors)
        shape = (*rows.shape, self.recipe.size, self.recipe.size)
        return FaceImage(np.full(shape, np.nan, np.float32), np.zeros(shape, bool), colors)

    def faces(self, scans: Iterable[int] | None = None) -> Iterator[Face]:
        """The normalised face of the given scans, or of each. Colour is not kept in it."""
        records = self.array("faces")
        return (
            Face.from_record(records[scan].copy())
            for scan in (range(len(records)) if scans is None else scans)
        )

    def verify(self) -> None:
        """Read the whole store, and raise InputError if any of it has changed since it was written."""
        for name in self.arrays:
            checksum, data = 0, self.array(name).reshape(-1).view(np.uint8).data
            for start in range(0, len(data), _BLOCK_BYTES):
                checksum = zlib.crc32(data[start : start + _BLOCK_BYTES], checksum)
                self.release()
            if checksum != self._checksums[name]:
                raise hdf5.damaged(self.path, KIND, f"{name} fails its checksum")

    def release(self) -> None:
        """Free the memory of the pages read so far, so that one pass over a store needs little."""
        if self._bytes is not None and hasattr(mmap, "MADV_DONTNEED"):
            self._bytes.madvise(mmap.MADV_DONTNEED)

"""A gallery's file: an HDF5 table that grows without being rewritten.

Each column under `scans/` is one contiguous dataset with spare rows, and `count` says how many are in use.
Appending fills spare rows, syncs them, and only then raises `count`. It writes at the datasets' offsets, so
HDF5's own structures, which would not survive a kill, never change, and neither do rows that a reader can
see. Any other change writes a new file. `checksums/` holds each column's running CRC-32, row by row.
"""

import mmap
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from pathlib import Path
from zlib import crc32

import h5py
import numpy as np

from lbp3d._support import hdf5

KIND, VERSION = "gallery", 1
Columns = dict[str, np.ndarray]

_BLOCK_ROWS = 256
# Larger columns are checked only when they are read through, so that opening a large gallery stays quick.
_CHECKED_ON_USE_BYTES = 32 << 20


class Table:
    """The rows that a file held when it was opened, mapped into memory and read on demand."""

    def __init__(self, path: Path) -> None:
        self.path = path
        while not self._open():
            pass
        self._checked: set[str] = set()

    def _open(self) -> bool:
        """False if the file changed meanwhile."""
        with hdf5.open_checked(self.path, KIND, VERSION) as file, self.path.open("rb") as raw:
            self._identity = _identity(raw.fileno())
            if _identity(file.id.get_vfd_handle()) != self._identity:
                return False
            self.attributes = {key: hdf5.get_text(file["scans"], key) for key in file["scans"].attrs}
            self.names = list(file["scans"])
            paths = ["count", *(f"{group}/{name}" for group in ("scans", "checksums") for name in self.names)]
            datasets = {path: file[path] for path in paths}
            self._offsets = {path: dataset.id.get_offset() for path, dataset in datasets.items()}
            contents = mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ)
            self._arrays = {path: _mapped(dataset, contents) for path, dataset in datasets.items()}
            self._count = int(self._arrays["count"])
            self._capacity = min((len(self._arrays[path]) for path in paths[1:]), default=0)
            if not 0 <= self._count <= self._capacity:
                raise hdf5.damaged(self.path, KIND, "it counts more scans than it holds")
        return True

    def __len__(self) -> int:
        return self._count

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self:
            raise hdf5.damaged(self.path, KIND, f"it has no column {name!r}")
        rows = self._rows(name)
        if name not in self._checked and rows.nbytes <= _CHECKED_ON_USE_BYTES:
            self._check(name, 0, len(self))
            self._checked.add(name)
        return rows

    def is_current(self) -> bool:
        return _identity(self.path) == self._identity and int(self._arrays["count"]) == self._count

    def blocks(self, kept: np.ndarray | None = None) -> Iterator[Columns]:
        """Every row, or the `kept` ones, a few at a time."""
        for start in range(0, len(self), _BLOCK_ROWS):
            stop = min(start + _BLOCK_ROWS, len(self))
            rows = slice(None) if kept is None else kept[start:stop]
            if _length(block := {name: self._check(name, start, stop)[rows] for name in self.names}):
                yield block

    def has_room_for(self, columns: Columns) -> bool:
        return len(self) + _length(columns) <= self._capacity and all(
            name in self and _row_type(rows) == _row_type(self._rows(name)) for name, rows in columns.items()
        )

    def append(self, columns: Columns) -> None:
        """Add rows that there is room for; missing columns are zero. The caller keeps other writers out."""
        added = _length(columns)
        try:
            with self.path.open("r+b") as file:

                def write(path: str, row: int, values: np.ndarray) -> None:
                    file.seek(self._offsets[path] + row * values[:1].nbytes)
                    file.write(values.astype(self._arrays[path].dtype).tobytes())

                def sync() -> None:
                    file.flush()
                    os.fsync(file.fileno())

                for name in self.names:
                    rows = columns[name] if name in columns else np.zeros(added, _row_type(self._rows(name)))
                    write(f"scans/{name}", len(self), rows)
                    write(f"checksums/{name}", len(self), _checksums(rows, self._checksum(name, len(self))))
                sync()
                write("count", 0, np.array([len(self) + added]))
                sync()
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(self.path)) from error

    def _rows(self, name: str) -> np.ndarray:
        return self._arrays[f"scans/{name}"][: len(self)]

    def _checksum(self, name: str, rows: int) -> int:
        return int(self._arrays[f"checksums/{name}"][rows - 1]) if rows else 0

    def _check(self, name: str, start: int, stop: int) -> np.ndarray:
        rows = self._rows(name)[start:stop]
        if crc32(rows.view(np.uint8).data, self._checksum(name, start)) != self._checksum(name, stop):
            raise hdf5.damaged(self.path, KIND, f"column {name!r} fails its checksum")
        return rows


def write_table(path: Path, blocks: Iterable[Columns], rows: int, attributes: Mapping[str, str]) -> None:
    """Replace the file with at most `rows` rows, and room to grow. What a block lacks is zero."""
    capacity = rows + max(8, rows // 4)
    with hdf5.create(path, KIND, VERSION, private=True) as file:
        scans, checksums = file.create_group("scans", track_order=True), file.create_group("checksums")
        hdf5.set_texts(scans, **attributes)
        count = 0

        def write(name: str, start: int, values: np.ndarray) -> None:
            scans[name][start : start + len(values)] = values
            before = int(checksums[name][start - 1]) if start else 0
            checksums[name][start : start + len(values)] = _checksums(values, before)

        def pad(name: str, start: int, stop: int) -> None:
            for first in range(start, stop, _BLOCK_ROWS):
                write(name, first, np.zeros(min(_BLOCK_ROWS, stop - first), _row_type(scans[name])))

        for block in filter(_length, blocks):
            for name, values in block.items():
                if name not in scans:
                    scans.create_dataset(name, (capacity, *values.shape[1:]), values.dtype)
                    checksums.create_dataset(name, (capacity,), "<u4")
                    pad(name, 0, count)
                write(name, count, values)
            for name in scans.keys() - block.keys():
                pad(name, count, count + _length(block))
            count += _length(block)
            file.check()
        file["count"] = np.array(count, "<i8")


def _identity(file: Path | int) -> tuple[int, ...] | None:
    """A backup that is copied over a file keeps its inode, so the size and time count too."""
    try:
        status = os.stat(file)  # noqa: PTH116, since it may be a descriptor
    except FileNotFoundError:
        return None
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def _mapped(dataset: h5py.Dataset, contents: mmap.mmap) -> np.ndarray:
    offset = dataset.id.get_offset()
    if offset is None or dataset.dtype.hasobject:
        raise ValueError(f"{dataset.name} is not a plain contiguous array")
    return np.ndarray(dataset.shape, dataset.dtype, contents, offset)


def _length(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def _row_type(rows: np.ndarray | h5py.Dataset) -> np.dtype:
    return np.dtype((rows.dtype, rows.shape[1:]))


def _checksums(rows: np.ndarray, before: int) -> np.ndarray:
    by_row = np.ascontiguousarray(rows).view(np.uint8).reshape(len(rows), -1)
    return np.array(
        list(accumulate(by_row, lambda crc, row: crc32(row.data, crc), initial=before))[1:], "<u4"
    )

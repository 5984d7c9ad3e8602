"""Opening and creating the HDF5 files of lbp3d: stores, galleries and models.

Each has the root attributes `format` ("lbp3d store", "lbp3d gallery" or "lbp3d model") and `version`.
"""

import io
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np

from lbp3d._support.files import PathLike, replacing
from lbp3d.errors import InputError

SIGNATURE = b"\x89HDF\r\n\x1a\n"
MAX_OBJECTS = 10_000
# Deflate reaches about 1,000 on constant data. Nothing that lbp3d saves comes near a tenth of that.
MAX_EXPANSION = 100
_ALWAYS_ALLOWED_BYTES = 64 << 20
# Any other filter would have HDF5 look for a plug-in, which is code.
_BUILT_IN_FILTERS = {h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_FLETCHER32}
_BUILT_IN_FILTERS |= {h5py.h5z.FILTER_LZF}
_READ_ERRORS = (OSError, LookupError, ValueError, TypeError, RuntimeError, OverflowError, AttributeError)


def damaged(path: PathLike, kind: str, cause: str) -> InputError:
    return InputError(f"{path}: damaged {kind} ({cause}); restore it from a copy, or make it again")


@contextmanager
def naming_damage(path: PathLike, kind: str) -> Iterator[None]:
    """Turn whatever reading a broken file raises into one line."""
    try:
        yield
    except InputError:
        raise
    except _READ_ERRORS as error:
        cause = "cut short" if "truncated file" in str(error) else "part of it is missing or unreadable"
        raise damaged(path, kind, cause) from error


def is_hdf5(path: PathLike) -> bool:
    with Path(path).open("rb") as file:
        return file.read(len(SIGNATURE)) == SIGNATURE


class SavedFile(h5py.File):
    """An HDF5 file that is read through `stream`.

    Given a path, HDF5 would take a lock, which some network disks lack, and would refuse a file that
    this process has open with other settings. Files are replaced and never changed, so no lock is needed.
    """

    def __init__(self, stream: BinaryIO) -> None:
        super().__init__(stream, "r")
        self.stream = stream


def kind_of(path: PathLike) -> str | None:
    """Which of "store", "gallery" and "model" a file is; None if it is not lbp3d's."""
    if not is_hdf5(path):
        return None
    with Path(path).open("rb") as stream, naming_damage(path, "HDF5 file"), SavedFile(stream) as file:
        return _kind(file)


def _kind(file: h5py.File) -> str | None:
    name = get_text(file, "format") if "format" in file.attrs else None
    return next((kind for kind in ("store", "gallery", "model") if name == f"lbp3d {kind}"), None)


@contextmanager
def open_checked(path: PathLike, kind: str, version: int) -> Iterator[SavedFile]:
    """Open a `kind` of file of at most `version` for reading, once it is known to be safe to read.

    A missing dataset or a failed read inside the block is reported as damage, so keep other work outside.
    """
    if not Path(path).is_file():
        cause = "is not a file" if Path(path).exists() else "no such file"
        raise InputError(f"{path}: {cause}; give the path of an lbp3d {kind}")
    foreign = InputError(f"{path}: not an lbp3d {kind}; check the path")
    if not is_hdf5(path):
        raise foreign
    with Path(path).open("rb") as stream, naming_damage(path, kind), SavedFile(stream) as file:
        found = _kind(file)
        if found is None:
            raise foreign
        if found != kind:
            raise InputError(f"{path}: is an lbp3d {found}, not a {kind}; check the path")
        saved = int(file.attrs["version"])
        if saved > version:
            raise InputError(
                f"{path}: {kind} of format {saved}, newer than this lbp3d reads ({version}); upgrade lbp3d"
            )
        if saved < 1:
            raise damaged(path, kind, f"format {saved}")
        if reason := _unsafe_content(file):
            raise InputError(f"{path}: refused, because {reason}; use a {kind} as lbp3d wrote it")
        yield file


def _unsafe_content(file: h5py.File) -> str | None:
    """Why reading the file could touch other files, run code or exhaust memory, if it could."""
    budget = _ALWAYS_ALLOWED_BYTES + MAX_EXPANSION * file.id.get_filesize()
    # Through h5py's low level, which is three times as quick: this is most of the time of opening a file.
    groups, objects = [h5py.h5o.open(file.id, b"/")], 0
    while groups:
        group = groups.pop()
        objects += len(group)  # This also ends the walk of a group that holds itself.
        if objects > MAX_OBJECTS:
            return f"it holds more than {MAX_OBJECTS:,} objects"
        # Asked for the names in order, as `for name in group` does, HDF5 crashes on a damaged index.
        links: list[bytes] = []
        group.links.iterate(links.append, order=h5py.h5.ITER_NATIVE)
        for link in links:
            name = link.decode()
            if b"/" in link or group.links.get_info(link).type != h5py.h5l.TYPE_HARD:
                return f"{name!r} is a link to somewhere else"
            member = h5py.h5o.open(group, link)
            if isinstance(member, h5py.h5g.GroupID):
                groups.append(member)
            elif isinstance(member, h5py.h5d.DatasetID):
                layout = member.get_create_plist()
                if layout.get_layout() == h5py.h5d.VIRTUAL or layout.get_external_count():
                    return f"{name!r} keeps its data in other files"
                if any(
                    layout.get_filter(i)[0] not in _BUILT_IN_FILTERS for i in range(layout.get_nfilters())
                ):
                    return f"{name!r} needs a plug-in"
                chunk = layout.get_chunk() if layout.get_layout() == h5py.h5d.CHUNKED else ()
                budget -= max(math.prod(member.shape or ()), math.prod(chunk)) * member.dtype.itemsize
                if budget < 0:
                    return f"{name!r} claims far more data than the file holds"
    return None


class _DeferredErrorFile(io.FileIO):
    """Hides a failed write from HDF5, which cannot close a file after one, and may crash at exit."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        rest = memoryview(data).cast("B")
        size = len(rest)
        try:
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error
        return size

    def truncate(self, size: int | None = None) -> int:
        try:
            super().truncate(size)
        except OSError as error:
            self.failure = self.failure or error
        return size or 0


class NewFile(h5py.File):
    """An HDF5 file being written by `create`."""

    def __init__(self, sink: _DeferredErrorFile, path: PathLike) -> None:
        # From format 1.8 on, HDF5 keeps checksums of its own structures. Aligned data can be mapped.
        super().__init__(sink, "w", libver=("v108", "v110"), alignment_interval=64)
        self._sink, self._path = sink, os.fspath(path)

    def check(self) -> None:
        """Raise the first failed write, if there was one. A long job calls this to stop early."""
        if failure := self._sink.failure:
            raise OSError(failure.errno, failure.strerror, self._path)


@contextmanager
def create(path: PathLike, kind: str, version: int, *, private: bool = False) -> Iterator[NewFile]:
    """Write a whole file, which takes the place of `path` once the block ends well.

    A full disk raises a plain OSError and leaves `path` as it was. `replacing` sets the permissions.
    """
    with replacing(path, private=private) as scratch, _DeferredErrorFile(scratch, "r+") as sink:
        with NewFile(sink, path) as file:
            set_texts(file, format=f"lbp3d {kind}")
            file.attrs["version"] = version
            try:
                yield file
            finally:
                file.check()
        file.check()


def set_texts(owner: h5py.HLObject, **texts: str) -> None:
    """Save attributes at a fixed width. A plain str has no checksum, and damage to it can hang HDF5."""
    owner.attrs.update({name: text_array([text]).reshape(()) for name, text in texts.items()})


def get_text(owner: h5py.HLObject, name: str) -> str:
    text = owner.attrs[name]
    return text.decode(errors="surrogateescape") if isinstance(text, bytes) else str(text)


def text_array(texts: Iterable[str]) -> np.ndarray:
    """Texts as fixed-width UTF-8, ready to be a dataset. File names that are not UTF-8 survive."""
    encoded = np.array([text.encode(errors="surrogateescape") for text in texts], dtype="S")
    return encoded.astype(h5py.string_dtype("utf-8", encoded.itemsize))


def read_texts(dataset: h5py.Dataset | np.ndarray) -> list[str]:
    return [text.decode(errors="surrogateescape") for text in dataset[()].tolist()]

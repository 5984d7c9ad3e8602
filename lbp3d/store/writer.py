"""Writing a store so that a kill or a full disk loses nothing.

HDF5 cannot append safely. So each new scan goes to a journal beside the store, and at the end the old store
and the journal are merged into a new file, which takes the store's place in one step.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lbp3d._support import hdf5
from lbp3d._support.files import PathLike
from lbp3d._support.locking import sole_writer
from lbp3d.errors import InputError
from lbp3d.face.surface import Face, FaceImage
from lbp3d.recipe import Recipe
from lbp3d.store.file import VIEW_TABLES, Arrays, ArrayTypes, SavedScan, write_store
from lbp3d.store.journal import Journal
from lbp3d.store.reader import DESCRIPTORS, KIND, VERSION, Store, journal_path


class StoreWriter:
    """Adds scans to a store, new or old, from any number of threads.

        with StoreWriter(path, recipe) as writer:
            if not writer.keep(source, name, digest):
                writer.add(source, name, face.render(recipe), face=face, digest=digest)

    The store appears when the block ends well. If it does not, the next writer finds the scans added so far.
    A scan is known by its source. Scans are saved in order of name and source, whatever order they came in.

    Args:
        settings: whatever else decides the contents, as plain JSON values. A rerun must give the same.
        overwrite: start afresh, and do not add to the store that is there.
        notify: called with a message before a wait, for another writer or for a long merge.
    """

    def __init__(
        self,
        path: PathLike,
        recipe: Recipe,
        *,
        settings: dict[str, Any] | None = None,
        overwrite: bool = False,
        jobs: int | None = None,
        notify: Callable[[str], object] = lambda line: None,
    ) -> None:
        self.path, self.recipe, self.settings = Path(path), recipe, json.loads(json.dumps(settings or {}))
        self.saved: dict[str, SavedScan] = {}
        self._overwrite, self._jobs, self._notify = overwrite, jobs, notify
        self._types = ArrayTypes(recipe)
        self._header = {"recipe": json.loads(recipe.to_json()), "settings": self.settings}
        self._wanted: set[str] = set()
        self._old: Store | None = None
        self._changed = False
        self._cleanup = ExitStack()

    def __enter__(self) -> "StoreWriter":
        if self.path.is_dir():
            raise InputError(f"{self.path}: is a folder; name a file, such as {self.path / 'store.h5'}")
        with ExitStack() as self._cleanup:
            self._cleanup.enter_context(sole_writer(self.path, notify=self._notify))
            if self.path.exists() and not self._overwrite:
                self._open_old_store()
            self._open_journal()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._cleanup:
            if failure is None:
                self._merge()
            if failure is None or not any(scan.in_journal for scan in self.saved.values()):
                self._journal.close()
                self._journal.path.unlink()

    def _open_old_store(self) -> None:
        old = self._old = self._cleanup.enter_context(Store(self.path))
        self._refuse_other({"recipe": asdict(old.recipe), "settings": old.settings}, "was made")
        old.verify()  # The new checksums of a merge would hide old damage.
        arrays = (*(name for name in old.arrays if name not in DESCRIPTORS), *VIEW_TABLES)
        people, views = old.scan_labels.tolist(), np.bincount(old.scans).tolist()
        for index, (source, digest) in enumerate(zip(old.sources, old.digests, strict=True)):
            self.saved[source] = SavedScan(
                old.names[people[index]], digest, views[index], arrays, False, index
            )

    def _open_journal(self) -> None:
        self._journal = Journal(journal_path(self.path))
        self._cleanup.callback(self._journal.close)
        records = self._journal.replay()
        header, _ = next(records, (None, 0))
        if header == self._header:
            for fields, offset in records:
                self._record(fields, offset)
            return
        if header is not None and not self._overwrite and next(records, None):
            self._refuse_other(header, "was started")
        self._journal.clear()
        self._journal.append(self._header)

    def _refuse_other(self, header: dict[str, Any], verb: str) -> None:
        for part, what in (("recipe", "another recipe"), ("settings", "other options")):
            theirs, ours = header[part], self._header[part]
            if differing := [key for key in ours | theirs if theirs.get(key) != ours.get(key)]:
                key = differing[0]
                raise InputError(
                    f"{self.path}: {verb} with {what} ({key} {json.dumps(theirs.get(key))}, not "
                    f"{json.dumps(ours.get(key))}); use the same options, another output, or --overwrite"
                )

    def _record(self, fields: dict[str, Any], offset: int) -> None:
        self.saved[fields["source"]] = SavedScan(
            fields["name"], fields["digest"], fields["views"], tuple(fields["arrays"]), True, offset
        )
        self._changed = True

    def keep(self, source: str, name: str, digest: str = "", *, formerly: str | None = None) -> bool:
        """Whether this scan is saved already and needs no `add`. `formerly` is its source before a move."""
        scan = self.saved.get(formerly or source)
        if scan is None or scan.digest != digest:
            return False
        if formerly or scan.name != name:
            del self.saved[formerly or source]
            self.saved[source], self._changed = replace(scan, name=name), True
        self._wanted.add(source)
        return True

    def add(
        self,
        source: str,
        name: str,
        images: FaceImage,
        *,
        face: Face | np.ndarray | None = None,
        rotations: ArrayLike = 0,
        expressions: ArrayLike = 0,
        digest: str = "",
    ) -> None:
        """Save a scan of the person `name`, in the place of any from the same source.

        `images` is one view or a stack, the frontal view first; `rotations` and `expressions` have a row for
        each. `face` is a Face or its record; the store keeps faces if every scan has one.
        """
        views = len(images.depth) if images.depth.ndim == 3 else 1
        given = {"rotations": rotations, "expressions": expressions, "color": images.color}
        if images.color is None or np.isfinite(images.depth).any():  # A photograph has no depth to keep.
            given |= {"depth": images.depth, "measured": images.measured}
        given["faces"] = face.to_record() if isinstance(face, Face) else face
        arrays = {
            key: np.broadcast_to(np.asarray(value, self._types.dtype(key)), self._types.shape(key, views))
            for key, value in given.items()
            if value is not None
        }
        fields = {"source": source, "name": name, "digest": digest, "views": views, "arrays": list(arrays)}
        self._record(fields, self._journal.append(fields, list(arrays.values())))
        self._wanted.add(source)

    def _read(self, scans: Sequence[SavedScan]) -> list[Arrays]:
        if self._old is not None:
            self._old.release()
        return [self._from_journal(scan) if scan.in_journal else self._from_old_store(scan) for scan in scans]

    def _from_journal(self, scan: SavedScan) -> Arrays:
        types = self._types
        parts = np.dtype([(key, types.dtype(key), types.shape(key, scan.views)) for key in scan.arrays])
        record = np.frombuffer(self._journal.read(scan.place, parts.itemsize), parts)
        return {key: record[key][0] for key in scan.arrays}

    def _from_old_store(self, scan: SavedScan) -> Arrays:
        assert self._old is not None
        first, arrays = self._old.first_views[scan.place], {}
        for key in scan.arrays:
            whole = getattr(self._old, key) if key in VIEW_TABLES else self._old.array(key)
            arrays[key] = whole[scan.place, None] if key == "faces" else whole[first : first + scan.views]
        return arrays

    def _merge(self) -> None:
        if self._overwrite:
            self.saved = {source: scan for source, scan in self.saved.items() if source in self._wanted}
        if not (self._changed and self.saved):
            return
        with hdf5.create(self.path, KIND, VERSION, private=True) as file:
            write_store(
                file,
                self._types,
                self.settings,
                self.saved,
                self._read,
                jobs=self._jobs,
                notify=self._notify,
            )
            if self._old is not None:
                self._old.close()  # Windows cannot replace a file that is mapped.

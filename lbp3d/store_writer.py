"""Writing a store so that a kill or a full disk loses nothing.

HDF5 cannot append safely. So each new scan goes to a journal beside the store, and at the end the old store
and the journal are merged into a new file, which takes the store's place in one step.
"""

import json
import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lbp3d import hdf5
from lbp3d.errors import InputError
from lbp3d.face.surface import Face, FaceImage
from lbp3d.files import PathLike
from lbp3d.journal import Journal
from lbp3d.locking import sole_writer
from lbp3d.parallel import ordered_map
from lbp3d.recipe import Recipe
from lbp3d.store import DESCRIPTORS, KIND, VERSION, Store, journal_path, row_types
from lbp3d.streams import descriptor_codes

_PIXELS_A_BATCH = 1 << 18
_SLOW_BYTES = 10**9


@dataclass(frozen=True, slots=True)
class SavedScan:
    """A scan in the old store, where `place` is its index, or in the journal, where it is an offset."""

    name: str
    digest: str
    views: int
    arrays: tuple[str, ...]
    in_journal: bool
    place: int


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
        notify: told in a line when there is a wait: for another writer, or for a long merge.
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
        self._rows = row_types(recipe) | {
            "rotations": (np.dtype("<f4"), (3,)),
            "expressions": (np.dtype("<i4"), ()),
        }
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
        arrays = (*(name for name in old.arrays if name not in DESCRIPTORS), "rotations", "expressions")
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
                self._note(fields, offset)
            return
        if header is not None and not self._overwrite and next(records, None):
            self._refuse_other(header, "was begun")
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

    def _note(self, fields: dict[str, Any], offset: int) -> None:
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
            key: np.broadcast_to(np.asarray(value, self._rows[key][0]), self._shape(key, views))
            for key, value in given.items()
            if value is not None
        }
        fields = {"source": source, "name": name, "digest": digest, "views": views, "arrays": list(arrays)}
        self._note(fields, self._journal.append(fields, list(arrays.values())))
        self._wanted.add(source)

    def _shape(self, key: str, views: int, scans: int = 1) -> tuple[int, ...]:
        return (scans if key == "faces" else views, *self._rows[key][1])

    def _read(self, scan: SavedScan) -> dict[str, np.ndarray]:
        if not scan.in_journal:
            assert self._old is not None
            first = self._old.first_views[scan.place]
            views, tables = slice(first, first + scan.views), ("rotations", "expressions")
            return {
                key: getattr(self._old, key)[views]
                if key in tables
                else self._old.array(key)[slice(scan.place, scan.place + 1) if key == "faces" else views]
                for key in scan.arrays
            }
        parts = np.dtype([(key, self._rows[key][0], self._shape(key, scan.views)) for key in scan.arrays])
        record = np.frombuffer(self._journal.read(scan.place, parts.itemsize), parts)
        return {key: record[key][0] for key in scan.arrays}

    def _gather(self, keys: Sequence[str], scans: Sequence[SavedScan]) -> dict[str, np.ndarray]:
        parts = [self._read(scan) for scan in scans]
        batch = {
            key: np.concatenate(
                [
                    part[key]
                    if key in part
                    else np.full(
                        self._shape(key, scan.views), math.nan if key == "depth" else 0, self._rows[key][0]
                    )
                    for scan, part in zip(scans, parts, strict=True)
                ]
            )
            for key in keys
            if key not in DESCRIPTORS
        }
        # Coding an image takes no longer than copying its codes, and keeps them out of the journal.
        return batch | {
            key: descriptor_codes(key, batch["depth"], self.recipe) for key in keys if key in DESCRIPTORS
        }

    def _batches(self, scans: Sequence[SavedScan]) -> Iterator[Sequence[SavedScan]]:
        step = max(1, _PIXELS_A_BATCH // (self.recipe.size**2 * max(scan.views for scan in scans)))
        return (scans[start : start + step] for start in range(0, len(scans), step))

    def _merge(self) -> None:
        if self._overwrite:
            self.saved = {source: scan for source, scan in self.saved.items() if source in self._wanted}
        if not (self._changed and self.saved):
            return
        if self._old is not None:
            self._old.verify()  # New checksums would hide old damage.
        sources = sorted(self.saved, key=lambda source: (self.saved[source].name, source))
        scans = [self.saved[source] for source in sources]
        keys = {key for scan in scans for key in scan.arrays}
        if not all("faces" in scan.arrays for scan in scans):
            keys.discard("faces")
        keys.update(DESCRIPTORS if "depth" in keys else ())
        views = [scan.views for scan in scans]
        names = {name: label for label, name in enumerate(dict.fromkeys(scan.name for scan in scans))}
        tables = {
            "names": hdf5.text_array(names),
            "sources": hdf5.text_array(sources),
            "digests": hdf5.text_array(scan.digest for scan in scans),
            "labels": np.repeat(np.array([names[scan.name] for scan in scans], "<i4"), views),
            "scans": np.repeat(np.arange(len(scans), dtype="<i4"), views),
        }
        size = sum(
            self._rows[key][0].itemsize * math.prod(self._shape(key, sum(views), len(scans))) for key in keys
        )
        if size > _SLOW_BYTES:
            self._notify(f"{self.path}: writing {size / 1e9:.1f} GB")
        with hdf5.create(self.path, KIND, VERSION) as file:
            hdf5.set_texts(file, recipe=self.recipe.to_json(), settings=json.dumps(self.settings))
            hdf5.set_texts(file, arrays=" ".join(sorted(keys)))
            for key, table in tables.items():
                file.create_dataset(key, data=table).attrs["crc32"] = zlib.crc32(table.tobytes())
            datasets = {
                key: file.create_dataset(key, self._shape(key, sum(views), len(scans)), self._rows[key][0])
                for key in sorted(keys)
            }
            written, checksums = dict.fromkeys(keys, 0), dict.fromkeys(keys, 0)
            for batch in ordered_map(
                lambda some: self._gather(list(datasets), some), self._batches(scans), jobs=self._jobs
            ):
                for key, rows in batch.items():
                    datasets[key][written[key] : written[key] + len(rows)] = rows
                    written[key] += len(rows)
                    checksums[key] = zlib.crc32(rows.reshape(-1).view(np.uint8).data, checksums[key])
                file.check()
                if self._old is not None:
                    self._old.release()
            for key, dataset in datasets.items():
                dataset.attrs["crc32"] = checksums[key]
            if self._old is not None:
                self._old.close()

"""A store as a dataset, so that faces which were found once can be evaluated many times."""

from dataclasses import dataclass, field
from pathlib import Path

from lbp3d._support import hdf5
from lbp3d._support.files import PathLike
from lbp3d.datasets import Dataset, Entry
from lbp3d.errors import InputError
from lbp3d.face.surface import Face, FaceImage
from lbp3d.recipe import Recipe
from lbp3d.store.reader import KIND, Store


@dataclass(frozen=True, kw_only=True)
class StoredEntry(Entry):
    """A scan of a store. Its path says where it came from, and is never read."""

    store: Store = field(compare=False, repr=False)
    scan: int

    def face(self) -> Face:
        return next(self.store.faces([self.scan]))

    def image(self, recipe: Recipe) -> FaceImage:
        """The frontal view."""
        if recipe == self.store.recipe:
            return self.store.images([self.store.first_views[self.scan]]).take(0)
        if not self.store.has_faces:
            raise InputError(f"{self.store.path}: has another recipe than the model; extract it again")
        return self.face().render(recipe)


def is_store(path: Path) -> bool:
    return path.is_file() and hdf5.kind_of(path) == KIND


def store_as_dataset(path: PathLike) -> Dataset:
    """The scans of a store, without their rotated and smiling copies."""
    store = Store(path)
    entries: list[Entry] = [
        StoredEntry(Path(source), store.names[label], store=store, scan=scan)
        for scan, (source, label) in enumerate(zip(store.sources, store.scan_labels, strict=True))
    ]
    note = f"{path} is a store, so any scan that failed when it was made is not counted as a miss."
    return Dataset(Path(path), "store", entries, notes=(note,), photos=not store.has_depth)

"""The faces and features of a list of scans, and the reasons for those that have none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lbp3d._support.failures import attempt
from lbp3d._support.parallel import ordered_map
from lbp3d.datasets import Entry
from lbp3d.errors import InputError
from lbp3d.evaluation.stored import StoredEntry
from lbp3d.face.loading import load_image
from lbp3d.face.surface import Face, FaceImage
from lbp3d.matching.describer import Describer
from lbp3d.recipe import Recipe
from lbp3d.scoring.features import COLOR, GEOMETRY, Features, depth_only

OnScan = Callable[[InputError | None], object]


class Processed(NamedTuple):
    """`results[i]` belongs to entry `rows[i]`."""

    results: list[Any]
    rows: np.ndarray
    failures: dict[Path, InputError]


@dataclass(frozen=True)
class Scans:
    """How an evaluation reads its scans.

    Attributes:
        aligned: take the scans as images that are already normalised, whatever the model.
        streams: use only these streams of the model. The default is all of them.
    """

    describer: Describer
    aligned: bool = False
    jobs: int | None = None
    on_scan: OnScan = lambda error: None
    streams: Sequence[str] = ()

    @property
    def are_images(self) -> bool:
        return self.aligned or self.describer.model.recipe.aligned

    def check(self, entries: Sequence[Entry]) -> None:
        """Refuse now what would otherwise fail for every scan."""
        offered = [name for name in self.describer.loaded().model.networks if name != COLOR]
        offered += [GEOMETRY] * (not self.are_images) + [COLOR] * self.describer.color
        for name in self.streams:
            if name not in offered:
                remedy = "add --color" if name == COLOR else f"choose from {', '.join(offered)}"
                raise InputError(f"streams: there is no {name!r} in this evaluation; {remedy}")
        for entry in {entry.store: entry for entry in entries if isinstance(entry, StoredEntry)}.values():
            if self.are_images:
                entry.image(self.describer.model.recipe)
            elif self.describer.color:
                raise InputError(
                    f"{entry.store.path}: a store's faces have no colour; give the scans instead"
                )
            else:
                entry.face()

    def face(self, entry: Entry) -> Face:
        return entry.face() if isinstance(entry, StoredEntry) else self.describer.face(entry.path)

    def image(self, entry: Entry, recipe: Recipe) -> FaceImage:
        if isinstance(entry, StoredEntry):
            return entry.image(recipe)
        return load_image(entry.path, replace(recipe, aligned=self.are_images), self.describer.reading)

    def features(self, entry: Entry) -> Features:
        """One row of each of `streams`."""
        seen = self.image(entry, self.describer.model.recipe) if self.are_images else self.face(entry)
        features = self.describer.describe([seen], self.describer.color)
        if self.streams and COLOR not in self.streams:
            features = depth_only(features)
        # A name with a dot is a note on a stream or on the face, which the scoring may need.
        return {
            name: rows
            for name, rows in features.items()
            if not self.streams or name in self.streams or "." in name
        }

    def process(self, function: Callable[[Entry], Any], entries: Sequence[Entry], role: str) -> Processed:
        """Apply a function to each scan, on threads. `role` is what messages call the scans."""
        results, failures = {}, {}
        tried = ordered_map(
            lambda entry: attempt(lambda _path: function(entry), entry.path), entries, jobs=self.jobs
        )
        for row, result in enumerate(tried):
            if isinstance(result, InputError):
                failures[entries[row].path] = result
            else:
                results[row] = result
            self.on_scan(result if isinstance(result, InputError) else None)
        if not results:
            first = next(iter(failures.values()))
            raise InputError(f"none of the {len(entries):,} {role} could be used; {first}")
        return Processed(list(results.values()), np.array(list(results)), failures)

"""The features of a list of scans, and the reasons for those that have none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbp3d._support.failures import attempt
from lbp3d._support.parallel import ordered_map
from lbp3d.datasets import Entry
from lbp3d.errors import InputError
from lbp3d.face.loading import load_image
from lbp3d.face.surface import FaceImage
from lbp3d.matching.describer import Describer
from lbp3d.recipe import Recipe
from lbp3d.scoring.features import Features, concatenate

OnScan = Callable[[InputError | None], object]


class Described(NamedTuple):
    """Row i of the features is of entry `rows[i]`."""

    features: Features
    rows: np.ndarray
    failures: dict[Path, InputError]


@dataclass(frozen=True)
class Scans:
    """How an evaluation reads its scans. With `aligned` they are taken as normalised, whatever the model."""

    describer: Describer
    aligned: bool = False
    jobs: int | None = None
    on_scan: OnScan = lambda error: None

    def image(self, path: Path, recipe: Recipe) -> FaceImage:
        aligned = self.aligned or self.describer.model.recipe.aligned
        return load_image(path, replace(recipe, aligned=aligned), self.describer.reading)

    def describe(self, entries: Sequence[Entry]) -> Described:
        self.describer.loaded()
        return describe_each(self._features, entries, self.jobs, self.on_scan)

    def _features(self, path: Path) -> Features:
        if not self.aligned:
            return self.describer.features(path)
        return self.describer.describe([self.image(path, self.describer.model.recipe)], self.describer.color)


def describe_each(
    features_of: Callable[[Path], Features], entries: Sequence[Entry], jobs: int | None, on_scan: OnScan
) -> Described:
    parts, failures = {}, {}
    results = ordered_map(partial(attempt, features_of), [entry.path for entry in entries], jobs=jobs)
    for row, result in enumerate(results):
        if isinstance(result, InputError):
            failures[entries[row].path] = result
        else:
            parts[row] = result
        on_scan(result if isinstance(result, InputError) else None)
    return Described(concatenate(list(parts.values())) if parts else {}, np.array(list(parts), int), failures)

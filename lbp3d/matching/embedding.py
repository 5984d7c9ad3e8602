"""The features of many scans in one call, for clustering, indexing or a matcher of your own."""

import os
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from lbp3d._support.files import PathLike, replacing
from lbp3d.errors import InputError
from lbp3d.face.loading import Source
from lbp3d.face.surface import Face
from lbp3d.matching.describer import Describer, Shot, scans_in, shot_name
from lbp3d.model.model import Model
from lbp3d.scan import Scan
from lbp3d.scoring.features import Features, streams_of


class Embeddings(dict[str, np.ndarray]):
    """Each stream's (N, D) float32 features, by the stream's name. Row i belongs to scan i.

    Attributes:
        scans: the path or name of each scan.
        failures: by row, why a scan could not be used. Such a row is all NaN.
    """

    def __init__(self, scans: list[str], results: list[Features | InputError]) -> None:
        self.scans = scans
        self.failures = {row: result for row, result in enumerate(results) if isinstance(result, InputError)}
        usable = {row: result for row, result in enumerate(results) if not isinstance(result, InputError)}
        if not usable:
            raise self.failures[0] if len(scans) == 1 else InputError(f"no scan is usable; {results[0]}")
        for name in streams_of(next(iter(usable.values()))):
            rows = np.concatenate([features[name] for features in usable.values()])
            self[name] = np.full((len(scans), rows.shape[1]), np.nan, np.float32)
            self[name][list(usable)] = rows

    def save(self, path: PathLike) -> None:
        """Write the usable scans as an .npz file that only its owner can read: `scans`, and each stream."""
        usable = [row for row in range(len(self.scans)) if row not in self.failures]
        arrays: dict[str, Any] = {"scans": np.array(self.scans), **self}
        with replacing(path, private=True) as scratch, scratch.open("wb") as file:
            np.savez(file, **{name: rows[usable] for name, rows in arrays.items()})


def embed(
    scans: Source | Iterable[Shot],
    model: Model | PathLike | None = None,
    *,
    color: bool = False,
    color_model: Any = None,
    camera: Any = None,
    depth_scale: float | None = None,
    jobs: int | None = None,
    on_scan: Callable[[InputError | None], object] = lambda error: None,
) -> Embeddings:
    """The features of each scan, in each stream of a model.

    The rows of a network and of colour are unit vectors, which a dot product compares. Those of "geometry"
    are statistics that only the model's scoring can compare.

    Args:
        scans: a file, a folder, an array, a Scan or a Face; or a list of scans, in which a list is a clip.
        model: a Model or its file. The default is the bundled one.
        color, color_model, camera, depth_scale: as for `Gallery`.
        jobs: the number of threads. The default is one for each core.
        on_scan: called after each scan, with the reason if it could not be used.

    Raises:
        InputError: if no scan can be used.
    """
    shots = _listed(scans)
    if not shots:
        raise InputError("no scans to embed; give depth frames, meshes or clouds, or their folder")
    describer = Describer(model, color=color, color_model=color_model, camera=camera, depth_scale=depth_scale)
    results = describer.features_of_each(shots, jobs, on_scan)
    return Embeddings([shot_name(shot) for shot in shots], results)


def _listed(scans: Source | Iterable[Shot]) -> list[Any]:
    if isinstance(scans, str | os.PathLike):
        return scans_in([scans])
    return [scans] if isinstance(scans, np.ndarray | Scan | Face) else list(scans)

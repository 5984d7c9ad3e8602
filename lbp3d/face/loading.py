"""From whatever the user has to a face. Every command and the Python API come through here."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from lbp3d._support.failures import attempt
from lbp3d._support.files import PathLike
from lbp3d._support.parallel import ordered_map
from lbp3d.errors import InputError
from lbp3d.face.aligned import read_aligned
from lbp3d.face.normalize import normalize
from lbp3d.face.surface import Face, FaceImage
from lbp3d.readers.options import AS_SAVED, Reading
from lbp3d.recipe import Recipe
from lbp3d.scan import Scan

Source = PathLike | np.ndarray | Scan | Face


def load_face(source: Source, reading: Reading = AS_SAVED) -> Face:
    """The nearest face in a file, a depth array or a Scan."""
    return source if isinstance(source, Face) else normalize(reading.read(source))


def load_image(source: Source, recipe: Recipe, reading: Reading = AS_SAVED) -> FaceImage:
    """The frontal view of a source, as `extract` stores it. An aligned recipe looks for no face."""
    if recipe.aligned and not isinstance(source, Face):
        return read_aligned(source, recipe, reading)
    return load_face(source, reading).render(recipe)


def load_faces(
    sources: Iterable[Source], reading: Reading = AS_SAVED, jobs: int | None = None
) -> Iterator[Face | InputError]:
    """The face of each source in turn, or the reason why there is none."""
    return ordered_map(partial(attempt, partial(load_face, reading=reading)), sources, jobs=jobs)

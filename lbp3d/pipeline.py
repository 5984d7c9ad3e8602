"""From whatever the user has to a face. Every command and the Python API come through here."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from lbp3d.errors import InputError
from lbp3d.face.normalize import normalize
from lbp3d.face.surface import Face, FaceImage
from lbp3d.files import PathLike
from lbp3d.parallel import ordered_map
from lbp3d.readers import read_scan
from lbp3d.readers.cameras import CameraLike
from lbp3d.recipe import Recipe
from lbp3d.scan import Scan

Source = PathLike | np.ndarray | Scan | Face
Result = TypeVar("Result")


@dataclass(frozen=True)
class Reading:
    """How files are read: the options of `read_scan`."""

    camera: CameraLike | None = None
    depth_scale: float | None = None
    color: bool = False

    def read(self, source: PathLike | np.ndarray | Scan) -> Scan:
        return read_scan(source, camera=self.camera, depth_scale=self.depth_scale, color=self.color)


AS_SAVED = Reading()


def source_name(source: Source) -> str:
    """What messages call a source."""
    return (
        os.fspath(source) if isinstance(source, str | os.PathLike) else getattr(source, "source", "the array")
    )


def load_face(source: Source, reading: Reading = AS_SAVED) -> Face:
    """The nearest face in a file, a depth array or a Scan."""
    return source if isinstance(source, Face) else normalize(reading.read(source))


def load_image(source: Source, recipe: Recipe, reading: Reading = AS_SAVED) -> FaceImage:
    """The frontal view of a source, as `extract` stores it. An aligned recipe looks for no face."""
    if recipe.aligned and not isinstance(source, Face):
        from lbp3d.aligned import read_aligned

        return read_aligned(source, recipe, reading)
    return load_face(source, reading).render(recipe)


def attempt(function: Callable[[Any], Result], source: Any) -> Result | InputError:
    """`function(source)`, or the reason why that source cannot be used: one bad file never ends a batch."""
    try:
        return function(source)
    except InputError as error:
        # A new error, since the traceback of the old one would keep the whole scan in memory.
        return type(error)(str(error))
    except OSError as error:
        return InputError(
            f"{error.filename or source_name(source)}: {error.strerror or error}; check the path"
        )
    except MemoryError:
        return InputError(f"{source_name(source)}: does not fit in memory; crop it, or use fewer --jobs")
    except (ArithmeticError, LookupError, ValueError) as error:  # Geometry that no check foresaw.
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        return InputError(f"{source_name(source)}: could not be processed ({cause}); please report this")


def load_faces(
    sources: Iterable[Source], reading: Reading = AS_SAVED, jobs: int | None = None
) -> Iterator[Face | InputError]:
    """The face of each source in turn, or the reason why there is none."""
    return ordered_map(partial(attempt, partial(load_face, reading=reading)), sources, jobs=jobs)


def stack_images(images: Sequence[FaceImage]) -> FaceImage:
    """Single images as one FaceImage of stacks. If any has colour, those without it are black."""
    depth = np.stack([image.depth for image in images])
    color = None
    if any(image.color is not None for image in images):
        black = np.zeros((*depth.shape[1:], 3), np.uint8)
        color = np.stack([black if image.color is None else image.color for image in images])
    return FaceImage(depth, np.stack([image.measured for image in images]), color)

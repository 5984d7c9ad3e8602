"""What is compared: one row of numbers a face for each stream."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zlib import crc32

import numpy as np

from lbp3d import __version__
from lbp3d.geometry.vectors import unit
from lbp3d.parallel import ordered_map

if TYPE_CHECKING:
    from lbp3d.face.surface import Face, FaceImage
    from lbp3d.model import Model

# Each stream's (N, D) rows under its name. A name with a dot holds a note on the stream before the dot.
Features = dict[str, np.ndarray]

GEOMETRY = "geometry"
COLOR = "color"
COLOR_QUALITY = "color.quality"
COLOR_KIND = "color.kind"

_BATCH = 32


@dataclass(frozen=True, eq=False)
class Enrolled:
    """Known people: row i of each feature is a scan of `names[labels[i]]`.

    `faces` may hold each scan's `FACE_RECORD`, from which a later release can describe it again.
    """

    names: Sequence[str]
    labels: np.ndarray
    features: Features
    faces: np.ndarray | None = None


@cache
def code_fingerprint() -> str:
    """Features are made by code as well as by a model, so those that other code saved are made again.

    The geometry stream's files count beside the version, since it is learnt anew between releases too.
    """
    package = Path(__file__).parents[1]
    files = (package / "data" / "template.npz", package / "matching" / "geometry.py")
    return f"{__version__}+{crc32(b''.join(file.read_bytes() for file in files)):08x}"


def streams_of(features: Features) -> list[str]:
    return [name for name in features if "." not in name]


def take(features: Features, rows: Any) -> Features:
    return {name: values[rows] for name, values in features.items()}


def concatenate(parts: Sequence[Features]) -> Features:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def describe(
    model: "Model", faces: Sequence["Face | FaceImage"], *, color: bool = False, embedder: Any = None
) -> Features:
    """The features of one or more faces: the model's networks, geometry and, on request, colour.

    A `FaceImage` that was already aligned has no surface, so it gets the networks' streams alone.
    `embedder` replaces the built-in colour features.
    """
    batches = (faces[start : start + _BATCH] for start in range(0, len(faces), _BATCH))
    return concatenate([_describe_batch(model, batch, color, embedder) for batch in batches])


def describe_records(model: "Model", records: np.ndarray, jobs: int | None = None) -> Features:
    """`describe`, for any number of faces as they are saved."""
    from lbp3d.face.surface import Face

    def of_batch(start: int) -> Features:
        return describe(model, [Face.from_record(record) for record in records[start : start + _BATCH]])

    return concatenate(list(ordered_map(of_batch, range(0, len(records), _BATCH), jobs=jobs)))


def describe_color(model: "Model", faces: Sequence["Face"], embedder: Any = None) -> Features:
    """Colour by `embedder`, else by the model's colour network, else by the built-in features."""
    from lbp3d import color

    if embedder is None and COLOR in model.networks:
        images = [face.render(model.recipe) for face in faces]
        black = np.zeros((model.recipe.size, model.recipe.size, 3), np.uint8)
        rows = _embed(model, [i._replace(color=black) if i.color is None else i for i in images])[COLOR]
    else:
        rows = np.stack([color.describe(face, embedder) for face in faces]).astype(np.float32)
    return {
        COLOR: rows,
        COLOR_QUALITY: np.array([[color.quality(face)] for face in faces], np.float32),
        COLOR_KIND: np.full((len(faces), 1), color_kind(model, embedder), np.uint32),
    }


def color_kind(model: "Model", embedder: Any) -> int:
    """A number for what makes the colour features. Those of two kinds cannot be compared."""
    own = model.fingerprint if COLOR in model.networks else "built-in"
    return crc32((own if embedder is None else embedder.fingerprint).encode())


def color_kind_of(features: Features) -> int:
    return int(features[COLOR_KIND].max()) if COLOR_KIND in features else 0


def color_quality_of(features: Features) -> np.ndarray:
    """(N,). Aligned images come with no such note, and are taken as good."""
    return features.get(COLOR_QUALITY, np.ones((len(features[COLOR]), 1), np.float32))[:, 0]


def _describe_batch(model: "Model", faces: Sequence[Any], color: bool, embedder: Any) -> Features:
    from lbp3d.face.surface import FaceImage
    from lbp3d.matching import geometry

    if isinstance(faces[0], FaceImage):
        return _embed(model, faces)
    features = {}
    if model.networks.keys() - {COLOR}:
        features = _embed(model, [replace(face, color=None).render(model.recipe) for face in faces])
    features[GEOMETRY] = np.stack([geometry.describe(face) for face in faces])
    return features | describe_color(model, faces, embedder) if color else features


def _embed(model: "Model", images: Sequence["FaceImage"]) -> Features:
    """Average each image's embedding with its mirror image's, which cancels what depends on the side seen."""
    from lbp3d.face.surface import FaceImage

    def with_mirrors(planes: Sequence[Any]) -> Any:
        if any(plane is None for plane in planes):
            return None
        return np.stack([*planes, *(plane[:, ::-1] for plane in planes)])

    embeddings = model.embed(FaceImage(*map(with_mirrors, zip(*images, strict=True))), jobs=1)
    return {name: unit(rows[: len(images)] + rows[len(images) :]) for name, rows in embeddings.items()}

"""From faces to features: the model's networks, geometry and colour."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from zlib import crc32

import numpy as np

from lbp3d import color
from lbp3d._support.parallel import ordered_map
from lbp3d.face.surface import Face, FaceImage
from lbp3d.geometry.vectors import unit
from lbp3d.model.geometry import conditions_of, fit_shape
from lbp3d.model.masks import above_mask, wears_mask
from lbp3d.model.networks import Networks
from lbp3d.scoring.features import (
    COLOR,
    COLOR_KIND,
    COLOR_QUALITY,
    CONDITIONS,
    DETAIL,
    GEOMETRY,
    Features,
    concatenate,
)

# Raise this whenever a face's features change for the same model. A test of golden features holds it.
FEATURE_VERSION = 5

_BATCH = 32


def code_fingerprint() -> str:
    """Features are made by code as well as by a model, so those that other code saved are made again."""
    return f"features {FEATURE_VERSION}"


def describe(
    model: Networks, faces: Sequence[Face | FaceImage], *, color: bool = False, embedder: Any = None
) -> Features:
    """The features of one or more faces: the model's networks, geometry and, on request, colour.

    A `FaceImage` that was already aligned has no surface, so it gets the networks' streams alone.
    `embedder` replaces the built-in colour features.
    """
    batches = (faces[start : start + _BATCH] for start in range(0, len(faces), _BATCH))
    return concatenate([_describe_batch(model, batch, color, embedder) for batch in batches])


def describe_records(model: Networks, records: np.ndarray, jobs: int | None = None) -> Features:
    """`describe`, for any number of faces as they are saved."""

    def of_batch(start: int) -> Features:
        return describe(model, [Face.from_record(record) for record in records[start : start + _BATCH]])

    return concatenate(list(ordered_map(of_batch, range(0, len(records), _BATCH), jobs=jobs)))


def describe_color(model: Networks, faces: Sequence[Face], embedder: Any = None) -> Features:
    """Colour by `embedder`, else by the model's colour network, else by the built-in features."""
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


def color_kind(model: Networks, embedder: Any) -> int:
    """A number for what makes the colour features. Those of two kinds cannot be compared."""
    own = model.fingerprint if COLOR in model.networks else "built-in"
    return crc32((own if embedder is None else embedder.fingerprint).encode())


def _describe_batch(model: Networks, faces: Sequence[Any], color: bool, embedder: Any) -> Features:
    if isinstance(faces[0], FaceImage):
        return _embed(model, faces)
    bare, geometries = zip(*map(_bare_skin, faces), strict=True)
    features = {}
    if model.networks.keys() - {COLOR}:
        features = _embed(model, [replace(face, color=None).render(model.recipe) for face in bare])
    features |= concatenate(geometries)
    return features | describe_color(model, faces, embedder) if color else features


def _bare_skin(face: Face) -> tuple[Face, Features]:
    """The face without any mask, and its one row of the geometry stream."""
    shape = fit_shape(face)
    if masked := wears_mask(shape):
        face = above_mask(face)
        shape = fit_shape(face)
    rows = {GEOMETRY: shape.gaussian, DETAIL: shape.detail, CONDITIONS: conditions_of(face, shape, masked)}
    return face, {name: np.array([row], np.float32) for name, row in rows.items()}


def _embed(model: Networks, images: Sequence[FaceImage]) -> Features:
    """Average each image's embedding with its mirror image's, which cancels what depends on the side seen."""

    def with_mirrors(planes: Sequence[Any]) -> Any:
        if any(plane is None for plane in planes):
            return None
        return np.stack([*planes, *(plane[:, ::-1] for plane in planes)])

    embeddings = model.embed(FaceImage(*map(with_mirrors, zip(*images, strict=True))), jobs=1)
    return {name: unit(rows[: len(images)] + rows[len(images) :]) for name, rows in embeddings.items()}

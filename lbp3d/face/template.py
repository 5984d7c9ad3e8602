"""The mean face and the ways in which faces differ from it, learned from the ICT Face Model Light."""

from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbp3d.face.surface import Face
from lbp3d.recipe import Recipe

DATA = Path(__file__).parents[1] / "data"


class Template(NamedTuple):
    """V points over the face, with the nose tip at the origin.

    `identity` and `expression` are (modes, V, 3) offsets whose weights have unit variance, largest first.
    `expression_examples` are the weights of some whole expressions.
    `areas` is the surface that each point stands for, `relief` how far it stands out from a smoothed face,
    and `radius` is the mean face on the cylinder.
    """

    points: np.ndarray
    normals: np.ndarray
    areas: np.ndarray
    triangles: np.ndarray
    identity: np.ndarray
    expression: np.ndarray
    expression_examples: np.ndarray
    relief: np.ndarray
    radius: np.ndarray
    landmarks: np.ndarray


def load_arrays(name: str) -> dict[str, np.ndarray]:
    """A bundled .npz file, with the half-precision arrays widened."""
    with np.load(DATA / name) as file:
        arrays = dict(file)
    return {key: a.astype(np.float32) if a.dtype.kind == "f" else a for key, a in arrays.items()}


@cache
def template() -> Template:
    return Template(**load_arrays("template.npz"))


def landmarks() -> np.ndarray:
    """The usual 68 points of the mean face."""
    return template().landmarks.copy()


@lru_cache(maxsize=8)
def mean_depth(recipe: Recipe) -> np.ndarray:
    """The mean face as `Face.render` draws it. The array is shared: do not change it."""
    radius = template().radius
    return Face(radius, np.isfinite(radius)).render(recipe).depth

"""Groups of people who are alike in ways that the morphable model's people are not."""

from typing import NamedTuple

import numpy as np

from lbp3d.geometry.linear import blend
from lbp3d.synthetic.anatomy import Anatomy
from lbp3d.synthetic.fields import random_field, smoothstep
from lbp3d.synthetic.morphable import FaceModel

# The width and the greatest height, in millimetres, of the shared traits that no mode of the model has.
_TRAITS = ((45.0, 2.6), (22.0, 1.6), (11.0, 0.8))
_SHARE_OF_CHILDREN, _SHARE_OF_ODD_SIZE = 0.15, 0.12
_RESIDUAL_DIVERSITY = 0.3  # An outlier's own mean already holds most of what sets them apart.
_EYE_LEVEL = 32.0


class Population(NamedTuple):
    """The people of one family, ancestry or age.

    Attributes:
        mean: (V, 3), their mean head.
        diversity: how far they differ from each other, as a share of what the model's people do.
        youth: 0 for adults, to 1 for children of about six.
    """

    mean: np.ndarray
    diversity: float
    youth: float

    def at_age(self, shape: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """An adult head, with its nose tip at the origin, as it would be at about this population's age."""
        youth = self.youth * rng.uniform(0.75, 1.25)
        # The jaws and the nose grow more than the forehead does.
        lower_face = smoothstep(shape[:, 1], _EYE_LEVEL + 15, -40)
        young = shape * (1 - 0.13 * youth)
        young[:, 1] += 0.1 * youth * np.maximum(_EYE_LEVEL - young[:, 1], 0)
        young[:, 0] *= 1 - 0.04 * youth * lower_face
        young[:, 2] -= 5 * youth * (lower_face + smoothstep(shape[:, 2], -25, 0))
        return young.astype(np.float32)


def draw_population(model: FaceModel, anatomy: Anatomy, seed: int) -> Population:
    rng = np.random.default_rng(seed)
    mean = blend(model.mean, model.identity, rng.normal(0, rng.uniform(0, 0.8), len(model.identity)))
    mean += _traits(anatomy, rng)
    youth = _youth(rng)
    return Population(mean, rng.uniform(0.5, 1.15), youth)


def draw_outlier(
    model: FaceModel, anatomy: Anatomy, rng: np.random.Generator, among: Population | None = None
) -> Population:
    """A population of one, whose face is not in the span of the model's modes.

    It blends smoothly between two of the model's faces, so that a nose no longer foretells a chin. `among`
    gives the group's mean and age; with none, the outlier may be a child or of an odd size.
    """
    spread = rng.uniform(0.4, 0.9) * (among.diversity if among else 1)
    first, second = (
        blend(np.zeros_like(model.mean), model.identity, weights)
        for weights in rng.normal(0, spread, (2, len(model.identity)))
    )
    turn = random_field(anatomy.folded, 45, rng)[:, :1]
    mean = (among.mean if among else model.mean) + np.cos(turn) * first + np.sin(turn) * second
    if among:
        return Population(mean + among.diversity * _traits(anatomy, rng), _RESIDUAL_DIVERSITY, among.youth)
    mean += _traits(anatomy, rng)
    if rng.random() < _SHARE_OF_ODD_SIZE:  # As a wrong unit or focal length makes them, too.
        breadth = rng.uniform(0.8, 1.15)
        mean *= np.array([breadth, breadth, rng.choice([breadth, 1])], np.float32)
    return Population(mean, _RESIDUAL_DIVERSITY, _youth(rng))


def _traits(anatomy: Anatomy, rng: np.random.Generator) -> np.ndarray:
    fields = (random_field(anatomy.folded, width, rng) * rng.uniform(0, height) for width, height in _TRAITS)
    return np.asarray(sum(fields))[:, :3] * anatomy.mirror


def _youth(rng: np.random.Generator) -> float:
    return rng.uniform(0.2, 1) if rng.random() < _SHARE_OF_CHILDREN else 0.0

"""What stays the same in all of a person's scans."""

from dataclasses import dataclass

import numpy as np

from lbp3d._support.jit import fast_kernel
from lbp3d.geometry.linear import blend
from lbp3d.synthetic.anatomy import Anatomy
from lbp3d.synthetic.fields import random_field, smoothstep
from lbp3d.synthetic.hair import Hairstyle, draw_hairstyle
from lbp3d.synthetic.mesh import COLOR, COLUMNS, FOLLOW, REFLECTANCE, TRANSLUCENCY
from lbp3d.synthetic.morphable import NOSE_TIP, FaceModel
from lbp3d.synthetic.populations import Population

# Real faces do not lie in the span of a hundred modes. These are the size and the height, in
# millimetres, of the symmetric bumps that take each person out of it.
_BUMPS = ((32.0, 1.1), (13.0, 0.5))
_LOPSIDEDNESS = (26.0, 0.45)


@dataclass(frozen=True, eq=False)
class Person:
    """`vertices` are those of a `Mesh` of the bare, neutral head, with the nose tip at the origin."""

    vertices: np.ndarray
    shape: np.ndarray
    chest: np.ndarray  # How far it lies from the mean person's.
    skin: np.ndarray
    hairstyle: Hairstyle
    bearded: bool
    eyesight: float  # From 0 to 1; those with the poorest wear glasses.


def draw_person(
    model: FaceModel,
    anatomy: Anatomy,
    rng: np.random.Generator,
    *,
    color: bool,
    population: Population | None = None,
) -> Person:
    mean, diversity = (population.mean, population.diversity) if population else (model.mean, 1.0)
    # The people of one place are more alike than the model's, so many are drawn nearer the mean.
    shape = blend(mean, model.identity, rng.normal(0, diversity * rng.uniform(0.6, 1.1), len(model.identity)))
    bumps = sum(random_field(anatomy.folded, size, rng) * height for size, height in _BUMPS)
    lopsided = random_field(anatomy.points, _LOPSIDEDNESS[0], rng) * _LOPSIDEDNESS[1]
    shape += np.asarray(bumps)[:, :3] * anatomy.mirror + lopsided[:, :3]
    shape = (shape - shape[NOSE_TIP]) * (rng.normal(0.99, 0.02) + rng.normal(0, 0.01, 3)).astype(np.float32)
    if population and population.youth:
        shape = population.at_age(shape, rng)
        shape -= shape[NOSE_TIP]

    width, rise, density = rng.uniform((3, -3, 0.3), (7, 3, 1)).tolist()
    brows = density * anatomy.brow_span * smoothstep(np.abs(anatomy.above_brow - rise), width + 2, width - 2)
    skin = (
        np.array([0.95, 0.76, 0.64]) ** rng.uniform(0.9, 1.7)
        * rng.uniform(0.35, 0.95)
        * rng.normal(1, 0.015, 3)
    )
    vertices = np.zeros((len(shape), COLUMNS), np.float32)
    vertices[:, FOLLOW] = anatomy.follow
    vertices[:, REFLECTANCE] = 1 - 0.4 * brows - 0.45 * anatomy.eyes
    vertices[:, TRANSLUCENCY] = anatomy.translucency
    chest = (shape[anatomy.chest] - anatomy.points[anatomy.chest]).mean(0)
    person = Person(vertices, shape, chest, skin, draw_hairstyle(rng), rng.random() < 0.25, rng.random())
    if color:  # Last, so that colour changes nothing else about the person.
        vertices[:, COLOR] = _complexion(anatomy, skin, brows, rng)
    return person


def shape_of_the_day(
    person: Person, model: FaceModel, anatomy: Anatomy, expression: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The head with these weights of the blend shapes, and the small changes that time makes."""
    shape = blend(person.shape, model.expression, expression)
    if expression.max() > 0.3:  # The model has one smile for everyone; people have many.
        _vary(shape, person.shape, anatomy.manners.draw(rng))
    return blend(shape, anatomy.drifts, rng.normal(0, rng.uniform(0, 0.1), len(anatomy.drifts)))


@fast_kernel
def _vary(shape: np.ndarray, neutral: np.ndarray, manner: np.ndarray) -> None:
    for i in range(len(shape)):
        for axis in range(3):
            shape[i, axis] += (shape[i, axis] - neutral[i, axis]) * np.float32(0.2) * manner[i, axis]


def _complexion(
    anatomy: Anatomy, skin: np.ndarray, brows: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    patches, blotches = random_field(anatomy.folded, 18, rng), random_field(anatomy.points, 6, rng)
    moles = smoothstep(blotches[:, 1:2], 2.0, 2.8)
    color = skin * (1 + 0.07 * patches[:, 3:] + 0.02 * patches[:, :3] + 0.05 * blotches[:, :1] - 0.35 * moles)
    for mask, paint in (
        (anatomy.lips, skin * rng.uniform((0.75, 0.5, 0.55), (1, 0.75, 0.8))),
        (brows, skin * 0.15),
        (anatomy.eyes, np.full(3, 0.7)),
        (anatomy.iris, rng.uniform(0.04, 0.2) * rng.uniform((0.6, 0.7, 0.4), (1.3, 0.9, 1.2))),
    ):
        color += mask[:, None] * (paint - color)
    return color

"""Hair and beards: a rough layer over the head, and a curtain where the hair is long."""

from typing import NamedTuple

import numpy as np

from lbp3d._support.jit import fast_kernel
from lbp3d.synthetic.anatomy import Anatomy
from lbp3d.synthetic.fields import random_field, smoothstep
from lbp3d.synthetic.mesh import COLOR, FOLLOW, REFLECTANCE, ROUGHNESS, Mesh, sheet

_RED = COLOR.start


class Hairstyle(NamedTuple):
    """Lengths are in millimetres.

    Attributes:
        sides, top: the layer's thickness.
        fringe: how far below the usual hairline it reaches on the forehead; negative if it recedes.
        sweep: how much lower the fringe hangs for each millimetre to the right.
        curl: the height of its locks, as a share of the thickness.
        length: how far it hangs below the ears' top; 0 for short hair.
        opening: the angle from the front at which long hair begins, in degrees.
    """

    sides: float
    top: float
    fringe: float
    sweep: float
    curl: float
    length: float
    opening: float
    reflectance: float
    lightness: float

    @property
    def color(self) -> np.ndarray:
        return self.lightness * np.array([1, 0.76, 0.55])


def draw_hairstyle(rng: np.random.Generator) -> Hairstyle:
    bald, long, fringed = rng.random(3) < (0.08, 0.33, 0.22)
    return Hairstyle(
        sides=0.3 if bald else rng.uniform(2, 14),
        top=0.3 if bald else rng.uniform(5, 32),
        fringe=-60 if bald else rng.uniform(15, 55) if fringed else rng.uniform(-20, 10),
        sweep=rng.normal(0, 0.3 if fringed else 0.06),
        curl=rng.uniform(0.08, 0.3),
        length=rng.uniform(90, 300) if long and not bald else 0,
        opening=rng.uniform(46, 88),
        reflectance=rng.uniform(0.15, 1),
        lightness=rng.uniform(0.2, 0.75) ** 2,
    )


def grow(
    vertices: np.ndarray,
    shape: np.ndarray,
    anatomy: Anatomy,
    style: Hairstyle,
    beard: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """The vertices of a bare head of this `shape`, under hair and a beard `beard` millimetres thick."""
    grown = vertices.copy()
    locks = anatomy.locks.draw(rng)
    cheeks = rng.random() < 0.7  # Otherwise a moustache and a goatee.
    cut = np.array([*style[:5], style.reflectance, beard, cheeks, *style.color], np.float32)
    _grow(grown, shape, anatomy.normals, anatomy.scalp, locks, cut)
    return grown


@fast_kernel
def _grow(
    vertices: np.ndarray,
    shape: np.ndarray,
    normals: np.ndarray,
    scalp: np.ndarray,
    locks: np.ndarray,
    cut: np.ndarray,
) -> None:
    sides, top, fringe, sweep, curl, reflectance, beard, cheeks = cut[:8]
    for i in range(len(vertices)):
        above_hairline, forehead, crown = scalp[i, 0], scalp[i, 1], scalp[i, 2]
        jaw, middle, chin = scalp[i, 3], scalp[i, 4], scalp[i, 5]
        inside = (
            above_hairline + forehead * (fringe + sweep * shape[i, 0]) + (2 + 0.1 * abs(fringe)) * locks[i, 0]
        )
        hair = min(max(inside / 5, 0.0), 1.0)
        thickness = hair * (sides + (top - sides) * crown) * min(0.45 + inside / 50, 1.0)
        whiskers = jaw * max(middle, cheeks)
        thickness += whiskers * beard * (0.4 + 0.6 * chin)
        thickness *= max(1 + curl * locks[i, 1], 0.1)
        cover = max(hair, whiskers * min(beard / 8, 0.7))
        for axis in range(3):
            vertices[i, axis] = shape[i, axis] + thickness * normals[i, axis]
            vertices[i, _RED + axis] += cover * (
                cut[8 + axis] * (1 + 0.2 * locks[i, 2]) - vertices[i, _RED + axis]
            )
        vertices[i, REFLECTANCE] += cover * (reflectance - vertices[i, REFLECTANCE])
        vertices[i, ROUGHNESS] = cover


def curtain(style: Hairstyle, half_width: float, rng: np.random.Generator) -> Mesh:
    """Long hair, which hangs from the crown past the cheeks of a head `half_width` to each side."""
    height = np.linspace(122, 30 - style.length, 18)[:, None]
    left, right = np.radians(style.opening + rng.uniform(-8, 14, 2))
    around = np.linspace(right, 2 * np.pi - left, 56)
    dome = np.sqrt(1 - np.clip((height - 45) / 105, 0, 1) ** 2)
    spread = dome + rng.uniform(-0.1, 0.3) * smoothstep(height, 20, -180)
    # The front edges curl in to the cheeks, which gives the hair its body.
    edges = np.ones(len(around))
    edges[[0, -1]], edges[[1, -2]] = 1 - style.sides / 90, 1 - style.sides / 300
    spread = spread * edges
    grid = np.empty((len(height), len(around), 3), np.float32)
    grid[..., 0] = (half_width + 6 + 2 * style.sides) * spread * np.sin(around)
    grid[..., 1] = height
    grid[..., 2] = (96 + style.sides) * spread * np.cos(around) - 126
    waves = random_field(grid.reshape(-1, 3), (12, 45, 12), rng)[:, :3].reshape(grid.shape)
    hair = sheet(grid + waves * (1.5 + 14 * style.curl), style.color, style.reflectance, roughness=1)
    hair.vertices[:, FOLLOW] = smoothstep(hair.vertices[:, 1], -220, -30)
    return hair

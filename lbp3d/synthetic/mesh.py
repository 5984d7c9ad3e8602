"""The meshes that scenes are made of, and a few solids."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

# The columns of `Mesh.vertices` after x, y and z.
FOLLOW = 3  # 1 moves with the head, 0 with the body.
REFLECTANCE = 4  # Of infrared light; skin is about 1.
ROUGHNESS = 5  # 1 for hair, which scatters the light.
TRANSLUCENCY = 6  # 1 for the eyes, which light enters before it comes back.
COLOR = slice(7, 10)  # Red, green and blue, from 0 to 1.
COLUMNS = 10


class Mesh(NamedTuple):
    """The first `closed` triangles enclose a solid, anticlockwise from outside, so their backs never show."""

    vertices: np.ndarray
    triangles: np.ndarray
    closed: int = 0


def join(meshes: Sequence[Mesh]) -> Mesh:
    starts = accumulate((len(mesh.vertices) for mesh in meshes[:-1]), initial=0)
    triangles = [mesh.triangles + start for mesh, start in zip(meshes, starts, strict=True)]
    return Mesh(
        np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(triangles), meshes[0].closed
    )


@cache
def grid_triangles(rows: int, columns: int) -> np.ndarray:
    corner = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return (corner + np.array([0, columns, 1, 1, columns, columns + 1], np.int32)).reshape(-1, 3)


def sheet(
    grid: np.ndarray, color: ArrayLike, reflectance: float = 1, roughness: float = 0, follow: float = 0
) -> Mesh:
    """The surface through a (rows, columns, 3) grid of points."""
    vertices = np.empty((grid.shape[0] * grid.shape[1], COLUMNS), np.float32)
    vertices[:, :3] = grid.reshape(-1, 3)
    vertices[:, FOLLOW : COLOR.start] = follow, reflectance, roughness, 0
    vertices[:, COLOR] = color
    return Mesh(vertices, grid_triangles(*grid.shape[:2]))


def moved(mesh: Mesh, matrix: np.ndarray, shift: ArrayLike) -> Mesh:
    vertices = mesh.vertices.copy()
    vertices[:, :3] = vertices[:, :3] @ matrix.T + shift
    return Mesh(vertices, mesh.triangles)


@cache
def ball(rings: int = 16, squareness: float = 1.0) -> np.ndarray:
    """A grid on the unit sphere; a `squareness` near 0 makes it a box."""
    down, around = np.meshgrid(
        np.linspace(0, np.pi, rings), np.linspace(0, 2 * np.pi, 2 * rings + 1), indexing="ij"
    )
    round_ = np.stack([np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)], -1)
    return round_ / np.linalg.norm(round_, 2 / squareness, axis=-1, keepdims=True)


def tube(path: ArrayLike, radius: ArrayLike, across: ArrayLike = (0, 0, 1), sides: int = 6) -> np.ndarray:
    """A grid around a (K, 3) path that never runs along the direction `across`."""
    centres = np.asarray(path, float)
    along = np.gradient(centres, axis=0)
    first = np.cross(along, np.asarray(across))
    second = np.cross(along, first)
    first, second = (side / np.linalg.norm(side, axis=1, keepdims=True) for side in (first, second))
    angle = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    ring = np.cos(angle) * first[:, None] + np.sin(angle) * second[:, None]
    return centres[:, None] + np.reshape(radius, (-1, 1, 1)) * ring

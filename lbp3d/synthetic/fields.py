"""Smooth random fields in space."""

from functools import cache

import numpy as np

from lbp3d._support.jit import fast_kernel
from lbp3d.geometry.linear import blend

_SIDE = 64
_CELLS_A_FEATURE = 4.0


@cache
def _volume() -> np.ndarray:
    """Four channels of smooth noise that tile space, each of unit variance."""
    white = np.random.default_rng(0).standard_normal((4, _SIDE, _SIDE, _SIDE), np.float32)
    gain = np.exp(-0.5 * (np.pi * _CELLS_A_FEATURE * np.fft.fftfreq(_SIDE)) ** 2).astype(np.float32)
    gain = gain[:, None, None] * gain[:, None] * gain[: _SIDE // 2 + 1]
    smooth = np.fft.irfftn(np.fft.rfftn(white, axes=(1, 2, 3)) * gain, axes=(1, 2, 3))
    return np.ascontiguousarray(np.moveaxis(smooth / smooth.std(), 0, -1), np.float32).reshape(-1)


def random_field(points: np.ndarray, size: float | tuple[float, ...], rng: np.random.Generator) -> np.ndarray:
    """(N, 4) values from N(0, 1) that vary smoothly over about `size` millimetres along each axis."""
    values = np.empty((len(points), 4), np.float32)
    frequency = _CELLS_A_FEATURE / np.asarray(size) * rng.uniform(0.8, 1.25, 3)
    origin = _SIDE * (16 + rng.random(3))  # Far from zero, so that truncation rounds down.
    _sample(_volume(), points, frequency.astype(np.float32), origin.astype(np.float32), values)
    return values


@fast_kernel
def _sample(
    volume: np.ndarray, points: np.ndarray, frequency: np.ndarray, origin: np.ndarray, values: np.ndarray
) -> None:
    one = np.float32(1)
    for i in range(len(points)):
        x = points[i, 0] * frequency[0] + origin[0]
        y = points[i, 1] * frequency[1] + origin[1]
        z = points[i, 2] * frequency[2] + origin[2]
        ix, iy, iz = int(x), int(y), int(z)
        fx, fy, fz = x - np.float32(ix), y - np.float32(iy), z - np.float32(iz)
        a = b = c = d = np.float32(0)
        for corner in range(8):
            dx, dy, dz = corner >> 2, (corner >> 1) & 1, corner & 1
            weight = (fx if dx else one - fx) * (fy if dy else one - fy) * (fz if dz else one - fz)
            cell = (((ix + dx) % _SIDE * _SIDE + (iy + dy) % _SIDE) * _SIDE + (iz + dz) % _SIDE) * 4
            a += weight * volume[np.uint32(cell)]
            b += weight * volume[np.uint32(cell + 1)]
            c += weight * volume[np.uint32(cell + 2)]
            d += weight * volume[np.uint32(cell + 3)]
        values[i, 0], values[i, 1], values[i, 2], values[i, 3] = a, b, c, d


def smoothstep(values: np.ndarray, start: float, end: float) -> np.ndarray:
    """0 at `start`, easing to 1 at `end`."""
    part = np.clip((values - start) / (end - start), 0, 1)
    return part * part * (3 - 2 * part)


class FieldMixer:
    """Random fields over fixed points, mixed from a few drawn in advance, which is many times quicker."""

    def __init__(self, points: np.ndarray, sizes: list[tuple[float, ...]]) -> None:
        rng = np.random.default_rng(0)
        self._fields = np.stack([random_field(points, size, rng) for size in sizes])

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        weights = np.zeros(len(self._fields))
        weights[rng.integers(len(weights), size=3)] = rng.standard_normal(3)
        return blend(np.zeros_like(self._fields[0]), self._fields, weights / np.linalg.norm(weights))

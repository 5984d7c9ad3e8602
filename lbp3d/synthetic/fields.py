"""Smooth random fields, and the blur that makes them."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from lbp3d.jit import fast_kernel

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


def _taps(sigma: float) -> np.ndarray:
    reach = int(2.5 * sigma + 0.5)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1, dtype=np.float32) / np.float32(max(sigma, 0.1))) ** 2)
    return taps / taps.sum()


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur of a float32 image that releases the GIL."""
    taps = _taps(sigma)
    return _convolve(image, taps, taps)


def random_image(shape: tuple[int, ...], grain: ArrayLike, rng: np.random.Generator) -> np.ndarray:
    """Values from N(0, 1), correlated over `grain` pixels: one number, or down and across."""
    down, across = (taps / np.sqrt(taps @ taps) for taps in map(_taps, np.broadcast_to(grain, 2).tolist()))
    height, width = shape[0] + len(down) - 1, shape[1] + len(across) - 1
    white = _bell_shaped(rng.bit_generator.random_raw((height * width + 1) // 2).view(np.uint32))
    smooth = _convolve(white[: height * width].reshape(height, width), down, across)
    return np.ascontiguousarray(smooth[len(down) // 2 :, len(across) // 2 :][: shape[0], : shape[1]])


@fast_kernel
def _bell_shaped(words: np.ndarray) -> np.ndarray:
    # The sum of four random bytes is near enough to Gaussian, and much quicker to draw.
    values = np.empty(len(words), np.float32)
    for i in range(len(words)):
        word = words[i]
        total = (word & 255) + ((word >> 8) & 255) + ((word >> 16) & 255) + (word >> 24)
        values[i] = np.float32(np.int32(total) - 510) * np.float32(1 / 147.8)
    return values


@fast_kernel
def _convolve(image: np.ndarray, down: np.ndarray, across: np.ndarray) -> np.ndarray:
    height, width = image.shape
    reach = len(across) // 2
    result = np.zeros((height, width), np.float32)
    line = np.empty(width + 2 * reach, np.float32)
    inner = line[reach : reach + width]
    for row in range(height):
        line[:] = 0
        for k in range(len(down)):
            tap, source = down[k], image[min(max(row + k - len(down) // 2, 0), height - 1)]
            for column in range(width):
                inner[column] += tap * source[column]
        for k in range(reach):
            line[k], line[reach + width + k] = inner[0], inner[width - 1]
        target = result[row]
        for k in range(len(across)):
            tap, shifted = across[k], line[k : k + width]
            for column in range(width):
                target[column] += tap * shifted[column]
    return result

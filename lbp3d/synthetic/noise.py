"""Blur, and images of correlated noise."""

import numpy as np

from lbp3d._support.jit import fast_kernel

_BLOCK = 2048  # Values summed at a time: they stay in the nearest cache.


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur of a float32 image, whose edges are taken to go on."""
    taps = _taps(sigma)
    padded = _pad(image, len(taps) // 2)
    height, width = image.shape
    down = _convolve(padded.reshape(-1), taps, padded.shape[1])
    return np.ascontiguousarray(_convolve(down, taps, 1).reshape(-1, padded.shape[1])[:height, :width])


def random_image(shape: tuple[int, ...], down: float, across: float, rng: np.random.Generator) -> np.ndarray:
    """Values from N(0, 1), correlated over so many pixels down and across."""
    height, width = shape
    first, second = (taps / np.sqrt(np.square(taps).sum()) for taps in (_taps(down), _taps(across)))
    # Each row runs on into the next, which does noise no harm.
    count = (height + len(first)) * width + len(second)
    white = _bell_shaped(rng.bit_generator.random_raw(count // 2 + 1).view(np.uint32))
    return _convolve(_convolve(white, first, width), second, 1)[: height * width].reshape(shape)


@fast_kernel
def _taps(sigma: float) -> np.ndarray:
    reach = int(2.5 * sigma + 0.5)
    taps, total = np.empty(2 * reach + 1, np.float32), 0.0
    for k in range(len(taps)):
        taps[k] = np.exp(-0.5 * ((k - reach) / max(sigma, 0.1)) ** 2)
        total += taps[k]
    for k in range(len(taps)):
        taps[k] /= total
    return taps


@fast_kernel
def _pad(image: np.ndarray, margin: int) -> np.ndarray:
    height, width = image.shape
    padded = np.empty((height + 2 * margin, width + 2 * margin), np.float32)
    for row in range(len(padded)):
        source, target, inner = (
            image[min(max(row - margin, 0), height - 1)],
            padded[row],
            padded[row, margin:],
        )
        for column in range(width):
            inner[column] = source[column]
        for k in range(margin):
            target[k], inner[width + k] = source[0], source[width - 1]
    return padded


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
def _convolve(values: np.ndarray, taps: np.ndarray, stride: int) -> np.ndarray:
    """Sums of `taps` times values `stride` apart, and 0 where those run out. Flat loops vectorise best."""
    result = np.zeros(len(values), np.float32)
    whole = len(values) - (len(taps) - 1) * stride
    for start in range(0, whole, _BLOCK):
        target = result[start : min(start + _BLOCK, whole)]
        fours = len(taps) - len(taps) % 4
        for k in range(0, fours, 4):  # Four taps for each store.
            here = values[start + k * stride :]
            second, third, fourth = here[stride:], here[2 * stride :], here[3 * stride :]
            a, b, c, d = taps[k], taps[k + 1], taps[k + 2], taps[k + 3]
            for i in range(len(target)):
                target[i] += a * here[i] + b * second[i] + c * third[i] + d * fourth[i]
        for k in range(fours, len(taps)):
            tap, source = taps[k], values[start + k * stride :]
            for i in range(len(target)):
                target[i] += tap * source[i]
    return result

"""Taking the light out of colour images of faces. Black pixels were not seen."""

import numpy as np

from lbp3d.face.appearance import BLACK_LEVEL

_LOG = np.log(np.arange(256, dtype=np.float32) + BLACK_LEVEL)


def seen_pixels(color: np.ndarray) -> np.ndarray:
    return (color[..., 0] | color[..., 1] | color[..., 2]) > 0


def log_channels(color: np.ndarray) -> np.ndarray:
    """(..., S, S, 3) uint8 as (..., 3, S, S) logarithms, in which light adds instead of multiplying."""
    return _LOG.take(np.moveaxis(color, -1, -3))


def blur(images: np.ndarray, weights: np.ndarray | None, sigma: float) -> np.ndarray:
    """The Gaussian local mean of images, in which each pixel counts by its weight, if any is given."""
    from scipy.ndimage import gaussian_filter

    if weights is None:
        return gaussian_filter(images, sigma, output=np.float32, axes=(-2, -1))
    return blur(images * weights, None, sigma) / (blur(weights, None, sigma) + np.float32(1e-6))


def fill_holes(channels: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Continue (C, S, S) channels smoothly into the pixels that were not seen."""
    size = len(seen)
    near = blur(seen, None, size / 40) > 0.02
    around = np.where(near, blur(channels, seen, size / 40), blur(channels, seen, size / 8))
    return np.where(seen, channels, around)


def normalize_lighting(color: np.ndarray) -> np.ndarray:
    """(..., S, S, 3) uint8 faces without the exposure, tint, broad shading and contrast of their light.

    The result is float32 with an RMS of about 1 over the seen pixels, and 0 elsewhere.
    """
    seen = seen_pixels(color)[..., None, :, :]
    count = np.maximum(seen.sum(axis=(-2, -1), keepdims=True), 1).astype(np.float32)
    logs = log_channels(color)
    logs -= blur(logs.mean(axis=-3, keepdims=True), seen, color.shape[-2] / 8)
    logs -= (logs * seen).sum(axis=(-2, -1), keepdims=True) / count
    logs *= seen
    logs /= np.sqrt((logs * logs).sum(axis=(-3, -2, -1), keepdims=True) / (3 * count)) + np.float32(0.02)
    return np.ascontiguousarray(np.moveaxis(logs.clip(-4, 4), -3, -1))

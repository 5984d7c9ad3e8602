"""The built-in colour features: the direction of edges and lines, and the tone of the skin, region by region.

Nothing here is learned. Regions overlap, so a few millimetres of misalignment matter little. A region that
was not seen is filled from its mirror image, and is zero if neither was seen.
"""

from functools import cache

import numpy as np

from lbp3d.color.lighting import blur, fill_holes, log_channels, seen_pixels
from lbp3d.recipe import Recipe

RECIPE = Recipe(size=64, mm_per_pixel=2.5, centre_y=0.0)

# The face without hair, ears or neck, in millimetres about the nose tip.
_HALF_WIDTH, _HALF_HEIGHT, _FOREHEAD = 72.0, 80.0, 70.0
# The spacing and the Gaussian width of regions, in millimetres.
_STRUCTURE_REGIONS = (12.0, 6.5)
_TONE_REGIONS = (24.0, 14.0)
# Faces are not quite symmetric and their light rarely is, so the other side counts little where both show.
_MIRROR_WEIGHT = 0.1
_TONE_WEIGHT = 0.45
_EDGE_BLUR, _LINE_BLUR = 0.8, 1.2
# The sign that each map of `_edges` and then `_lines` takes in a mirror.
_PARITY = np.array([1, -1, 1, -1, 1, -1, 1, 1, -1], np.float32)[:, None, None]
_EDGE_MAPS = 6


def built_in_features(color: np.ndarray) -> np.ndarray:
    """A unit vector for an (S, S, 3) uint8 face drawn with `RECIPE`; zeros if none of it was seen."""
    seen = seen_pixels(color)
    red, green, blue = fill_holes(log_channels(color), seen)
    # Brightness; green against the rest, which blood darkens; and red against blue, which melanin shifts.
    channels = np.stack([(red + green + blue) / 3, (red - green + (blue - green)) / 2, red - blue])
    # Gradients beside a hole come from its filling, so they count less.
    trust = (2 * blur(seen, None, 1.5) - 1).clip(0, 1)
    tones = _tone(channels[0], red - green, green - blue, seen * face_region())
    return unit(np.concatenate([_structure(channels, trust), _TONE_WEIGHT * tones]))


def face_region() -> np.ndarray:
    return _inside(_places(RECIPE.size, RECIPE.mm_per_pixel))


def unit(values: np.ndarray) -> np.ndarray:
    return values.ravel() / np.maximum(np.linalg.norm(values), np.float32(1e-12))


def _structure(channels: np.ndarray, trust: np.ndarray) -> np.ndarray:
    pooling, inside = _regions(*_STRUCTURE_REGIONS)

    def pooled(maps: np.ndarray, parity: np.ndarray | float = 1.0) -> np.ndarray:
        sums = pooling @ (maps * trust) @ pooling.T
        return (sums + _MIRROR_WEIGHT * parity * sums[..., ::-1])[..., inside]

    support = pooled(np.ones_like(trust)) + 1e-3
    blocks: list[np.ndarray] = []
    for maps, parity in zip(
        (_edges(channels), _lines(channels)), np.split(_PARITY, [_EDGE_MAPS]), strict=True
    ):
        strength = pooled(np.sqrt(np.sum(maps * maps, axis=1, keepdims=True))) / support
        blocks.extend(pooled(maps, parity) / np.maximum(support, 1) / np.sqrt(strength + 1e-4))
    return unit(np.concatenate([unit(block) for block in blocks]))


def _edges(channels: np.ndarray) -> np.ndarray:
    """The first three harmonics of each gradient's direction: pooled, a smooth histogram of directions."""
    down, across = np.gradient(blur(channels, None, _EDGE_BLUR), axis=(1, 2))
    length = np.sqrt(down * down + across * across) + 1e-12
    direction = down / length + 1j * (across / length)
    first = direction * np.sqrt(length)
    harmonics = (first, first * direction, 0.7 * first * direction * direction)
    return np.stack([part for harmonic in harmonics for part in (harmonic.real, harmonic.imag)], axis=1)


def _lines(channels: np.ndarray) -> np.ndarray:
    """Second derivatives, which respond to spots and to lines such as brows and lips."""
    down, across = np.gradient(blur(channels, None, _LINE_BLUR), axis=(1, 2))
    (vertical, mixed), horizontal = np.gradient(down, axis=(1, 2)), np.gradient(across, axis=2)
    maps = np.stack([vertical + horizontal, 0.7 * (vertical - horizontal), 1.4 * mixed], axis=1)
    return maps / np.sqrt(np.sqrt(np.sum(maps * maps, axis=1, keepdims=True) + 1e-12))


def _tone(
    brightness: np.ndarray, redness: np.ndarray, yellowness: np.ndarray, seen: np.ndarray
) -> np.ndarray:
    """Each value as points on two circles. The dot product of their means says how far tones overlap."""
    relative = brightness - np.sum(brightness * seen) / np.float32(max(seen.sum(), 1))
    angles = blur(np.stack([2 * relative, 8 * redness, 8 * yellowness]), seen, 1.0)
    angles = np.concatenate([angles, 2 * angles])
    pooling, inside = _regions(*_TONE_REGIONS)
    sums = (
        pooling
        @ (np.concatenate([np.sin(angles), np.cos(angles), np.ones_like(angles[:1])]) * seen)
        @ pooling.T
    )
    left = slice(len(inside) // 2)
    sums = (sums + sums[..., ::-1])[..., left][..., inside[:, left]]
    tones, support = sums[:-1], sums[-1]
    return unit(tones / (np.linalg.norm(tones, axis=0) + 1e-6) * np.minimum(4 * support, 1))


@cache
def _regions(spacing: float, width: float) -> tuple[np.ndarray, np.ndarray]:
    """The matrix that averages pixels into regions along one axis, and which regions lie on the face."""
    centres = _places(int(RECIPE.size * RECIPE.mm_per_pixel / spacing) // 2 * 2, spacing)
    distances = np.subtract.outer(centres, _places(RECIPE.size, RECIPE.mm_per_pixel)) / width
    weights = np.exp(-(distances**2) / 2) * (np.abs(distances) < 4)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32), _inside(centres)


def _places(count: int, spacing: float) -> np.ndarray:
    return (np.arange(count) - (count - 1) / 2) * spacing


def _inside(places: np.ndarray) -> np.ndarray:
    x, y = places, -places[:, None]
    return ((x / _HALF_WIDTH) ** 2 + (y / _HALF_HEIGHT) ** 2 < 1) & (y < _FOREHEAD)

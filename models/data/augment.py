"""Makes a stored image look like another scan of the same person, before it is described."""

from functools import cache
from typing import NamedTuple

import numpy as np

from lbp3d.face.surface import FaceImage
from lbp3d.models.data.distortions import GRID, add_defects, resample, resample_color, view_from_aside
from lbp3d.recipe import Recipe

_NOISE_SIDE = 512


class Strength(NamedTuple):
    """Standard deviations in millimetres and degrees, and shares of the images.

    Attributes:
        moved: the share that is misaligned and warped. Resampling blurs, so some stay as they are.
        shift, turn, zoom: alignment jitter.
        warp: smooth sideways and depth distortion; it is greater about the mouth, as expressions are.
        noise: the most sensor noise.
        turned: the share that is seen from one side, as a turned head is.
        holed: the share with a missing region.
    """

    moved: float
    shift: float
    turn: float
    zoom: float
    warp: float
    noise: float
    turned: float
    holed: float


STRENGTHS = {
    "light": Strength(0.6, shift=1.0, turn=1.2, zoom=0.01, warp=0.7, noise=0.7, turned=0.1, holed=0.2),
    "strong": Strength(0.95, shift=1.5, turn=2.0, zoom=0.015, warp=1.2, noise=1.5, turned=0.6, holed=0.4),
}


def augment(
    images: FaceImage,
    recipe: Recipe,
    strength: Strength | None,
    rng: np.random.Generator,
    framings: np.ndarray | None = None,
) -> FaceImage:
    """New stacks with random defects, or with none if `strength` is None.

    `framings` (N, 4) gives each image's mirroring (0 or 1), zoom, and shift down and right as shares of
    its side. By default a random half of the images is mirrored.
    """
    count = len(images.depth)
    if framings is None:
        if strength is None:
            return images
        framings = np.tile([0.0, 1.0, 0.0, 0.0], (count, 1))
        framings[:, 0] = rng.random(count) < 0.5
    controls, basis = _control_points(framings, recipe, strength, rng).astype(np.float32), _basis(recipe.size)

    depth, measured = np.empty_like(images.depth), np.empty_like(images.measured)
    resample(images.depth, images.measured, controls, basis, depth, measured)
    color = None
    if images.color is not None:
        color = np.empty_like(images.color)
        resample_color(images.color, controls, basis, color)
    if strength is not None:
        _degrade(depth, measured, recipe, strength, rng)
    return FaceImage(depth, measured, color)


def _control_points(
    framings: np.ndarray, recipe: Recipe, strength: Strength | None, rng: np.random.Generator
) -> np.ndarray:
    """(N, 3, grid, grid): the row and column that each point is read from, and the depth added there."""
    count, half = len(framings), (recipe.size - 1) / 2
    down, right = np.meshgrid(*2 * [np.linspace(-half, half, GRID)], indexing="ij")
    mirror, zoom, *shift = framings.T[..., None, None]
    controls = np.zeros((count, 3, GRID, GRID))
    controls[:, 0] = half + down / zoom + shift[0] * recipe.size
    controls[:, 1] = half + right * (1 - 2 * mirror) / zoom + shift[1] * recipe.size
    if strength is not None:
        down, right = down * recipe.mm_per_pixel, right * recipe.mm_per_pixel
        roll, yaw, pitch = np.radians(rng.normal(0, strength.turn, (3, count, 1, 1)))
        growth = rng.normal(0, strength.zoom, (count, 1, 1))
        jitter = np.stack(
            [growth * down + roll * right, growth * right - roll * down, yaw * right + pitch * down], 1
        )
        jitter += rng.normal(0, strength.shift, (count, 3, 1, 1))
        jitter += rng.normal(0, strength.warp, jitter.shape) * np.where(down > 0, 2.0, 1.0)
        jitter[:, :2] /= recipe.mm_per_pixel
        controls += jitter * (rng.random((count, 1, 1, 1)) < strength.moved)
    return controls


def _degrade(
    depth: np.ndarray, measured: np.ndarray, recipe: Recipe, strength: Strength, rng: np.random.Generator
) -> None:
    count, size = len(depth), recipe.size
    turned = rng.random(count) < strength.turned
    yaws, pitches = np.radians(rng.uniform(-1, 1, (2, count)) * [[65], [35]])
    # A sensor reads slanted surfaces too far. The stored scan has such an error, so add only the change.
    slope_errors = rng.uniform(0, 10, count)
    holes = rng.uniform([0, 0, 0.05, 0.05], [1, 1, 0.25, 0.25], (count, 4)) * size
    holes[rng.random(count) >= strength.holed, :2] = -size
    noise = _noise(size)
    scales, corners = rng.integers(len(noise), size=count), rng.integers(_NOISE_SIDE, size=(count, 2))
    amounts = rng.uniform(-strength.noise, strength.noise, count).astype(np.float32)
    view_from_aside(depth, np.flatnonzero(turned), yaws, pitches, slope_errors, recipe.mm_per_pixel)
    add_defects(depth, measured, noise, scales, corners, amounts, holes, recipe.symmetry)


@cache
def _basis(size: int) -> np.ndarray:
    """(grid, size) weights of a natural spline through the control points, which keeps lines straight."""
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(np.linspace(0, size - 1, GRID), np.eye(GRID), bc_type="natural")
    return np.ascontiguousarray(spline(np.arange(size)).T, np.float32)


@cache
def _noise(size: int) -> np.ndarray:
    """Sheets of unit noise, from fine to coarse. Cutting a window costs far less than drawing new noise."""
    from scipy.ndimage import gaussian_filter

    white = np.random.default_rng(0).standard_normal((_NOISE_SIDE + size,) * 2, np.float32)
    sheets = np.stack([gaussian_filter(white, sigma * size / 64) for sigma in (0.8, 1.2, 1.8, 2.7)])
    return sheets / sheets.std(axis=(1, 2), keepdims=True)

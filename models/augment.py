"""Makes a stored image look like another scan of the same person, before it is described."""

from functools import cache
from typing import NamedTuple

import numpy as np

from lbp3d.face.surface import FaceImage
from lbp3d.jit import fast_kernel
from lbp3d.recipe import Recipe

_GRID = 6  # Smooth fields are interpolated from this many control points a side.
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
    count, size = len(images.depth), recipe.size
    if framings is None:
        if strength is None:
            return images
        framings = np.tile([0.0, 1.0, 0.0, 0.0], (count, 1))
        framings[:, 0] = rng.random(count) < 0.5
    controls = _control_points(framings, recipe, strength, rng)
    basis = _basis(size)
    fields = (basis @ controls.astype(np.float32)).reshape(-1, _GRID) @ basis.T
    fields = fields.reshape(count, 3, size, size)

    depth, measured = np.empty_like(images.depth), np.empty_like(images.measured)
    _resample(images.depth, images.measured, fields, depth, measured)
    color = None
    if images.color is not None:
        color = np.empty_like(images.color)
        _resample_color(images.color, fields, color)
    if strength is not None:
        _degrade(depth, measured, recipe, strength, rng)
    return FaceImage(depth, measured, color)


def _control_points(
    framings: np.ndarray, recipe: Recipe, strength: Strength | None, rng: np.random.Generator
) -> np.ndarray:
    """(N, 3, grid, grid): the row and column that each point is read from, and the depth added there."""
    count, half = len(framings), (recipe.size - 1) / 2
    down, right = np.meshgrid(*2 * [np.linspace(-half, half, _GRID)], indexing="ij")
    mirror, zoom, *shift = framings.T[..., None, None]
    controls = np.zeros((count, 3, _GRID, _GRID))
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
    yaws, pitches = np.radians(rng.uniform(-1, 1, (2, count)) * [[65], [35]]) * turned
    # A sensor reads slanted surfaces too far. The stored scan has such an error, so add only the change.
    slope_errors = rng.uniform(0, 10, count) * turned
    holes = rng.uniform([0, 0, 0.05, 0.05], [1, 1, 0.25, 0.25], (count, 4)) * size
    holes[rng.random(count) >= strength.holed, :2] = -size
    noise = _noise(size)
    grains, corners = rng.integers(len(noise), size=count), rng.integers(_NOISE_SIDE, size=(count, 2))
    amounts = rng.uniform(-strength.noise, strength.noise, count).astype(np.float32)
    for n in range(count):
        if turned[n]:
            _view_from_aside(depth[n], yaws[n], pitches[n], slope_errors[n], recipe.mm_per_pixel)
        top, left = corners[n]
        _add_defects(
            depth[n], measured[n], noise[grains[n]], top, left, amounts[n], holes[n], recipe.symmetry
        )


@cache
def _basis(size: int) -> np.ndarray:
    """(size, grid) weights of a natural spline through the control points, which keeps lines straight."""
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(np.linspace(0, size - 1, _GRID), np.eye(_GRID), bc_type="natural")
    return spline(np.arange(size)).astype(np.float32)


@cache
def _noise(size: int) -> np.ndarray:
    """Sheets of unit noise, from fine to coarse. Cutting a window costs far less than drawing new noise."""
    from scipy.ndimage import gaussian_filter

    white = np.random.default_rng(0).standard_normal((_NOISE_SIDE + size,) * 2, np.float32)
    sheets = np.stack([gaussian_filter(white, grain * size / 64) for grain in (0.8, 1.2, 1.8, 2.7)])
    return sheets / sheets.std(axis=(1, 2), keepdims=True)


@fast_kernel
def _resample(
    depth: np.ndarray, measured: np.ndarray, fields: np.ndarray, out: np.ndarray, out_measured: np.ndarray
) -> None:
    size, half = depth.shape[1], np.float32(0.5)
    for n in range(len(depth)):
        image = depth[n]
        for row in range(size):
            for column in range(size):
                y, x = fields[n, 0, row, column], fields[n, 1, row, column]
                value, seen = np.float32(np.nan), False
                if -half < y < size - half and -half < x < size - half:
                    r, c = np.uint32(min(int(y), size - 2)), np.uint32(min(int(x), size - 2))
                    below, beside = r + np.uint32(1), c + np.uint32(1)
                    down, right = y - np.float32(r), x - np.float32(c)
                    top = image[r, c] + right * (image[r, beside] - image[r, c])
                    bottom = image[below, c] + right * (image[below, beside] - image[below, c])
                    value = top + down * (bottom - top)
                    nearest = (below if down > half else r, beside if right > half else c)
                    if np.isnan(value):  # Beside a hole, take the nearest pixel, so that holes do not grow.
                        value = image[nearest]
                    seen = measured[n, nearest[0], nearest[1]]
                out[n, row, column] = value + fields[n, 2, row, column]
                out_measured[n, row, column] = seen


@fast_kernel
def _resample_color(color: np.ndarray, fields: np.ndarray, out: np.ndarray) -> None:
    size = color.shape[1]
    for n in range(len(color)):
        for row in range(size):
            for column in range(size):
                r, c = round(fields[n, 0, row, column]), round(fields[n, 1, row, column])
                inside = 0 <= r < size and 0 <= c < size
                for channel in range(3):
                    out[n, row, column, channel] = color[n, r, c, channel] if inside else 0


@fast_kernel
def _view_from_aside(depth: np.ndarray, yaw: float, pitch: float, slope_error: float, pixel: float) -> None:
    """Drop what a camera at these angles would see edge-on or behind the nose, and add its slope error."""
    size = len(depth)
    across, upward, ahead = np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)
    sine, cosine = abs(np.sin(yaw)), np.cos(yaw)
    source = depth.copy()
    for row in range(size):
        horizon = -np.inf
        for step in range(size):
            column = size - 1 - step if yaw > 0 else step  # Away from the camera.
            centre = source[row, column]
            if np.isnan(centre):
                continue
            dx = (source[row, min(column + 1, size - 1)] - source[row, max(column - 1, 0)]) / (2 * pixel)
            dy = (source[min(row + 1, size - 1), column] - source[max(row - 1, 0), column]) / (2 * pixel)
            dx, dy = 0.0 if np.isnan(dx) else dx, 0.0 if np.isnan(dy) else dy
            frontal = 1 / np.sqrt(1 + dx * dx + dy * dy)
            facing = (dx * across + dy * upward + ahead) * frontal
            projected = step * pixel * cosine - centre * sine
            hidden = facing < 0.2 or projected < horizon
            horizon = max(horizon, projected)
            depth[row, column] = np.nan if hidden else centre + slope_error * (frontal - facing)


@fast_kernel
def _add_defects(
    depth: np.ndarray,
    measured: np.ndarray,
    noise: np.ndarray,
    top: int,
    left: int,
    amount: float,
    hole: np.ndarray,
    symmetry: bool,
) -> None:
    size = len(depth)
    for row in range(size):
        line, grain, seen = depth[row], noise[top + row, left : left + size], measured[row]
        for column in range(size):
            line[column] += amount * grain[column]
        inside = 1 - ((row - hole[0]) / hole[2]) ** 2
        if inside > 0:
            reach = hole[3] * np.sqrt(inside)
            for column in range(max(0, int(hole[1] - reach)), min(size, int(hole[1] + reach))):
                line[column] = np.nan
        for column in range(size):
            seen[column] &= not np.isnan(line[column])
        if symmetry:
            for column in range(size):
                if np.isnan(line[column]):
                    line[column] = line[size - 1 - column]

"""The kernels of augmentation. They work in float32 and in short flat passes, which vectorise."""

import numpy as np

from lbp3d._support.jit import fast_kernel, inlined_kernel

GRID = 6  # Smooth fields are interpolated from this many control points a side.
_ZERO, _HALF, _ONE, _NAN = map(np.float32, (0, 0.5, 1, np.nan))
_LEAST_FACING = np.float32(0.2)  # The cosine below which a sensor gets nothing back from a surface.


@inlined_kernel
def _interpolate(controls: np.ndarray, basis: np.ndarray, fields: np.ndarray) -> None:
    """From (3, grid, grid) control points to (3, S, S) fields: where to read each pixel, and depth to add."""
    size = basis.shape[1]
    lines = np.empty((GRID, size), np.float32)
    for k in range(3):
        lines[:] = _ZERO
        for i in range(GRID):
            for j in range(GRID):
                for column in range(size):
                    lines[i, column] += controls[k, i, j] * basis[j, column]
        for row in range(size):
            for column in range(size):
                total = _ZERO
                for i in range(GRID):
                    total += basis[i, row] * lines[i, column]
                fields[k, row, column] = total


@fast_kernel
def resample(
    depth: np.ndarray,
    measured: np.ndarray,
    controls: np.ndarray,
    basis: np.ndarray,
    out: np.ndarray,
    out_measured: np.ndarray,
) -> None:
    size, area = depth.shape[1], depth.shape[1] ** 2
    width, last = np.float32(size), np.float32(size - 2)
    corners, nearest = np.empty(area, np.uint32), np.empty(area, np.uint32)
    downs, rights = np.empty(area, np.float32), np.empty(area, np.float32)
    tops, bottoms = np.empty(2 * area, np.float32), np.empty(2 * area, np.float32)
    fields = np.empty((3, size, size), np.float32)
    ys, xs, added = fields[0].ravel(), fields[1].ravel(), fields[2].ravel()
    for n in range(len(depth)):
        _interpolate(controls[n], basis, fields)
        for pixel in range(area):
            row = min(max(np.floor(ys[pixel]), _ZERO), last)
            column = min(max(np.floor(xs[pixel]), _ZERO), last)
            down, right = ys[pixel] - row, xs[pixel] - column
            downs[pixel], rights[pixel] = down, right
            corner = row * width + column
            corners[pixel] = np.int32(corner)
            nearest[pixel] = np.int32(corner + np.float32(down > _HALF) * width + np.float32(right > _HALF))

        # Only this pass jumps about in memory, so it does no arithmetic.
        image, was_seen = depth[n].ravel(), measured[n].ravel()
        values, seen = out[n].ravel(), out_measured[n].ravel()
        for pixel in range(area):
            top, bottom = np.uint64(corners[pixel]), np.uint64(corners[pixel]) + np.uint64(size)
            tops[2 * pixel], tops[2 * pixel + 1] = image[top], image[top + np.uint64(1)]
            bottoms[2 * pixel], bottoms[2 * pixel + 1] = image[bottom], image[bottom + np.uint64(1)]
            seen[pixel] = was_seen[nearest[pixel]]

        for pixel in range(area):
            a, b, c, d = tops[2 * pixel], tops[2 * pixel + 1], bottoms[2 * pixel], bottoms[2 * pixel + 1]
            down, right = downs[pixel], rights[pixel]
            upper, lower = a + right * (b - a), c + right * (d - c)
            blend = upper + down * (lower - upper)
            # Beside a hole, take the nearest pixel, so that holes do not grow.
            closest = (d if right > _HALF else c) if down > _HALF else (b if right > _HALF else a)
            inside = (abs(down - _HALF) < _ONE) & (abs(right - _HALF) < _ONE)
            values[pixel] = (closest if np.isnan(blend) else blend) + added[pixel] if inside else _NAN
            seen[pixel] &= inside


@fast_kernel
def resample_color(color: np.ndarray, controls: np.ndarray, basis: np.ndarray, out: np.ndarray) -> None:
    size = color.shape[1]
    fields = np.empty((3, size, size), np.float32)
    for n in range(len(color)):
        _interpolate(controls[n], basis, fields)
        for row in range(size):
            for column in range(size):
                r, c = round(fields[0, row, column]), round(fields[1, row, column])
                inside = 0 <= r < size and 0 <= c < size
                for channel in range(3):
                    out[n, row, column, channel] = color[n, r, c, channel] if inside else 0


@fast_kernel
def view_from_aside(
    depth: np.ndarray,
    chosen: np.ndarray,
    yaws: np.ndarray,
    pitches: np.ndarray,
    errors: np.ndarray,
    pixel: float,
) -> None:
    """Drop what a camera at these angles would see edge-on or behind the nose, and add its slope error."""
    size = depth.shape[1]
    framed, horizons = np.empty((size + 2, size + 2), np.float32), np.empty(size, np.float32)
    framed[:] = _NAN
    for n in chosen:
        image, yaw, pitch = depth[n], yaws[n], pitches[n]
        across, ahead = np.float32(np.sin(yaw) * np.cos(pitch)), np.float32(np.cos(yaw) * np.cos(pitch))
        upward, error, to_slope = np.float32(np.sin(pitch)), np.float32(errors[n]), np.float32(0.5 / pixel)
        for row in range(size):
            for column in range(size):
                framed[row + 1, column + 1] = image[row, column]
        for row in range(size):
            for column in range(size):
                dx = (framed[row + 1, column + 2] - framed[row + 1, column]) * to_slope
                dy = (framed[row + 2, column + 1] - framed[row, column + 1]) * to_slope
                dx, dy = _ZERO if np.isnan(dx) else dx, _ZERO if np.isnan(dy) else dy
                frontal = _ONE / np.sqrt(_ONE + dx * dx + dy * dy)
                facing = (dx * across + dy * upward + ahead) * frontal
                image[row, column] += _NAN if facing < _LEAST_FACING else error * (frontal - facing)

        sine, stride = np.float32(abs(np.sin(yaw))), np.float32(pixel * np.cos(yaw))
        horizons[:] = -np.inf
        for step in range(size):
            away = np.uint64(size - 1 - step if yaw > 0 else step)  # Columns, going away from the camera.
            for row in range(size):
                projected = np.float32(step) * stride - framed[row + 1, away + np.uint64(1)] * sine
                if projected < horizons[row]:
                    image[row, away] = _NAN
                horizons[row] = projected if projected > horizons[row] else horizons[row]


@fast_kernel
def add_defects(
    depth: np.ndarray,
    measured: np.ndarray,
    noise: np.ndarray,
    scales: np.ndarray,
    corners: np.ndarray,
    amounts: np.ndarray,
    holes: np.ndarray,
    symmetry: bool,
) -> None:
    """Add a window of a sheet of noise to each image, and cut an ellipse: its centre, then its radii."""
    size = depth.shape[1]
    for n in range(len(depth)):
        sheet, top, left, amount, hole = noise[scales[n]], corners[n, 0], corners[n, 1], amounts[n], holes[n]
        for row in range(size):
            line, window, seen = depth[n, row], sheet[top + row, left : left + size], measured[n, row]
            for column in range(size):
                line[column] += amount * window[column]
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

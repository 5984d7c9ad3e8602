"""Light that bounces from one part of a person to another before it returns to a time-of-flight sensor.

The sides of the nose, the eye sockets and the jaw get much of their light that way, so they read too far by
several millimetres, and by an amount that changes as the head turns.
"""

import numpy as np

from lbp3d._support.jit import fast_kernel
from lbp3d.geometry.camera import Camera
from lbp3d.synthetic.sensors import Sensor

# All lengths are in millimetres.
_PATCH = 9.0  # The side of the patches that pass light on.
_FARTHEST_SOURCE, _FARTHEST_RECEIVER = 300.0, 150.0  # Behind the nose tip.
_GRAZING = 0.1  # A surface that faces the sensor by a smaller cosine is an edge between two.
_F = np.float32
_PATH_IN_SKIN = _F(20)  # Light wanders under the skin before it leaves again.
_SOFTENING = _F(30)  # In mm²: a patch is not a point, so it is never infinitely near.


def multipath_error(depth: np.ndarray, reflectance: np.ndarray, camera: Camera, sensor: Sensor) -> np.ndarray:
    """How much too far each pixel of a true `depth` reads, from one bounce among the surfaces in view."""
    cells = np.empty((*depth.shape, 8), _F)
    _describe(np.ascontiguousarray(camera.unproject(depth), _F), cells)
    facing, stride = cells[..., 6], max(round(_PATCH / sensor.pixel), 1)
    cells[..., 7] *= _F(sensor.interreflection * stride**2 / np.pi) * reflectance * facing
    is_lit = (depth < sensor.distance + _FARTHEST_SOURCE) & (facing > _GRAZING)
    sources = cells[::stride, ::stride][is_lit[::stride, ::stride]]
    sources[:, 6] = np.linalg.norm(sources[:, :3], axis=1)

    receives, errors = depth < sensor.distance + _FARTHEST_RECEIVER, np.zeros_like(depth)
    indirect, delayed = _gather(cells[receives], sources.T.copy())
    direct = np.maximum(facing[receives], _GRAZING) ** _F(sensor.gloss)
    errors[receives] = delayed / (direct + indirect)
    return errors


@fast_kernel
def _describe(points: np.ndarray, cells: np.ndarray) -> None:
    """Each pixel's point, unit normal, cosine to the line of sight, and area."""
    height, width = points.shape[:2]
    for row in range(height):
        for column in range(width):
            above, below = points[max(row - 1, 0), column], points[min(row + 1, height - 1), column]
            left, right = points[row, max(column - 1, 0)], points[row, min(column + 1, width - 1)]
            a, b, c = below[0] - above[0], below[1] - above[1], below[2] - above[2]
            d, e, f = right[0] - left[0], right[1] - left[1], right[2] - left[2]
            nx, ny, nz = b * f - c * e, c * d - a * f, a * e - b * d
            size = np.sqrt(nx * nx + ny * ny + nz * nz) + _F(1e-9)
            x, y, z = points[row, column, 0], points[row, column, 1], points[row, column, 2]
            facing = -(nx * x + ny * y + nz * z) / (size * np.sqrt(x * x + y * y + z * z))
            for index, value in enumerate((x, y, z, nx / size, ny / size, nz / size, facing, size / _F(4))):
                cells[row, column, index] = value


@fast_kernel
def _gather(receivers: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """(2, N): the light that each receiver gets from the sources, and that light times its error.

    `sources` has a row each for the point, the normal, the range and the power. Nothing casts a shadow.
    """
    sums = np.empty((2, len(receivers)), _F)
    for i in range(len(receivers)):
        x, y, z, nx, ny, nz = receivers[i, :6]
        own_range, light, delayed = np.sqrt(x * x + y * y + z * z), _F(0), _F(0)
        for j in range(sources.shape[1]):
            dx, dy, dz = sources[0, j] - x, sources[1, j] - y, sources[2, j] - z
            squared = dx * dx + dy * dy + dz * dz + _SOFTENING
            arriving = max(nx * dx + ny * dy + nz * dz, _F(0))
            leaving = max(-(sources[3, j] * dx + sources[4, j] * dy + sources[5, j] * dz), _F(0))
            share = sources[7, j] * arriving * leaving / (squared * squared)
            light += share
            delayed += share * (sources[6, j] + np.sqrt(squared) + _PATH_IN_SKIN - own_range)
        sums[0, i], sums[1, i] = light, delayed / 2  # The sensor halves the path, out and back.
    return sums

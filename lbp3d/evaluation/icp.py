"""The ICP baseline: how far apart two surfaces stay after the best rigid motion."""

from collections.abc import Callable, Sequence

import numpy as np

from lbp3d._support.jit import fast_kernel, inlined_kernel
from lbp3d.face import cylinder
from lbp3d.face.appearance import normals_of
from lbp3d.face.surface import Face
from lbp3d.geometry.filters import smooth

_HALF_WIDTH, _HALF_HEIGHT = 91.0, 110.0
_PROBE_CELLS = np.s_[::4, ::4]
# For each round of alignment, the gap in mm at which a point counts half.
_ROUNDS = (5.0, 2.5)
# The gap in mm, and the difference of unit normals, beyond which the cost grows only slowly.
_GAP_SCALE, _NORMAL_SCALE = 2.5, 0.2


def icp(gallery: Sequence[Face]) -> Callable[[Face], np.ndarray]:
    """Robust point-to-plane ICP. The score falls with the gaps and tilts that remain."""
    surfaces = np.stack([_surface(face) for face in gallery])

    def scores(probe: Face) -> np.ndarray:
        cells = _surface(probe)[_PROBE_CELLS]
        cells, motions = cells[cells[..., 6] > 0], np.zeros((len(surfaces), 6))
        for limit in _ROUNDS:
            systems, _ = _compare(cells, surfaces, motions, limit)
            motions += np.linalg.solve(systems[..., :6] + np.eye(6), systems[..., 6:])[..., 0]
        return -_compare(cells, surfaces, motions, _ROUNDS[-1])[1]

    return scores


def _surface(face: Face) -> np.ndarray:
    """(ROWS, COLUMNS, 7): each cell's point, its normal, and its weight, which is 0 where it was not seen."""
    points = cylinder.to_points(np.where(np.isnan(face.radius), np.nan, smooth(face.radius, 1.5)[0]))
    normals = normals_of(cylinder.to_points(smooth(face.radius, 2.0)[0]))
    inside = (points[..., 0] / _HALF_WIDTH) ** 2 + (points[..., 1] / _HALF_HEIGHT) ** 2 < 1
    # Sensors err most where they see the skin at a slant.
    weights = np.nan_to_num(inside * np.sqrt(np.clip(normals @ face.viewpoint, 0, 1)))
    return np.dstack([points, normals, weights]).astype(np.float32)


@fast_kernel
def _compare(
    cells: np.ndarray, surfaces: np.ndarray, motions: np.ndarray, limit: float
) -> tuple[np.ndarray, np.ndarray]:
    """Move the cells onto each surface, by a small rotation vector and a translation.

    Returns each surface's normal equations for the next step, and its mean cost. A cell's partner is the
    one in the same place on the cylinder, which needs no search.
    """
    systems, costs = np.zeros((len(surfaces), 6, 7)), np.zeros(len(surfaces))
    for index, surface in enumerate(surfaces):
        motion, total = motions[index], 0.0
        for cell in cells:
            x, y, z = _turned(motion, cell[0], cell[1], cell[2])
            x, y, z = x + motion[3], y + motion[4], z + motion[5]
            column = np.arctan2(x, z - cylinder.AXIS_Z) / cylinder.CELL_ANGLE + cylinder.COLUMNS / 2
            row = (cylinder.TOP - y) / cylinder.CELL_HEIGHT + 0.5
            if not (0 <= column < cylinder.COLUMNS and 0 <= row < cylinder.ROWS):
                continue
            partner = surface[int(row), int(column)]
            weight = cell[6] * partner[6]
            if weight == 0:
                continue
            nx, ny, nz = np.float64(partner[3]), np.float64(partner[4]), np.float64(partner[5])
            gap = (partner[0] - x) * nx + (partner[1] - y) * ny + (partner[2] - z) * nz
            own = _turned(motion, cell[3], cell[4], cell[5])
            tilt = (own[0] - nx) ** 2 + (own[1] - ny) ** 2 + (own[2] - nz) ** 2
            costs[index] += weight * np.log((1 + (gap / _GAP_SCALE) ** 2) * (1 + tilt / _NORMAL_SCALE**2))
            total += weight
            terms = (y * nz - z * ny, z * nx - x * nz, x * ny - y * nx, nx, ny, nz, gap)
            trust = weight / (1 + (gap / limit) ** 2)
            for i in range(6):
                for j in range(7):
                    systems[index, i, j] += trust * terms[i] * terms[j]
        costs[index] = costs[index] / total if total else np.nan
    return systems, costs


@inlined_kernel
def _turned(motion: np.ndarray, x: float, y: float, z: float) -> tuple[float, float, float]:
    a, b, c = motion[0], motion[1], motion[2]
    return x + b * z - c * y, y + c * x - a * z, z + a * y - b * x

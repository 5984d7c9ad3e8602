"""The grid that holds a face: distances from a vertical axis inside the head.

Unlike a frontal depth image it keeps the sides of the face, which are all that a profile shows.
"""

import numpy as np

SHAPE = ROWS, COLUMNS = 136, 160
AXIS_Z = -105.0
TOP = 96.0
CELL_HEIGHT = 1.5
CELL_ANGLE = np.radians(1.05)

_ANGLES = ((np.arange(COLUMNS) - (COLUMNS - 1) / 2) * CELL_ANGLE).astype(np.float32)
_SINES, _COSINES = np.sin(_ANGLES), np.cos(_ANGLES)
_HEIGHTS = (TOP - CELL_HEIGHT * np.arange(ROWS, dtype=np.float32))[:, None]


def to_points(radius: np.ndarray) -> np.ndarray:
    """Turn a map of radii into (ROWS, COLUMNS, 3) points."""
    points = np.empty((*SHAPE, 3), np.float32)
    points[..., 0], points[..., 1], points[..., 2] = radius * _SINES, _HEIGHTS, radius * _COSINES + AXIS_Z
    return points


def to_cells(points: np.ndarray) -> np.ndarray:
    """Turn (N, 3) points into column, row and minus the radius, which draws the outermost on top."""
    x, y, z = np.asarray(points, np.float32).T
    z = np.where((z > AXIS_Z) & (np.abs(y) < 125) & (np.abs(x) < 160), z - AXIS_Z, np.nan)
    columns = np.arctan(x / z) / float(CELL_ANGLE) + (COLUMNS - 1) / 2
    rows = np.where(np.isnan(z), z, (TOP - y) / CELL_HEIGHT)
    return np.stack([columns, rows, -np.sqrt(x * x + z * z)], axis=1)

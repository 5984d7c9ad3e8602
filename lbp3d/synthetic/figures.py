"""A whole figure around a normalised face, so that it can walk with no morphable model."""

import numpy as np

from lbp3d.face import cylinder
from lbp3d.face.surface import Face
from lbp3d.geometry.filters import smooth
from lbp3d.synthetic import props
from lbp3d.synthetic.fields import smoothstep
from lbp3d.synthetic.mesh import FOLLOW, Mesh, join, sheet, tube

_SKIN = (0.8, 0.62, 0.52)
# The skull is an egg about the cylinder's axis: the height of its middle, and its half-sizes in mm.
_SKULL_LEVEL, _SKULL_WIDTH, _SKULL_HEIGHT, _SKULL_LENGTH = 15, 76, 120, 95
_ROWS_ABOVE, _COLUMNS_BESIDE = 26, 92  # They continue the cylinder over the crown and round the back.
_LIPS = -33.0  # The height at which they part.


def figure_of(face: Face, rng: np.random.Generator) -> Mesh:
    """The face on a plain skull, with a neck and a torso. The face should have been seen from the front."""
    radius = np.pad(face.radius, ((_ROWS_ABOVE, 0), (_COLUMNS_BESIDE,) * 2), constant_values=np.nan)
    rows, columns = np.indices(radius.shape)
    heights = cylinder.TOP - cylinder.CELL_HEIGHT * (rows - _ROWS_ABOVE)
    angles = (columns - columns.mean()) * cylinder.CELL_ANGLE
    girth = np.sqrt(np.maximum(1 - ((heights - _SKULL_LEVEL) / _SKULL_HEIGHT) ** 2, 0))
    skull = girth / np.hypot(np.sin(angles) / _SKULL_WIDTH, np.cos(angles) / _SKULL_LENGTH)
    nearby, support = smooth(radius - skull, 8.0)
    radius = np.where(np.isnan(radius), skull + np.nan_to_num(nearby) * np.minimum(2.5 * support, 1), radius)
    grid = np.stack([radius * np.sin(angles), heights, radius * np.cos(angles) + cylinder.AXIS_Z], axis=-1)
    neck = tube([(0, -40, -125), (0, -150, -150)], 52, sides=16)
    head = sheet(grid[::2, ::2], _SKIN, follow=1)
    return join([head, sheet(neck, _SKIN), *props.clothes(np.zeros(3), rng)])


def with_open_mouth(figure: Mesh, opening: float) -> Mesh:
    """Lower the jaw by so many millimetres."""
    vertices = figure.vertices.copy()
    jaw = smoothstep(vertices[:, 1], _LIPS + 4, _LIPS - 8) * smoothstep(vertices[:, 2], -110, -40)
    vertices[:, 1:3] -= (opening * jaw * vertices[:, FOLLOW])[:, None] * (1, 0.4)
    return figure._replace(vertices=vertices)

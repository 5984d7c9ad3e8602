"""Giving a real face another expression, as training augmentation."""

from dataclasses import replace

import numpy as np

from lbp3d.face import cylinder
from lbp3d.face.surface import Face
from lbp3d.face.template import template
from lbp3d.geometry.filters import resample, resample_color
from lbp3d.geometry.raster import rasterize


def with_expression(face: Face, rng: np.random.Generator) -> Face:
    """Move the skin as one of the template's example expressions moves the mean face's."""
    mean = template()
    weights = mean.expression_examples[rng.integers(len(mean.expression_examples))]
    rest = cylinder.to_cells(mean.points)
    moved = cylinder.to_cells(mean.points + np.tensordot(weights, mean.expression, 1))
    # For each cell of the new face: how far the skin rose, and which cell it came from.
    flow = rasterize(
        np.hstack([moved, rest[:, 2:] - moved[:, 2:], rest[:, :2]]), mean.triangles, cylinder.SHAPE
    )
    origins = flow[..., 2:].reshape(-1, 2)

    def carried(values: np.ndarray) -> np.ndarray:
        return resample(values.astype(np.float32), origins).reshape(cylinder.SHAPE)

    radius = carried(face.radius) + flow[..., 1]
    color = None if face.color is None else resample_color(face.color, origins).reshape(face.color.shape)
    return replace(
        face, radius=radius, measured=(carried(face.measured) > 0.5) & np.isfinite(radius), color=color
    )

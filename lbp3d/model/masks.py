"""Telling a surgical mask from skin. The template fits a mask well enough to take it for a face."""

from dataclasses import replace
from functools import cache

import numpy as np

from lbp3d.face import cylinder
from lbp3d.face.surface import Face
from lbp3d.face.template import load_arrays, template
from lbp3d.model.geometry import Shape

# Heights above the nose tip, in millimetres: of the eyes, and of a mask's upper edge.
_EYE_LEVEL, _MASK_TOP = 35.0, 14.0


def mask_signs(shape: Shape) -> np.ndarray:
    """The numbers whose weighted sum is the log odds of a mask: cloth bridges the hollows below the eyes."""
    return np.append(shape.relief[template().points[:, 1] < _EYE_LEVEL], np.float32(1))


def wears_mask(shape: Shape) -> bool:
    return bool(mask_signs(shape) @ _sign_weights() > 0)


def above_mask(face: Face) -> Face:
    """The face with the region that a mask covers left unseen."""
    bare = cylinder.to_points(face.radius)[..., 1] > _MASK_TOP
    radius = np.where(bare, face.radius, np.float32(np.nan))
    return replace(face, radius=radius, measured=face.measured & bare)


@cache
def _sign_weights() -> np.ndarray:
    return load_arrays("masks.npz")["weights"]

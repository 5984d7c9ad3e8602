"""Descriptor images with the parameters that a recipe gives them."""

import numpy as np

from lbp3d.descriptors.image import descriptor_image
from lbp3d.recipe import Neighbourhood, Recipe


def descriptor_codes(stream: str, depth: np.ndarray, recipe: Recipe) -> np.ndarray:
    """The descriptor images of "3dlbp" or "sigmoid" for (..., S, S) depth, with the recipe's parameters."""
    near = neighbourhood_of(stream, recipe)
    return descriptor_image(depth, stream, near.radius, near.points, near.step, jobs=1)


def neighbourhood_of(stream: str, recipe: Recipe) -> Neighbourhood:
    return recipe.sigmoid if stream == "sigmoid" else recipe.lbp

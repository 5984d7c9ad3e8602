"""Depth images that are already normalised: frontal, cropped to the face, and filling the recipe's view."""

from pathlib import Path

import numpy as np
from PIL import Image

from lbp3d._support.failures import source_name
from lbp3d._support.files import PathLike
from lbp3d.errors import NoFaceError
from lbp3d.face.surface import FaceImage
from lbp3d.geometry.filters import smooth
from lbp3d.geometry.rotation import rotation_matrix
from lbp3d.geometry.splat import MERGE_DISTANCE, splat
from lbp3d.limits import MAX_PIXELS, MAX_SCAN_BYTES
from lbp3d.readers import contents
from lbp3d.readers.color import companion
from lbp3d.readers.options import Reading
from lbp3d.readers.registry import reader_for
from lbp3d.recipe import Recipe
from lbp3d.scan import Scan

# The 2019 paper's images have 70 mm in 255 grey levels.
MM_PER_GREY_LEVEL = 70 / 255
_SMALLEST_SIDE = 8
_LEAST_RELIEF, _MOST_RELIEF = 1.5, 2000.0


def read_aligned(source: PathLike | np.ndarray | Scan, recipe: Recipe, reading: Reading) -> FaceImage:
    """Resize a normalised image to the recipe, in millimetres behind the nose tip."""
    name = source_name(source)
    with contents.reading(name):
        if isinstance(source, Scan):
            values, color = source.depth, source.color
        elif isinstance(source, np.ndarray):
            values, color = source, None
        else:
            path = Path(source)
            contents.check_file(path, MAX_SCAN_BYTES)
            values = reader_for(path)(path, False).depth
            color = companion(path) if reading.color else None
        depth = _resized(_millimetres(values, reading.depth_scale), recipe.size)
        third = recipe.size // 3
        middle = depth[third:-third, third:-third]
        if np.isnan(middle).all():
            raise NoFaceError(f"{name}: has no depth in its middle; --aligned needs the face centred")
        relief = np.nanmax(depth) - np.nanmin(depth)
        if not _LEAST_RELIEF <= relief <= _MOST_RELIEF:
            raise contents.Unusable(f"spans {relief:.3g} mm in depth, which no face does; set --depth-scale")
    # A face bulges toward the viewer, which tells a range image, where bright is near, from distances.
    if np.nanmean(middle) > np.nanmean(depth) + 0.02 * relief:
        depth *= -1
    depth -= np.nanmin(middle)
    if color is not None:
        channels = [_resized(color[..., channel].astype(np.float32), recipe.size) for channel in range(3)]
        color = np.nan_to_num(np.dstack(channels)).round().astype(np.uint8)
    return FaceImage(depth, np.isfinite(depth), color)


def _millimetres(values: np.ndarray | None, scale: float | None) -> np.ndarray:
    if values is not None and values.ndim == 3 and (values[..., :3] == values[..., :1]).all():
        values = values[..., 0]
    if (
        values is None
        or values.ndim != 2
        or min(values.shape) < _SMALLEST_SIDE
        or values.dtype.kind not in "iuf"
    ):
        raise contents.Unusable("is not a grey depth image, which --aligned needs; leave --aligned out")
    contents.check_limit(values.size, MAX_PIXELS, "pixels")
    with np.errstate(over="ignore"):
        depth = (values * (scale or (MM_PER_GREY_LEVEL if values.dtype == np.uint8 else 1.0))).astype(
            np.float32
        )
    missing = ~np.isfinite(depth)
    # Where NaN marks what is missing, zero is a depth: that of the nose tip, in a store's own images.
    depth[missing if missing.any() else values == 0] = np.nan
    return depth


def _resized(image: np.ndarray, size: int) -> np.ndarray:
    """Fit the longer side to `size`, keeping the shape of the face and keeping holes from spreading."""
    if image.shape == (size, size):
        return image
    height, width = (max(1, round(side * size / max(image.shape))) for side in image.shape)
    total, weight = (
        np.asarray(Image.fromarray(plane).resize((width, height), Image.Resampling.BILINEAR))
        for plane in (np.nan_to_num(image), np.isfinite(image).astype(np.float32))
    )
    square = np.full((size, size), np.nan, np.float32)
    top, left = (size - height) // 2, (size - width) // 2
    np.divide(total, weight, out=square[top : top + height, left : left + width], where=weight > 0.5)
    return square


def turn_aligned(image: FaceImage, recipe: Recipe, rotation: tuple[float, float, float]) -> FaceImage:
    """Lift an aligned image to a surface, turn that about the nose tip, and draw it again."""
    if not any(rotation):
        return image
    rows, columns = np.nonzero(np.isfinite(image.depth))
    to_millimetres = np.array([recipe.mm_per_pixel, -recipe.mm_per_pixel, -1])
    centre = np.array([(recipe.size - 1) / 2, (recipe.size - 1) / 2, 0])
    points = (np.column_stack([columns, rows, image.depth[rows, columns]]) - centre) * to_millimetres
    samples = points @ rotation_matrix(*rotation).T / to_millimetres + centre
    if image.color is not None:
        samples = np.hstack([samples, image.color[rows, columns]])
    drawn = splat(samples, image.depth.shape, max(MERGE_DISTANCE, 3 * recipe.mm_per_pixel))
    depth, measured = drawn[..., 0].copy(), np.isfinite(drawn[..., 0])
    around, support = smooth(depth, 1.0)
    np.copyto(depth, around, where=~measured & (support > 0.5))
    color = None if image.color is None else np.nan_to_num(drawn[..., 1:]).round().astype(np.uint8)
    return FaceImage(depth, measured, color)

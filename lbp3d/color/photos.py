"""Colour photographs that have no depth, put into the frame of a rendered face."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from lbp3d._support.files import PathLike
from lbp3d.color.detector import detect_eyes
from lbp3d.errors import NoFaceError
from lbp3d.face import template
from lbp3d.face.surface import FaceImage
from lbp3d.readers import read_color
from lbp3d.readers.contents import Unusable, reading
from lbp3d.readers.text import first_file, numbers_in, read_sidecar
from lbp3d.recipe import Recipe

# Of the usual 68 points: the corners of each eye, the nose tip, and each corner of the mouth.
_FIVE_OF_68 = [[36, 39], [42, 45], [30, 30], [48, 48], [54, 54]]
# The RMS misfit, in millimetres, past which points are not a face's. A profile stays under it.
_WORST_MISFIT = 26.0
_COARSEST_MM_PER_PIXEL = 12.0
# Any letter but an exponent's marks a title or a header.
_WORD = re.compile(r"[^\W\deE_]")


def align_photo(
    photo: PathLike | np.ndarray, recipe: Recipe, landmarks: ArrayLike | None = None
) -> FaceImage:
    """Turn, scale and crop a photograph as `Face.render` would show that face. Its depth is all missing.

    Args:
        photo: a file, or (H, W, 3) uint8 RGB.
        landmarks: (5, 2) or (68, 2) columns and rows. The five are the eyes, the nose tip and the corners
            of the mouth, each pair from left to right in the picture. By default they come from X.pts or
            X.landmarks.txt beside X.jpg, or else from the face detector.

    Raises:
        NoFaceError: if the detector finds no face.
    """
    name = "the array" if isinstance(photo, np.ndarray) else photo
    pixels = photo if isinstance(photo, np.ndarray) else read_color(photo)
    if landmarks is None and not isinstance(photo, np.ndarray):
        landmarks = _landmarks_beside(Path(photo))
    with reading(name):
        if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
            raise Unusable(f"is {pixels.dtype} of shape {pixels.shape}; pass (H, W, 3) uint8 RGB")
        if landmarks is None and (landmarks := _detected_landmarks(pixels)) is None:
            raise NoFaceError(f"{name}: no face found; crop it closer, or give its landmarks in a .pts file")
        color = _warp(pixels, *_similarity(np.asarray(landmarks, float), pixels.shape), recipe)
    face = np.isfinite(template.mean_depth(recipe))
    return FaceImage(np.full(face.shape, np.nan, np.float32), np.zeros_like(face), color * face[..., None])


def landmark_file(photo: Path) -> Path | None:
    return first_file(photo.with_suffix(suffix) for suffix in (".pts", ".landmarks.txt"))


def _landmarks_beside(photo: Path) -> np.ndarray | None:
    path = landmark_file(photo)
    if path is None:
        return None
    with reading(path):
        lines = [line for line in read_sidecar(path).splitlines() if not _WORD.search(line)]
        numbers = numbers_in("\n".join(lines))
        if len(numbers) not in (10, 136):
            raise Unusable(
                f"holds {len(numbers)} numbers; give the x and y of 5 or 68 points, a point a line"
            )
    # The .pts format counts pixels from 1.
    return np.reshape(numbers, (-1, 2)) - (path.suffix.lower() == ".pts")


def _detected_landmarks(pixels: np.ndarray) -> np.ndarray | None:
    """The mean face's five points, with its eyes on those that the detector finds."""
    eyes = detect_eyes(pixels)
    if eyes is None:
        return None
    mean_face = _five(template.landmarks()).conj()
    points = eyes[0] + (mean_face - mean_face[0]) * (eyes[1] - eyes[0]) / (mean_face[1] - mean_face[0])
    return np.column_stack([points.real, points.imag])


def _five(points: np.ndarray) -> np.ndarray:
    """The five points as complex numbers, for which turning and scaling is one product."""
    points = points[_FIVE_OF_68].mean(axis=1) if len(points) == 68 else points
    return points[:, 0] + 1j * points[:, 1]


def _similarity(landmarks: np.ndarray, shape: tuple[int, ...]) -> tuple[complex, complex]:
    """The least-squares a and b of photograph = a · face + b, where the face's y points down."""
    if landmarks.shape not in ((5, 2), (68, 2)) or not np.isfinite(landmarks).all():
        raise Unusable(f"has landmarks of shape {landmarks.shape}; give 5 or 68 finite columns and rows")
    found, mean_face = _five(landmarks), _five(template.landmarks()).conj()
    spread, expected = found - found.mean(), mean_face - mean_face.mean()
    factor = np.vdot(expected, spread) / np.vdot(expected, expected)
    misfit = np.sqrt(np.mean(np.abs(spread / factor - expected) ** 2))
    inside = 0 <= found.mean().real < shape[1] and 0 <= found.mean().imag < shape[0]
    sized = 1 / _COARSEST_MM_PER_PIXEL < abs(factor) < max(shape) / 50
    if not (inside and sized and misfit < _WORST_MISFIT):
        raise Unusable("has landmarks that mark no face in it; give pixels, x first, in the documented order")
    return factor, found.mean() - factor * mean_face.mean()


def _warp(pixels: np.ndarray, factor: complex, origin: complex, recipe: Recipe) -> np.ndarray:
    from PIL import Image

    # Averaging blocks first keeps a large photograph's fine detail from aliasing.
    block = max(1, round(abs(factor) * recipe.mm_per_pixel))
    step = factor * recipe.mm_per_pixel / block
    half = recipe.size * recipe.mm_per_pixel / 2
    # Pillow measures from the corner of the first pixel, not from its centre.
    corner = (origin + 0.5 + 0.5j - factor * complex(half, half + recipe.centre_y)) / block
    matrix = (step.real, -step.imag, corner.real, step.imag, step.real, corner.imag)
    image = Image.fromarray(pixels.clip(1)).reduce(block)  # Black is kept for what was not seen.
    size = (recipe.size, recipe.size)
    return np.asarray(image.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR))

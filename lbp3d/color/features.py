"""A face's colour as a vector, and whether the picture is good enough to go by."""

import numpy as np

from lbp3d.color.embedder import OnnxEmbedder
from lbp3d.color.lighting import blur, log_channels, seen_pixels
from lbp3d.color.texture import RECIPE, built_in_features, face_region
from lbp3d.errors import InputError
from lbp3d.face.appearance import COARSE, Appearance, is_bgr
from lbp3d.face.surface import Face
from lbp3d.recipe import Recipe

# For each measure, the values at which colour is worthless and at which it is fully trusted.
_SEEN_SHARE = (0.25, 0.7)
_BRIGHTNESS = (12, 36)
_CLIPPED_SHARE = (0.85, 0.4)
_CONTRAST = (0.02, 0.05)
_GRAIN_TO_CONTRAST = (1.9, 1.1)
_AGREEMENT_WITH_SHAPE = (0.35, 0.47)


def describe(face: Face, embedder: OnnxEmbedder | None = None) -> np.ndarray:
    """A float32 unit vector, to be compared by its dot product; zeros for a face with no colour."""
    return describe_picture(_picture(face, recipe_for(embedder)), embedder)


def recipe_for(embedder: OnnxEmbedder | None = None) -> Recipe:
    """How a face must be drawn, or a photograph aligned, for `describe_picture`."""
    return RECIPE if embedder is None else embedder.recipe


def describe_picture(color: np.ndarray, embedder: OnnxEmbedder | None = None) -> np.ndarray:
    """`describe`, for the (S, S, 3) uint8 colour of a FaceImage. Black pixels were not seen."""
    size = recipe_for(embedder).size
    if color.shape != (size, size, 3) or color.dtype != np.uint8:
        raise InputError(
            f"color: got {color.dtype} of shape {color.shape}; draw it with recipe_for(embedder)"
        )
    return built_in_features(color) if embedder is None else embedder.embed(color)


def quality(face: Face) -> float:
    """From 0, for colour that is missing, dark, blown out, blank, noise, BGR or out of place, to 1."""
    if face.color is None or is_bgr(face.color):
        return 0.0
    color, region = _picture(face, RECIPE), face_region()
    seen = seen_pixels(color) & region
    if not seen.any():
        return 0.0
    brightest, logs = color[seen].max(axis=1), log_channels(color)
    # Noise averages away over a centimetre, while eyes, brows and shading do not.
    contrast = np.sqrt(blur(logs, seen, 4.0)[:, seen].var(axis=1).mean())
    grain = np.sqrt(np.mean((logs - blur(logs, seen, 1.5))[:, seen] ** 2))
    appearance = Appearance(np.where(seen_pixels(face.color), face.radius, np.nan), face.viewpoint)
    measures = [
        ((seen | seen[:, ::-1]).sum() / region.sum(), _SEEN_SHARE),
        (np.median(brightest), _BRIGHTNESS),
        (np.mean(brightest >= 250), _CLIPPED_SHARE),
        (contrast, _CONTRAST),
        (grain / (contrast + 1e-6), _GRAIN_TO_CONTRAST),
        (appearance.agreement(face.color[COARSE]), _AGREEMENT_WITH_SHAPE),
    ]
    worst = min((value - worthless) / (trusted - worthless) for value, (worthless, trusted) in measures)
    return float(np.clip(worst, 0, 1))


def _picture(face: Face, recipe: Recipe) -> np.ndarray:
    color = None if face.color is None else face.render(recipe).color
    return np.zeros((recipe.size, recipe.size, 3), np.uint8) if color is None else color

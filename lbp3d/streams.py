"""What each stream's network is fed. Training and inference both come through `network_input`."""

import numpy as np

from lbp3d._support.jit import kernel
from lbp3d.color.lighting import normalize_lighting
from lbp3d.descriptors.codes import descriptor_codes, neighbourhood_of
from lbp3d.errors import InputError
from lbp3d.face.surface import FaceImage
from lbp3d.face.template import mean_depth
from lbp3d.recipe import Recipe

DEPTH_STREAMS = ("3dlbp", "sigmoid", "depth")
STREAMS = (*DEPTH_STREAMS, "color")

# People differ from the mean face by a few millimetres, and turned views by a few centimetres.
_RESIDUAL_MM = 8.0
_RELIEF_MM = 35.0
_DEPTH_CLIP = 4.0
_HALF_LEVELS_IN_ONE = 8
_ZERO_LEVEL = 16  # As a byte, so that no level is negative.
_EACH_BYTE = np.uint64(0x0101010101010101)


def network_input(stream: str, images: FaceImage, recipe: Recipe, *, raw: bool = False) -> np.ndarray:
    """Turn a FaceImage of (N, S, S) stacks into (N, S, S, C) float32 of about unit size, 0 where missing.

    | Stream | Channels | With `raw`, for the papers' networks |
    |---|---|---|
    | 3dlbp, sigmoid | a signed level for each neighbour, and the mask | the four planes, from 0 to 1 |
    | depth | the difference from the mean face, and the mask | depth about its own mean |
    | color | RGB normalised for lighting | the same |

    The mask is 1 where the sensor measured.
    """
    if stream not in STREAMS:
        raise InputError(f"stream: got {stream!r}; choose from {', '.join(STREAMS)}")
    if stream == "color":
        if images.color is None:
            raise InputError("the colour stream got faces with no colour; read them with --color")
        return normalize_lighting(images.color)
    depth = np.ascontiguousarray(images.depth, np.float32)
    measured = np.ascontiguousarray(images.measured, bool).reshape(-1)
    if stream == "depth":
        inputs = _depth_input(depth, measured, recipe, raw)
        return inputs[..., :1].copy() if raw else inputs
    codes, points = descriptor_codes(stream, depth, recipe), neighbourhood_of(stream, recipe).points
    if raw:
        return np.multiply(codes, 1 / (2**points - 1), dtype=np.float32)
    return _levels(codes, depth, measured, points, stream == "sigmoid")


def _depth_input(depth: np.ndarray, measured: np.ndarray, recipe: Recipe, raw: bool) -> np.ndarray:
    # Images that came aligned are not in the mean face's frame.
    if raw or recipe.aligned:
        present = np.isfinite(depth)
        total = np.where(present, depth, 0).sum(axis=(-2, -1), keepdims=True)
        reference = total / np.maximum(present.sum(axis=(-2, -1), keepdims=True), 1).astype(np.float32)
        unit = _RELIEF_MM
    else:
        reference, unit = mean_depth(recipe), _RESIDUAL_MM
    inputs = np.empty((*depth.shape, 2), np.float32)
    _scale((depth - reference).reshape(-1), measured, np.float32(1 / unit), inputs.reshape(-1))
    return inputs


@kernel
def _scale(residuals: np.ndarray, measured: np.ndarray, factor: np.float32, inputs: np.ndarray) -> None:
    limit, zero = np.float32(_DEPTH_CLIP), np.float32(0)
    for pixel in range(len(residuals)):
        value = residuals[pixel] * factor
        present = abs(value) < np.inf
        inputs[2 * pixel] = min(max(value, -limit), limit) if present else zero
        inputs[2 * pixel + 1] = present & measured[pixel]


def _levels(
    codes: np.ndarray, depth: np.ndarray, measured: np.ndarray, points: int, sigmoid: bool
) -> np.ndarray:
    """Each level is first a byte, so that one 64-bit word decodes eight neighbours at once."""
    inputs = np.empty((*depth.shape, points + 1), np.float32)
    # A pixel's last word may reach into the next pixel, so the first words are written last.
    levels = np.empty(inputs.size + 8, np.uint8)
    for first in reversed(range(0, points, 8)):
        words = np.ndarray(depth.size, np.uint64, levels, first, (points + 1,))
        shift, masks = 32 - points + first, levels[points :: points + 1]
        _decode(codes.reshape(-1), depth.reshape(-1), measured, shift, sigmoid, words, masks)
    _widen(levels, inputs.reshape(-1))
    return inputs


@kernel
def _spread(code: np.uint32, shift: int) -> np.uint64:
    """Eight bits of a code, the highest first, as the bytes of a word."""
    eight = (np.uint64(code) << np.uint64(shift) >> np.uint64(24)) & np.uint64(255)
    return (eight * np.uint64(0x8040201008040201) >> np.uint64(7)) & _EACH_BYTE


@kernel
def _decode(
    codes: np.ndarray,
    depth: np.ndarray,
    measured: np.ndarray,
    shift: int,
    sigmoid: bool,
    words: np.ndarray,
    masks: np.ndarray,
) -> None:
    """Bytes count half levels, from _ZERO_LEVEL."""
    flat = _EACH_BYTE * np.uint64(_ZERO_LEVEL)
    # A loop that stored straight into `words` and `masks`, which interleave, would not vectorise.
    decoded, seen = np.empty(len(depth), np.uint64), np.empty(len(depth), np.uint8)
    for pixel in range(len(depth)):
        sizes = np.uint64(0)
        for plane in range(1, 4):
            sizes = (sizes + _spread(codes[4 * pixel + plane], shift)) << np.uint64(1)
        # A sigmoid bin already rises with depth, and is centred. A 3DLBP magnitude needs its sign.
        positive = _spread(codes[4 * pixel], shift) * np.uint64(255)
        signed = flat + (sizes & positive) - (sizes & ~positive)
        word = flat + sizes - _EACH_BYTE * np.uint64(7) if sigmoid else signed
        present = abs(depth[pixel]) < np.inf
        decoded[pixel] = word if present else flat
        seen[pixel] = _ZERO_LEVEL + _HALF_LEVELS_IN_ONE * (present & measured[pixel])
    for pixel in range(len(depth)):
        words[pixel], masks[pixel] = decoded[pixel], seen[pixel]


@kernel
def _widen(levels: np.ndarray, inputs: np.ndarray) -> None:
    for place in range(len(inputs)):
        inputs[place] = (np.float32(levels[place]) - np.float32(_ZERO_LEVEL)) * np.float32(
            1 / _HALF_LEVELS_IN_ONE
        )

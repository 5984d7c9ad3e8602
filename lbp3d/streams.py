"""What each stream's network is fed. Training and inference both come through `network_input`."""

import numpy as np

from lbp3d.color.lighting import normalize_lighting
from lbp3d.descriptors import descriptor_image
from lbp3d.errors import InputError
from lbp3d.face.surface import FaceImage
from lbp3d.face.template import mean_depth
from lbp3d.jit import kernel
from lbp3d.recipe import Neighbourhood, Recipe

DEPTH_STREAMS = ("3dlbp", "sigmoid", "depth")
STREAMS = (*DEPTH_STREAMS, "color")

# People differ from the mean face by a few millimetres, and turned views by a few centimetres.
_RESIDUAL_MM = 8.0
_RELIEF_MM = 35.0
_DEPTH_CLIP = 4.0
_LEVELS_IN_ONE = 4.0


def descriptor_codes(stream: str, depth: np.ndarray, recipe: Recipe) -> np.ndarray:
    """The descriptor images of "3dlbp" or "sigmoid" for (..., S, S) depth, with the recipe's parameters."""
    near = _neighbourhood(stream, recipe)
    return descriptor_image(depth, stream, near.radius, near.points, near.step, jobs=1)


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
    codes, points = descriptor_codes(stream, depth, recipe), _neighbourhood(stream, recipe).points
    if raw:
        return np.multiply(codes, 1 / (2**points - 1), dtype=np.float32)
    inputs = np.empty((*depth.shape, points + 1), np.float32)
    bits = tuple(np.uint32(1 << k) for k in reversed(range(points)))
    _decode(codes.reshape(-1), depth.reshape(-1), measured, bits, stream == "sigmoid", inputs.reshape(-1))
    return inputs


def _neighbourhood(stream: str, recipe: Recipe) -> Neighbourhood:
    return recipe.sigmoid if stream == "sigmoid" else recipe.lbp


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


@kernel
def _decode(
    codes: np.ndarray,
    depth: np.ndarray,
    measured: np.ndarray,
    bits: tuple[np.uint32, ...],
    sigmoid: bool,
    inputs: np.ndarray,
) -> None:
    """`bits` is a tuple so that its length is known when compiling, which vectorises the inner loop."""
    points = len(bits)
    zero = np.float32(0)
    for pixel in range(len(depth)):
        present = abs(depth[pixel]) < np.inf
        unit = np.float32(1 / _LEVELS_IN_ONE) if present else zero
        # A sigmoid bin already rises with depth, and is centred. A 3DLBP magnitude needs its sign.
        middle, negative_unit = (np.float32(3.5), unit) if sigmoid else (zero, -unit)
        sign, high, mid, low = (
            codes[4 * pixel],
            codes[4 * pixel + 1],
            codes[4 * pixel + 2],
            codes[4 * pixel + 3],
        )
        for k in range(points):
            bit = bits[k]
            size = (
                (np.float32(4) if high & bit else zero)
                + (np.float32(2) if mid & bit else zero)
                + (np.float32(1) if low & bit else zero)
            )
            inputs[(points + 1) * pixel + k] = (size - middle) * (unit if sign & bit else negative_unit)
        inputs[(points + 1) * pixel + points] = present & measured[pixel]

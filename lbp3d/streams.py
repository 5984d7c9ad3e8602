"""What each stream's network is fed. Training and inference both come through `network_input`."""

from collections.abc import Callable
from functools import partial

import numpy as np

from lbp3d._support.jit import kernel
from lbp3d._support.plugins import import_object
from lbp3d.color.lighting import normalize_lighting
from lbp3d.descriptors.codes import descriptor_codes, neighbourhood_of
from lbp3d.errors import InputError
from lbp3d.face.surface import FaceImage
from lbp3d.face.template import mean_depth
from lbp3d.recipe import Recipe

DEPTH_STREAMS = ("3dlbp", "sigmoid", "depth")
STREAMS = (*DEPTH_STREAMS, "color")
_RESERVED_NAMES = (*STREAMS, "geometry", "fused")

# From a FaceImage of (N, S, S) stacks to a network's input, (N, S, S, C).
Descriptor = Callable[[FaceImage, Recipe], np.ndarray]

# People differ from the mean face by a few millimetres, and turned views by a few centimetres.
_RESIDUAL_MM = 8.0
_RELIEF_MM = 35.0
_DEPTH_CLIP = 4.0
_HALF_LEVELS_IN_ONE = 8
_ZERO_LEVEL = 16  # As a byte, so that no level is negative.
_EACH_BYTE = np.uint64(0x0101010101010101)


def takes_raw_input(architecture: str) -> bool:
    """The papers' networks take planes as intensities; the others take them decoded."""
    return architecture in ("paper", "paper-1conv", "paper-2conv", "deep")


def register_descriptor(descriptor: Descriptor | str) -> str:
    """Let this process train and run a stream with your own descriptor. Returns the stream's name.

    Args:
        descriptor: a function, or its `module:name`. Its own name becomes that of the stream.
    """
    function = import_object(descriptor) if isinstance(descriptor, str) else descriptor
    name = getattr(function, "__name__", "")
    if not is_stream_name(name) or name in _RESERVED_NAMES:
        raise InputError(
            f"{name or function!r} cannot name a stream; pass a function that is made with `def`, "
            f"and is called none of {', '.join(_RESERVED_NAMES)}"
        )
    _DESCRIPTORS[name] = partial(_checked, function)
    return name


def is_stream_name(name: str) -> bool:
    return name in STREAMS or name.isidentifier()


def check_stream(stream: str, source: str = "stream") -> None:
    """Raise InputError unless the stream's descriptor is ours, or has been registered."""
    if stream not in _DESCRIPTORS:
        raise InputError(
            f"{source}: needs the descriptor {stream!r}, which is none of {', '.join(_DESCRIPTORS)}; "
            f"pass --descriptor MODULE:{stream}, or call register_descriptor"
        )


def network_input(stream: str, images: FaceImage, recipe: Recipe, *, raw: bool = False) -> np.ndarray:
    """Turn a FaceImage of (N, S, S) stacks into (N, S, S, C) float32 of about unit size, 0 where missing.

    | Stream | Channels | With `raw`, for the papers' networks |
    |---|---|---|
    | 3dlbp, sigmoid | a signed level for each neighbour, and the mask | the four planes, from 0 to 1 |
    | depth | the difference from the mean face, and the mask | depth about its own mean |
    | color | RGB normalised for lighting | the same |
    | a registered descriptor | what it returns | the same |

    The mask is 1 where the sensor measured.
    """
    check_stream(stream)
    descriptor = _RAW_DESCRIPTORS[stream] if raw and stream in _RAW_DESCRIPTORS else _DESCRIPTORS[stream]
    depth, measured = np.ascontiguousarray(images.depth, np.float32), np.asarray(images.measured, bool)
    return descriptor(images._replace(depth=depth, measured=measured), recipe)


def _checked(descriptor: Descriptor, images: FaceImage, recipe: Recipe) -> np.ndarray:
    """A user's descriptor gets copies, which it may change. It may leave NaN where depth is missing."""
    copies = FaceImage(images.depth.copy(), images.measured.copy())
    inputs = np.asarray(descriptor(copies, recipe), np.float32)
    if inputs.shape[:-1] != images.depth.shape:
        raise InputError(
            f"the descriptor {descriptor.__name__} returned the shape {inputs.shape} for images of shape "
            f"{images.depth.shape}; return that shape and a last axis of channels"
        )
    return np.nan_to_num(inputs, posinf=0, neginf=0)


def _color(images: FaceImage, recipe: Recipe) -> np.ndarray:
    if images.color is None:
        raise InputError("the colour stream got faces with no colour; read them with --color")
    return normalize_lighting(images.color)


def _planes(method: str, images: FaceImage, recipe: Recipe) -> np.ndarray:
    highest = 2 ** neighbourhood_of(method, recipe).points - 1
    return np.multiply(descriptor_codes(method, images.depth, recipe), 1 / highest, dtype=np.float32)


def _residual_depth(images: FaceImage, recipe: Recipe) -> np.ndarray:
    if recipe.aligned:  # Such images are not in the mean face's frame.
        return _scaled_depth(images, _own_mean(images.depth), _RELIEF_MM)
    return _scaled_depth(images, mean_depth(recipe), _RESIDUAL_MM)


def _centred_depth(images: FaceImage, recipe: Recipe) -> np.ndarray:
    return _scaled_depth(images, _own_mean(images.depth), _RELIEF_MM)[..., :1].copy()


def _own_mean(depth: np.ndarray) -> np.ndarray:
    present = np.isfinite(depth)
    total = np.where(present, depth, 0).sum(axis=(-2, -1), keepdims=True)
    return total / np.maximum(present.sum(axis=(-2, -1), keepdims=True), 1).astype(np.float32)


def _scaled_depth(images: FaceImage, reference: np.ndarray, unit: float) -> np.ndarray:
    scaled = (images.depth - reference) * np.float32(1 / unit)
    present = np.isfinite(scaled)
    clipped = np.where(present, scaled.clip(-_DEPTH_CLIP, _DEPTH_CLIP), 0)
    return np.stack([clipped, present & images.measured], axis=-1, dtype=np.float32)


def _levels(method: str, images: FaceImage, recipe: Recipe) -> np.ndarray:
    """Decode the planes. Each level is first a byte, so that one 64-bit word decodes eight neighbours."""
    depth, measured, points = images.depth, images.measured.ravel(), neighbourhood_of(method, recipe).points
    codes, sigmoid = descriptor_codes(method, depth, recipe), method == "sigmoid"
    inputs = np.empty((*depth.shape, points + 1), np.float32)
    levels = np.empty(inputs.size + 8, np.uint8)
    # A kernel that stored straight into `levels`, where words and masks interleave, would not vectorise.
    words, masks = np.empty(depth.size, np.uint64), np.empty(depth.size, np.uint8)
    # A pixel's last word may reach into the next pixel, so the first words are written last.
    for first in reversed(range(0, points, 8)):
        _decode(codes.ravel(), depth.ravel(), measured, 32 - points + first, sigmoid, words, masks)
        np.ndarray(depth.size, np.uint64, levels, first, (points + 1,))[:] = words
    levels[points : inputs.size : points + 1] = masks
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
    """Each byte of `words` and `masks` is a number of half levels, plus _ZERO_LEVEL."""
    flat = _EACH_BYTE * np.uint64(_ZERO_LEVEL)
    for pixel in range(len(depth)):
        sizes = np.uint64(0)
        for plane in range(1, 4):
            sizes = (sizes + _spread(codes[4 * pixel + plane], shift)) << np.uint64(1)
        # A sigmoid bin already rises with depth, and is centred. A 3DLBP magnitude needs its sign.
        positive = _spread(codes[4 * pixel], shift) * np.uint64(255)
        signed = flat + (sizes & positive) - (sizes & ~positive)
        word = flat + sizes - _EACH_BYTE * np.uint64(7) if sigmoid else signed
        present = abs(depth[pixel]) < np.inf
        words[pixel] = word if present else flat
        masks[pixel] = _ZERO_LEVEL + _HALF_LEVELS_IN_ONE * (present & measured[pixel])


@kernel
def _widen(levels: np.ndarray, inputs: np.ndarray) -> None:
    for place in range(len(inputs)):
        inputs[place] = (np.float32(levels[place]) - np.float32(_ZERO_LEVEL)) * np.float32(
            1 / _HALF_LEVELS_IN_ONE
        )


_DESCRIPTORS: dict[str, Descriptor] = {
    "3dlbp": partial(_levels, "3dlbp"),
    "sigmoid": partial(_levels, "sigmoid"),
    "depth": _residual_depth,
    "color": _color,
}
_RAW_DESCRIPTORS: dict[str, Descriptor] = {
    "3dlbp": partial(_planes, "3dlbp"),
    "sigmoid": partial(_planes, "sigmoid"),
    "depth": _centred_depth,
}

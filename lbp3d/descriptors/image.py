"""`descriptor_image`: checks and converts its input, and shares the kernel's work among threads."""

import math
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from lbp3d._support.parallel import cores, ordered_map
from lbp3d.descriptors.kernel import code_range
from lbp3d.descriptors.plan import make_plan
from lbp3d.descriptors.simd import LANES
from lbp3d.errors import InputError
from lbp3d.limits import MAX_DESCRIPTOR_PIXELS, MAX_DESCRIPTOR_SIDE, MAX_RADIUS

METHODS = ("3dlbp", "sigmoid")
_PIXELS_WORTH_A_THREAD = 2**19
# The built-in types come first, since testing against the abstract ones takes a microsecond.
_WHOLE, _REAL = int | Integral, int | float | Real


def descriptor_image(
    depth: ArrayLike,
    method: str = "3dlbp",
    radius: float | None = None,
    points: int = 8,
    step: float = 1.0,
    *,
    jobs: int | None = None,
    out: np.ndarray | None = None,
) -> np.ndarray:
    """The four code planes of a depth image or a stack (Cardia Neto et al. 2019).

    Each neighbour gives x = (neighbour − centre) / `step`, and one bit to each plane; the first neighbour,
    at the top left, is the most significant, and the rest follow clockwise. x is 0 for a neighbour that
    touches a missing pixel or leaves the image. A missing centre is 0 in all four planes.

    Args:
        depth: (..., H, W) of any real dtype. NaN, infinity and masked values are missing; 0 is not.
        method: "3dlbp" rounds x (ties to even) to d in ±7, and codes d ≥ 0 and the three bits of |d|.
            "sigmoid" codes x ≥ 0 and the three bits of min(7, floor(8 / (1 + exp(−x)))).
        radius: None for the 3×3 square, or the radius in pixels of a circle that is sampled bilinearly.
        points: the number of neighbours on the circle, from 1 to 32.
        step: the depth difference that counts as 1.
        jobs: the most threads to use; all cores by default. Small inputs use one.
        out: a C-contiguous array to fill and return. Reusing one saves the cost of fresh memory.

    Returns:
        (..., H, W, 4) of the smallest unsigned dtype that holds `points` bits.

    >>> descriptor_image([[93, 90, 88], [99, 90, 80], [95, 91, 89]])[1, 1].tolist()
    [199, 19, 177, 159]
    """
    _check_options(method, radius, points, step, jobs)
    images = _as_images(depth)
    codes = _result(images, np.min_scalar_type(2 ** int(points) - 1), out)
    if images.size == 0:
        return codes
    radius = None if radius is None else float(radius)
    plan = make_plan(method, radius, int(points), float(step), *images.shape[-2:], images.dtype)
    pixels, flat_codes = images.reshape(-1), np.asarray(codes).reshape(-1)
    pixels.flags.writeable = False  # Of our own view. Numba would compile again for a read-only input.
    # The kernel codes whole vectors, so the last few pixels go through a spare one.
    whole = pixels.size - pixels.size % LANES
    if whole < pixels.size:
        spare = np.empty(4 * LANES, codes.dtype)
        code_range(pixels, plan, whole, whole + LANES, spare)
        flat_codes[4 * whole :] = spare[: 4 * (pixels.size - whole)]
    if whole < 2 * _PIXELS_WORTH_A_THREAD:
        code_range(pixels, plan, 0, whole, flat_codes)
        return codes
    threads = min(whole // _PIXELS_WORTH_A_THREAD, int(jobs or cores()))
    share = LANES * math.ceil(whole / threads / LANES)

    def code_share(start: int) -> None:
        code_range(pixels, plan, start, min(start + share, whole), flat_codes[4 * start :])

    list(ordered_map(code_share, range(0, whole, share), jobs=threads))
    return codes


def _result(images: np.ndarray, dtype: np.dtype, out: np.ndarray | None) -> np.ndarray:
    shape = (*images.shape, 4)
    if out is None:
        return np.empty(shape, dtype)
    if not (isinstance(out, np.ndarray) and out.shape == shape and out.dtype == dtype and out.flags.carray):
        raise InputError(f"out: does not fit; pass a writable, C-contiguous {dtype} array of shape {shape}")
    if np.may_share_memory(out, images):
        raise InputError("out: overlaps depth; pass an array of its own")
    return out


def check_points(points: object) -> None:
    if not isinstance(points, _WHOLE) or not 1 <= int(points) <= 32:
        raise InputError(f"points: got {points!r}; pass a whole number from 1 to 32")


def _check_options(method: object, radius: object, points: object, step: object, jobs: object) -> None:
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(f"method: got {method!r}; pass {' or '.join(map(repr, METHODS))}")
    check_points(points)
    if radius is None and points != 8:
        raise InputError(f"points: got {points}, but the 3×3 square has 8; pass a radius too")
    if radius is not None and not (isinstance(radius, _REAL) and 0 < float(radius) <= MAX_RADIUS):
        raise InputError(f"radius: got {radius!r}; pass None, or a number above 0 and up to {MAX_RADIUS}")
    if not (isinstance(step, _REAL) and 0 < float(step) < math.inf):
        raise InputError(f"step: got {step!r}; pass a finite number above 0")
    if jobs is not None and not (isinstance(jobs, _WHOLE) and int(jobs) >= 1):
        raise InputError(f"jobs: got {jobs!r}; pass None, or a whole number from 1 up")


def _as_images(depth: ArrayLike) -> np.ndarray:
    """Contiguous float32 where that holds every value of the dtype, else float64. Frames stay uint16."""
    try:
        images = np.asanyarray(depth)
    except ValueError as error:
        raise InputError("depth: its rows differ in length; pass an array of shape (..., H, W)") from error
    if images.dtype.kind not in "biuf":
        raise InputError(f"depth: got dtype {images.dtype}; pass an array of real numbers")
    if images.ndim < 2:
        raise InputError(f"depth: got shape {images.shape}; pass an image (H, W) or a stack (..., H, W)")
    if max(images.shape[-2:]) > MAX_DESCRIPTOR_SIDE or images.size > MAX_DESCRIPTOR_PIXELS:
        raise InputError(
            f"depth: shape {images.shape} is past the limit of {MAX_DESCRIPTOR_SIDE:,} pixels a side "
            f"or {MAX_DESCRIPTOR_PIXELS:,} in all; pass it in parts"
        )
    dtype = np.float32 if np.can_cast(images.dtype, np.float32) else np.float64
    if type(images) is not np.ndarray:  # Perhaps masked; numpy.ma is too slow to load for every call.
        images = np.ma.filled(images.astype(dtype), np.nan)
    images = np.ascontiguousarray(images, np.uint16 if images.dtype == np.uint16 else dtype)
    return images if images.flags.aligned else images.copy()

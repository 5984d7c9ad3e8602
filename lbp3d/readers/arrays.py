"""What an array holds, judged by its shape: a depth frame or points."""

import re
from collections.abc import Mapping

import numpy as np

from lbp3d.limits import MAX_PIXELS
from lbp3d.readers.contents import Contents, Unusable, check_limit, excerpt

WIDEST_POINT_LIST = 24  # A table with more columns is a depth frame.

_FEWEST_VALUES = 256  # Matrices and lists of landmarks have fewer than any scan.
_NAMED_AS_NO_SCAN = re.compile(
    r"(?<![a-z])(rgba?|bgra?|colou?rs?|texture|ir|infrared|amplitude|intensity|conf|confidence|mask|alpha"
    r"|faces|triangles|normals|landmarks|uvs?)(?![a-z])"
)
_MOST_NAMES_LISTED = 8


def from_array(array: np.ndarray) -> Contents:
    """Take (H, W) depth, or points as (N, 3), (3, N), (H, W, 3) or records of x, y and z."""
    if array.dtype.names:
        array = _from_records(array)
    if array.dtype.kind not in "iuf":
        raise Unusable(f"holds {array.dtype.name} values; depth and points must be real numbers")
    if array.ndim > 2:
        array = array.squeeze()
    if array.ndim == 3 and array.shape[2] in (3, 4):
        if array.itemsize == 1:
            return Contents(depth=array)
        check_limit(array.shape[0] * array.shape[1], MAX_PIXELS, "points")
        depth = _only_plane(array)
        return Contents(points=array[..., :3].reshape(-1, 3)) if depth is None else Contents(depth=depth)
    if array.ndim == 3 and len(array) == 3 and (depth := _only_plane(np.moveaxis(array, 0, 2))) is not None:
        return Contents(depth=depth)
    if array.ndim != 2 or array.shape[1] < 3 or array.size == 0:
        raise Unusable(f"has shape {array.shape}; give one (H, W) depth frame, or (N, 3) points")
    if array.shape[1] <= WIDEST_POINT_LIST:
        return Contents(points=array[:, :3])
    if len(array) == 3:
        return Contents(points=array.T)
    return Contents(depth=array)


def from_channels(image: np.ndarray) -> Contents:
    """Take (H, W, 3 or 4) from a format that is also used for photographs."""
    contents = from_array(image)
    # Points about a camera's axis have negative coordinates, and colours have none.
    if contents.points is not None and not (contents.points < 0).any():
        raise Unusable("is a colour picture, which holds no true distances; save the depth in one channel")
    return contents


def from_named_arrays(arrays: Mapping[str, np.ndarray]) -> Contents:
    """Take the only one of a file's arrays that could be a scan, or those named x, y and z."""
    by_plain_name = {name.lower(): array for name, array in arrays.items()}
    if by_plain_name.keys() >= set("xyz") and len({by_plain_name[axis].shape for axis in "xyz"}) == 1:
        return from_array(np.stack([by_plain_name[axis].ravel() for axis in "xyz"], axis=1))
    fitting = [name for name, array in arrays.items() if len(arrays) == 1 or _could_be_a_scan(name, array)]
    if len(fitting) == 1:
        return from_array(arrays[fitting[0]])
    shown = (fitting or list(arrays))[:_MOST_NAMES_LISTED]
    listed = ", ".join(f"{excerpt(name)} {arrays[name].shape}" for name in shown)
    if fitting:
        raise Unusable(
            f"holds several arrays that could be the scan: {listed}; save one in a file of its own"
        )
    raise Unusable(f"holds no scan, only {listed or 'other things'}; save (H, W) depth, or (N, 3) points")


def check_spread(points: np.ndarray) -> None:
    """Refuse many points that span no surface, as when a column was saved three times."""
    if len(points) < _FEWEST_VALUES:
        return
    # At random, since a regular step could pick one column of a grid.
    sample = points[np.random.default_rng(0).integers(len(points), size=_FEWEST_VALUES)].astype(float)
    widest, second, _ = np.linalg.svd(sample - sample.mean(0), compute_uv=False)
    if second <= 1e-6 * widest:
        raise Unusable("its points all lie on one line; check that its columns are x, y and z")


def _could_be_a_scan(name: str, array: np.ndarray) -> bool:
    if array.size < _FEWEST_VALUES or array.itemsize == 1 or _NAMED_AS_NO_SCAN.search(name.lower()):
        return False
    try:
        from_array(array)
    except Unusable:
        return False
    return True


def _from_records(records: np.ndarray) -> np.ndarray:
    """(N, 3) points. pyrealsense2's vertices have three fields that bear NumPy's default names."""
    fields = {name.lower(): name for name in records.dtype.names or ()}
    axes = list(fields) if list(fields) == ["f0", "f1", "f2"] else list("xyz")
    if not fields.keys() >= set(axes):
        raise Unusable(f"holds records of {excerpt(', '.join(fields))}; points need the fields x, y and z")
    return np.stack([records[fields[axis]].ravel() for axis in axes], axis=1)


def _only_plane(image: np.ndarray) -> np.ndarray | None:
    """The depth in an image whose first three channels repeat it, or of which it fills only one."""
    first, *others = [plane for plane in np.moveaxis(image, 2, 0)[:3] if plane.any()] or [image[..., 0]]
    return first if all(np.array_equal(first, other, equal_nan=True) for other in others) else None

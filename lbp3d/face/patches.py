"""What the locator looks at: places that stick out, and a head-sized patch of depth about each."""

import numpy as np

from lbp3d._support.jit import fast_kernel, inlined_kernel
from lbp3d.geometry.camera import Camera, Intrinsics

MAX_CANDIDATES = 400
# The network can point at a nose from anywhere in a cell of this size, in mm.
_COARSE_CELL = np.array([48, 48, 96], np.float32)
# Past this pixel size, in mm, a face is under 25 pixels wide and tells nobody apart.
COARSEST_PIXEL = 6.0
_NEAREST = 100.0
_RING_RADIUS, _CELL, _SLOTS = 16.0, 24.0, 1 << 14
_RING = np.array([(np.cos(a), np.sin(a)) for a in np.arange(8) * np.pi / 4], np.float32)
# So many mm to each side of a nose, in some direction, nothing lies within the clearance of its depth.
_CLEAR_RADIUS, _CLEARANCE, _BLOCK = 110.0, 50.0, 8
_HALF_RING = np.array([(np.cos(a), np.sin(a)) for a in np.arange(8) * np.pi / 8], np.float32)

# Samples lie 5 mm apart at the centre, where the nose is, and reach 115 mm, past the edge of the face.
_STEPS = np.linspace(-1, 1, 20)
_OFFSETS = (47 * _STEPS + 68 * _STEPS**3).astype(np.float32)
PATCH_SIZE = len(_OFFSETS) ** 2


def find_candidates(depth: np.ndarray, camera: Camera) -> np.ndarray:
    """(N, 3) places from which to look for a nose, nearest first."""
    return thin_out(find_protrusions(depth, camera), MAX_CANDIDATES)


def find_protrusions(depth: np.ndarray, camera: Camera) -> np.ndarray:
    """(N, 3) points that stand out from a ring about them, one to a small cell of space, nearest first.

    Order by distance, and not by height, keeps a noisy wall from crowding out the face before it.
    """
    slots = np.zeros((_SLOTS, 4), np.float32)
    _fill_slots(depth, camera.intrinsics, _clear_blocks(depth, camera), slots)
    slots = slots[slots[:, 0] > 0]
    return slots[np.argsort(-slots[:, 0], kind="stable"), 1:]


def thin_out(places: np.ndarray, most: int) -> np.ndarray:
    """At most so many of the first places. If there are more, only one in each coarse cell counts."""
    if len(places) > most:
        cells = (places // _COARSE_CELL).astype(int) @ (1, 1 << 16, 1 << 32)
        places = places[np.sort(np.unique(cells, return_index=True)[1])]
    return places[:most]


def ray_frames(centres: np.ndarray) -> np.ndarray:
    """For each point, the rotation whose columns are right, up, and the direction to the camera."""
    x, y, z = (-centres / np.linalg.norm(centres, axis=1, keepdims=True)).T
    flat = np.hypot(x, z)
    rows = [(z / flat, -x * y / flat, x), (np.zeros_like(x), flat, y), (-x / flat, -y * z / flat, z)]
    return np.array(rows).transpose(2, 0, 1)


def cut_patches(depth: np.ndarray, camera: Camera, centres: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """(N, PATCH_SIZE) distances behind each centre, squeezed into −1 to 1. Missing counts as far."""
    centres, frames = (np.ascontiguousarray(array, np.float32) for array in (centres, frames))
    patches = np.empty((len(centres), PATCH_SIZE), np.float32)
    _cut(depth, camera.intrinsics, centres, frames, patches)
    return np.maximum(patches, -1, out=patches)


def _clear_blocks(depth: np.ndarray, camera: Camera) -> np.ndarray:
    """The top left pixel of each block that is well before what lies on two opposite sides of it.

    A head is, and a floor or a wall is not. Each block counts as its nearest point, which closes small holes.
    """
    nearest = depth[::2, ::2]
    for axis in range(2):
        nearest = np.fmin.reduceat(nearest, range(0, nearest.shape[axis], _BLOCK // 2), axis)
    clear = np.zeros(nearest.shape, bool)
    _mark_clear(np.ascontiguousarray(nearest), camera.fx / _BLOCK, clear)
    return np.column_stack(np.nonzero(clear)) * _BLOCK


@fast_kernel
def _mark_clear(depth: np.ndarray, focal: float, clear: np.ndarray) -> None:
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            distance = depth[row, column]
            reach, limit = _CLEAR_RADIUS * focal / distance + 0.5, distance + _CLEARANCE
            for k in range(len(_HALF_RING) if distance > _NEAREST else 0):
                down, across = reach * _HALF_RING[k, 1], reach * _HALF_RING[k, 0]
                one = _at(depth, row + 0.5 + down, column + 0.5 + across)
                other = _at(depth, row + 0.5 - down, column + 0.5 - across)
                clear[row, column] |= not (one < limit or other < limit)


@inlined_kernel
def _at(depth: np.ndarray, row: float, column: float) -> np.float32:
    inside = 0 <= row < depth.shape[0] and 0 <= column < depth.shape[1]
    return depth[int(row), int(column)] if inside else np.float32(np.nan)


@fast_kernel
def _fill_slots(depth: np.ndarray, intrinsics: Intrinsics, blocks: np.ndarray, slots: np.ndarray) -> None:
    fx, fy, cx, cy = intrinsics
    height, width = depth.shape
    for block in range(len(blocks)):
        top, left = blocks[block, 0], blocks[block, 1]
        for row in range(top, min(top + _BLOCK, height), 2):
            for column in range(left, min(left + _BLOCK, width), 2):
                distance = depth[row, column]
                if not _NEAREST < distance < COARSEST_PIXEL * fx:
                    continue
                # Look at most every 3 mm: at each second, fourth or eighth pixel.
                size = distance / fx
                if (row | column) & (1 if size > 1.45 else 3 if size > 0.7 else 7):
                    continue
                reach, total = _RING_RADIUS / size, 0.0
                for k in range(8):
                    ring = _at(depth, row + 0.5 + reach * _RING[k, 1], column + 0.5 + reach * _RING[k, 0])
                    drop = ring - distance
                    total += -22.0 if drop < -22 else drop if drop < 18 else 18.0
                if total > 8 * 3.0:
                    x, y = (column - cx) * size, (cy - row) * distance / fy
                    layer = int(distance / 60)
                    cell = int(x / _CELL + 4096) + 97 * int(y / _CELL + 4096) + 7919 * layer
                    rank = total + 200 * max(1000 - layer, 0)
                    slot = slots[cell % _SLOTS]
                    if rank > slot[0]:
                        slot[0], slot[1], slot[2], slot[3] = rank, x, y, -distance


@fast_kernel
def _cut(
    depth: np.ndarray, intrinsics: Intrinsics, centres: np.ndarray, frames: np.ndarray, patches: np.ndarray
) -> None:
    fx, fy, cx, cy = intrinsics
    height, width = depth.shape
    for n in range(len(centres)):
        centre, frame = centres[n], frames[n]
        distance = np.sqrt(centre[0] ** 2 + centre[1] ** 2 + centre[2] ** 2)
        for i, up in enumerate(_OFFSETS):
            for j, right in enumerate(_OFFSETS):
                x = centre[0] + right * frame[0, 0] + up * frame[0, 1]
                y = centre[1] + right * frame[1, 0] + up * frame[1, 1]
                inverse = -1 / (centre[2] + right * frame[2, 0] + up * frame[2, 1])
                column, row = cx + 0.5 + fx * x * inverse, cy + 0.5 - fy * y * inverse
                value = np.float32(1)
                if 0 <= row < height and 0 <= column < width:
                    behind = np.float32((depth[int(row), int(column)] * inverse - 1) * distance)
                    if behind < 200:
                        value = np.float32(1.25) * behind / (abs(behind) + np.float32(50))
                patches[n, i * len(_OFFSETS) + j] = value

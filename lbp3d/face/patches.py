"""What the locator looks at: places that stick out, and a head-sized patch of depth about each."""

import numpy as np

from lbp3d._support.jit import fast_kernel
from lbp3d.geometry.camera import Camera, Intrinsics

MAX_CANDIDATES = 3200
# Past this pixel size, in mm, a face is under 25 pixels wide and tells nobody apart.
COARSEST_PIXEL = 6.0
_NEAREST = 100.0
_RING_RADIUS, _CELL, _SLOTS = 16.0, 24.0, 1 << 14
_RING = np.array([(np.cos(a), np.sin(a)) for a in np.arange(8) * np.pi / 4], np.float32)

# Samples lie 5 mm apart at the centre, where the nose is, and reach 115 mm, past the edge of the face.
_STEPS = np.linspace(-1, 1, 20)
_OFFSETS = (47 * _STEPS + 68 * _STEPS**3).astype(np.float32)
PATCH_SIZE = len(_OFFSETS) ** 2


def find_candidates(depth: np.ndarray, camera: Camera) -> np.ndarray:
    """(N, 3) points that stand out from a ring about them, one to a small cell of space, nearest first.

    Order by distance, and not by height, keeps a noisy wall from crowding out the face before it.
    """
    slots = _protrusions(depth, camera.intrinsics)
    slots = slots[slots[:, 0] > 0]
    return slots[np.argsort(-slots[:, 0], kind="stable")[:MAX_CANDIDATES], 1:]


def ray_frames(centres: np.ndarray) -> np.ndarray:
    """For each point, the rotation whose columns are right, up, and the direction to the camera."""
    x, y, z = (-centres / np.linalg.norm(centres, axis=1, keepdims=True)).T
    flat = np.hypot(x, z)
    rows = [(z / flat, -x * y / flat, x), (np.zeros_like(x), flat, y), (-x / flat, -y * z / flat, z)]
    return np.array(rows).transpose(2, 0, 1)


def cut_patches(depth: np.ndarray, camera: Camera, centres: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """(N, PATCH_SIZE) distances behind each centre, squeezed into −1 to 1. Missing counts as far."""
    centres, frames = (np.ascontiguousarray(array, np.float32) for array in (centres, frames))
    return _cut(depth, camera.intrinsics, centres, frames)


@fast_kernel
def _protrusions(depth: np.ndarray, intrinsics: Intrinsics) -> np.ndarray:
    fx, fy, cx, cy = intrinsics
    height, width = depth.shape
    slots = np.zeros((_SLOTS, 4), np.float32)
    for row in range(height):
        for column in range(width):
            distance = depth[row, column]
            if not _NEAREST < distance < COARSEST_PIXEL * fx:
                continue
            # Look about every 4 mm: at each pixel, or each second, fourth or eighth.
            size = distance / fx
            if (row | column) & (0 if size > 2.9 else 1 if size > 1.45 else 3 if size > 0.7 else 7):
                continue
            reach, total = _RING_RADIUS / size, 0.0
            for k in range(8):
                r, c = int(row + 0.5 + reach * _RING[k, 1]), int(column + 0.5 + reach * _RING[k, 0])
                drop = depth[r, c] - distance if 0 <= r < height and 0 <= c < width else np.nan
                total += max(drop, -22.0) if drop < 18 else 18.0
            if total > 8 * 3.0:
                x, y = (column - cx) * size, (cy - row) * distance / fy
                layer = int(distance / 60)
                cell = int(x / _CELL + 4096) + 97 * int(y / _CELL + 4096) + 7919 * layer
                rank = total + 200 * max(1000 - layer, 0)
                slot = slots[cell % _SLOTS]
                if rank > slot[0]:
                    slot[0], slot[1], slot[2], slot[3] = rank, x, y, -distance
    return slots


@fast_kernel
def _cut(depth: np.ndarray, intrinsics: Intrinsics, centres: np.ndarray, frames: np.ndarray) -> np.ndarray:
    fx, fy, cx, cy = intrinsics
    height, width = depth.shape
    patches = np.empty((len(centres), PATCH_SIZE), np.float32)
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
                        value = max(
                            np.float32(1.25) * behind / (abs(behind) + np.float32(50)), np.float32(-1)
                        )
                patches[n, i * len(_OFFSETS) + j] = value
    return patches

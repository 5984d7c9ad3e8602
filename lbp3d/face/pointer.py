"""A small network that says whether a nose is near a place, where it is, and how the head is turned."""

import numpy as np

from lbp3d.face.patches import cut_patches, ray_frames
from lbp3d.geometry.camera import Camera
from lbp3d.geometry.linear import dot_rows
from lbp3d.geometry.vectors import unit

Layers = list[tuple[np.ndarray, np.ndarray]]

OFFSET_UNIT = 25.0  # The network gives the way to the nose in units of this many mm.
# In log odds: the network is this sure of nearly every real nose, and of almost nothing else.
LIKELY = 6.0
_HOPELESS = -4.0
_LOOKS = 3


def follow(
    layers: Layers, clean: np.ndarray, camera: Camera, centres: np.ndarray, doubtful: int
) -> tuple[np.ndarray, ...]:
    """`look` again and again from where the network points. Returns the likeliest nose tips first.

    Every likely place is followed, and so many `doubtful` ones.
    """
    logits, rotations = np.empty(0), np.empty((0, 3, 3))
    for _ in range(_LOOKS):
        if not len(centres):
            break
        logits, centres, rotations = look(layers, clean, camera, centres)
        best = np.argsort(-logits)[: np.sum(logits > LIKELY) + doubtful]
        best = best[logits[best] > _HOPELESS]
        logits, centres, rotations = logits[best], centres[best], rotations[best]
    return logits, centres, rotations


def _cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`np.cross` of (N, 3) rows, without its checks, which take longer than the network does on one patch."""
    after, before = [1, 2, 0], [2, 0, 1]
    return first[:, after] * second[:, before] - first[:, before] * second[:, after]


def look(layers: Layers, clean: np.ndarray, camera: Camera, centres: np.ndarray) -> tuple[np.ndarray, ...]:
    """From each centre: the log odds that a nose is near, its place, and the head's rotation."""
    frames = ray_frames(centres)
    values = cut_patches(clean, camera, centres, frames)
    *hidden, (weights, bias) = layers
    for hidden_weights, hidden_bias in hidden:
        values = np.maximum(dot_rows(values, hidden_weights, False) + hidden_bias, 0)
    values = dot_rows(values, weights, False) + bias
    forward = unit(values[:, 7:10])
    right = unit(_cross(values[:, 4:7], forward))
    rotations = frames @ np.stack([right, _cross(forward, right), forward], axis=2)
    return values[:, 0], centres + np.einsum("nij,nj->ni", frames, values[:, 1:4]) * OFFSET_UNIT, rotations

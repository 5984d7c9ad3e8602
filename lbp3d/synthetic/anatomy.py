"""Where things are on the model's head: one value a vertex, worked out once from the mean."""

import numpy as np

from lbp3d.synthetic.fields import FieldMixer, smoothstep
from lbp3d.synthetic.morphable import FIRST_EYE_VERTEX, NOSE_TIP, FaceModel

# The usual hairline's height above the nose tip, by degrees around the head from the front.
_HAIRLINE = ([0, 30, 48, 62, 74, 82, 104, 118, 145, 180], [98, 97, 78, 52, 22, 38, 38, -5, -35, -45])
_IRIS = slice(800, 1570)  # Within each eyeball's 1,570 vertices. It lies under the cornea.


def follows_head(points: np.ndarray) -> np.ndarray:
    """1 above the jaw and the nape, falling to 0 down the neck."""
    return smoothstep(points[:, 1] + 0.55 * (points[:, 2] + 75), -155, -88)


class Anatomy:
    """Regions of the mean head, whose nose tip is the origin. Masks run from 0 to 1."""

    def __init__(self, model: FaceModel) -> None:
        self.points = points = model.mean - model.mean[NOSE_TIP]
        x, y, z = points.T
        side = np.abs(x)
        self.landmarks = model.landmarks
        self.triangles = _visible_triangles(points, model.triangles)
        self.normals = _normals(points, model.triangles)
        self.follow = follows_head(points)
        self.locks = FieldMixer(points, [(7, length, 12) for length in np.linspace(8, 25, 32)])
        self.manners = FieldMixer(points, [(22, 22, 22)] * 32)
        # The broadest modes stand in for changes of weight and age. They leave the nose tip in place.
        self.drifts = model.identity[:12] - model.identity[:12, NOSE_TIP, None]
        self.chest = np.flatnonzero(y + 0.35 * (z + 95) < -160)
        # Both halves of the face share these coordinates, so a field over them is symmetric.
        self.folded = np.stack([np.hypot(x, 6), y, z], -1)
        self.mirror = np.stack([np.tanh(x / 12), np.ones_like(x), np.ones_like(x)], -1)

        around = np.degrees(np.arctan2(side, z + 125))
        ears = smoothstep(side, 76, 80) * smoothstep(y, 38, 33)
        self.eyes = (np.arange(len(points)) >= FIRST_EYE_VERTEX).astype(np.float32)
        self.iris = self.eyes * smoothstep(np.hypot(side - 31.5, y - 32), 7, 5)
        self.lips = smoothstep(np.hypot(x / 26, (y + 38.5) / 10.5), 1.1, 0.85) * (z > -45)
        lids = smoothstep(np.hypot((side - 33) / 24, (y - 37) / 17), 1.1, 0.4)
        self.translucency = np.maximum(self.eyes, 0.3 * lids) + 0.1 * self.lips
        self.above_brow = np.where(z > -70, y - np.interp(side, [10, 24, 40, 58], [50, 53, 54, 47]), 99)
        self.brow_span = smoothstep(side, 6, 14) * smoothstep(side, 62, 48) * (1 - self.eyes)
        above_hairline = y - np.interp(around, *_HAIRLINE) - 200 * (ears + self.eyes)
        forehead = smoothstep(around, 62, 35) * smoothstep(y, 22, 40)
        jaw = smoothstep(y - np.interp(side, [0, 20, 34, 60, 75], [-17, -19, -30, -18, 5]), 3, -9)
        beard = jaw * smoothstep(self.follow, 0.75, 1) * smoothstep(z, -118, -100) * (1 - self.lips)
        chin = smoothstep(y, -40, -80)
        self.scalp = np.stack(
            [above_hairline, forehead, smoothstep(y, 60, 125), beard, smoothstep(side, 40, 26), chin], -1
        ).astype(np.float32)


def _visible_triangles(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Leave out the parts of the eyeballs that never show: a fifth of all triangles."""
    corner = triangles[:, 0]
    within_eye = (corner - FIRST_EYE_VERTEX) % _IRIS.stop
    hidden = (corner >= FIRST_EYE_VERTEX) & ((within_eye >= _IRIS.start) | (points[corner, 2] < -50))
    return triangles[~hidden]


def _normals(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    a, b, c = points[triangles.T]
    normals = np.zeros_like(points)
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-9)

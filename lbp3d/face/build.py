"""From a fitted template to a `Face`."""

import numpy as np

from lbp3d.face.drawing import View
from lbp3d.face.evidence import quality
from lbp3d.face.fit import Fit
from lbp3d.face.registration import color_on_face
from lbp3d.face.repair import repair, unwrap
from lbp3d.face.surface import Box, Face
from lbp3d.geometry.rotation import transformed
from lbp3d.scan import Scan


def face_from_fit(scan: Scan, view: View, fit: Fit) -> Face:
    radius, measured, noise = repair(unwrap(view.depth, view.camera, fit))
    to_camera = -fit.pose[:3, 3] @ fit.pose[:3, :3]
    viewpoint = (to_camera / np.linalg.norm(to_camera)).astype(np.float32)
    color = None
    if view.color is not None:
        color = color_on_face(view.color, view.camera, fit.pose, radius, viewpoint)
    pose = view.to_scan @ fit.pose
    box = box_around(scan, transformed(fit.points, pose))
    return Face(radius, measured, pose, viewpoint, quality(fit), noise, color, scan.source, box)


def box_around(scan: Scan, points: np.ndarray) -> Box | None:
    """The pixels that (N, 3) points span in a frame. A mesh or a cloud has no pixels."""
    if scan.depth is None or scan.camera is None:
        return None
    pixels = scan.pixels_of(points).round()
    (left, top), (right, bottom) = pixels.min(axis=0), pixels.max(axis=0)
    return int(left), int(top), int(right), int(bottom)

"""From a scan to its normalised faces."""

from typing import Any

import numpy as np

from lbp3d.errors import NoFaceError
from lbp3d.face.build import face_from_fit
from lbp3d.face.diagnosis import why_impossible, why_no_face
from lbp3d.face.drawing import View, view_from
from lbp3d.face.fit import Fit, fit_template
from lbp3d.face.locate import denoise
from lbp3d.face.search import Sighting, search
from lbp3d.face.surface import Face
from lbp3d.face.views import MOST_SEARCHED_POINTS, views
from lbp3d.readers import read_scan
from lbp3d.scan import Scan


def normalize(scan: Any, *, pose: np.ndarray | None = None) -> Face:
    """Find the nearest face of a scan, repair it and turn it to the front.

    Args:
        scan: a Scan, or a path or array that `read_scan` takes.
        pose: (4, 4), from the face's frame to the scan's axes, if it is roughly known. It skips the search.

    Raises:
        NoFaceError: if the scan shows no usable face.
    """
    scan = read_scan(scan)
    if pose is not None:
        if scan.points is not None and np.sum(np.linalg.norm(scan.points - pose[:3, 3], axis=1) < 100) < 3:
            raise NoFaceError(f"{scan.source}: has no points at the given pose; check it, or leave it out")
        view = next(views(scan)) if scan.points is None else view_from(scan, pose[:3, :3], pose[:3, 3])
        return face_from_fit(scan, view, _refit(view, pose))
    sighting = require_sighting(scan)
    return _best_face(sighting, sighting.detections[0].fit)


def find_faces(scan: Any) -> list[Face]:
    """All the faces of a scan, nearest first. `normalize` says why a scan has none."""
    sighting = search(read_scan(scan))
    return [] if sighting is None or why_impossible(sighting) else faces_of(sighting)


def require_faces(scan: Any) -> list[Face]:
    """As `find_faces`, but a scan with no face raises `NoFaceError` with the cause."""
    return faces_of(require_sighting(read_scan(scan)))


def require_sighting(scan: Scan) -> Sighting:
    """Search a scan. Raises `NoFaceError` with the cause unless it shows a face of possible proportions."""
    sighting = search(scan)
    if sighting is None:
        raise NoFaceError(f"{scan.source}: {why_no_face(scan)}")
    if cause := why_impossible(sighting):
        raise NoFaceError(f"{scan.source}: {cause}")
    return sighting


def faces_of(sighting: Sighting) -> list[Face]:
    return [_best_face(sighting, found.fit) for found in sighting.detections]


def _best_face(sighting: Sighting, fit: Fit) -> Face:
    """A mesh may hold more of the face than the view shows: that may be from the side, or of a sample."""
    scan, view, _ = sighting
    face = face_from_fit(scan, view, fit)
    is_sample = scan.points is not None and len(scan.points) > MOST_SEARCHED_POINTS
    if scan.points is None or (face.viewpoint[2] > 0.95 and not is_sample):
        return face
    front = view_from(scan, face.pose[:3, :3], face.pose[:3, 3])
    other = face_from_fit(scan, front, _refit(front, face.pose))
    return other if is_sample or other.measured.sum() > 1.1 * face.measured.sum() else face


def _refit(view: View, pose: np.ndarray) -> Fit:
    return fit_template(denoise(view.depth), view.camera, np.linalg.inv(view.to_scan) @ pose)

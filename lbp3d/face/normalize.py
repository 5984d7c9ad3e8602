"""From a scan to its normalised faces."""

from typing import Any

import numpy as np

from lbp3d.errors import NoFaceError
from lbp3d.face.build import face_from_fit
from lbp3d.face.drawing import View, view_from
from lbp3d.face.fit import Fit, fit_template
from lbp3d.face.locate import denoise
from lbp3d.face.search import Sighting, search
from lbp3d.face.surface import Face
from lbp3d.face.views import views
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
    sighting = search(scan)
    if sighting is None:
        raise NoFaceError(f"{scan.source}: {_why_no_face(scan)}")
    return _best_face(sighting, sighting.detections[0].fit)


def find_faces(scan: Any) -> list[Face]:
    """All the faces of a scan, nearest first."""
    sighting = search(read_scan(scan))
    return [] if sighting is None else [_best_face(sighting, found.fit) for found in sighting.detections]


def require_faces(scan: Any) -> list[Face]:
    """As `find_faces`, but a scan with no face raises `NoFaceError` with the cause."""
    scan = read_scan(scan)
    if faces := find_faces(scan):
        return faces
    raise NoFaceError(f"{scan.source}: {_why_no_face(scan)}")


def _best_face(sighting: Sighting, fit: Fit) -> Face:
    """A mesh that was found from the side may hold more of the face than that view shows."""
    scan, view, _ = sighting
    face = face_from_fit(scan, view, fit)
    if scan.points is None or face.viewpoint[2] > 0.95:
        return face
    front = view_from(scan, face.pose[:3, :3], face.pose[:3, 3])
    other = face_from_fit(scan, front, _refit(front, face.pose))
    return other if other.measured.sum() > 1.1 * face.measured.sum() else face


def _refit(view: View, pose: np.ndarray) -> Fit:
    return fit_template(denoise(view.depth), view.camera, np.linalg.inv(view.to_scan) @ pose)


def _why_no_face(scan: Scan) -> str:
    values = scan.depth if scan.points is None else scan.points[:, 2]
    assert values is not None
    if np.isfinite(values).sum() < 500:
        return "no face found, as it holds almost no depth; check that the sensor saw the person"
    return (
        "no face found; it needs a face at least 25 pixels wide with the nose in view, "
        "so move closer or check --camera and --depth-scale"
    )

"""Finding a face with SciPy's filters and Open3D's ICP."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import open3d
from scipy import ndimage

from peer.reading import Frame, read_scan, unproject

TEMPLATE = Path(__file__).parents[2] / "lbp3d" / "data" / "template.npz"
registration = open3d.pipelines.registration


class Face(NamedTuple):
    """`points` face the viewer, with the nose tip at the origin. `pose` takes them back to the scan."""

    pose: np.ndarray
    points: np.ndarray


def cloud_of(points):
    return open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points.astype(float)))


@cache
def mean_face():
    return cloud_of(np.load(TEMPLATE)["points"][::4])


def noses_in_frame(frame):
    """After a median filter, the eight sharpest peaks."""
    depth = ndimage.median_filter(np.nan_to_num(frame.depth, nan=5000), 3)
    coarse = depth[::2, ::2]
    relief = np.minimum(ndimage.uniform_filter(coarse, 13) - coarse, 25)
    peaks = np.argwhere((coarse == ndimage.minimum_filter(coarse, 11)) & (coarse < 1500) & (relief < 25))
    peaks = 2 * peaks[np.argsort(-relief[tuple(peaks.T)])[:8]]
    points = unproject(depth, frame.camera)
    return points.reshape(-1, 3), points[::2, ::2].reshape(-1, 3), points[tuple(peaks.T)]


def normalize(scan):
    """ICP from each nose at three yaws. A cloud is taken to be a head that faces the viewer.

    Raises ValueError if there is no face.
    """
    if isinstance(scan, Frame):
        points, coarse, noses = noses_in_frame(scan)
    else:
        points, coarse, noses = scan, scan, scan[[scan[:, 2].argmax()]]
    estimate = registration.TransformationEstimationPointToPlane(registration.TukeyLoss(10))
    criteria, fits = registration.ICPConvergenceCriteria(max_iteration=12), []
    for nose in noses:
        head = cloud_of(coarse[np.linalg.norm(coarse - nose, axis=1) < 120]).voxel_down_sample(4)
        head.estimate_normals()
        for yaw in np.radians([-40, 0, 40]):
            start = np.eye(4)
            start[:3, :3], start[:3, 3] = open3d.geometry.get_rotation_matrix_from_xyz([0, yaw, 0]), nose
            fit = registration.registration_icp(mean_face(), head, 12, start, estimate, criteria)
            fits.append((fit.fitness - fit.inlier_rmse / 20, fit.transformation))
    pose = max(fits, key=lambda pair: pair[0])[1]
    near = points[np.linalg.norm(points - pose[:3, 3], axis=1) < 110]
    if len(near) < 10:
        raise ValueError("no face")
    return Face(pose, (near - pose[:3, 3]) @ pose[:3, :3])


def load_face(path):
    """None if the file shows no face."""
    try:
        return normalize(read_scan(path))
    except ValueError:
        return None

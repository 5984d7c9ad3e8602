"""From a 640×480 frame to a normalised face on one core, beside the same job on Open3D and SciPy.

pip install open3d-cpu
python benchmarks/normalizing.py --face-model ict-light.npz
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
import time

import numpy as np
import open3d
from scipy import interpolate, ndimage
from timing import print_table

import lbp3d
from lbp3d.face.template import template
from lbp3d.geometry.rotation import pose_matrix, rotation_matrix
from lbp3d.synthetic import FaceModel, Settings, Simulator

registration = open3d.pipelines.registration
RECIPE = lbp3d.Recipe()


def cloud_of(points):
    return open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points.astype(float)))


def with_lbp3d(scan):
    face = lbp3d.normalize(scan)
    return face.pose, face.render(RECIPE).depth


def with_open3d(scan):
    """Median filter, the eight sharpest peaks as nose tips, ICP from three yaws, and gridding."""
    depth = ndimage.median_filter(np.nan_to_num(scan.depth, nan=5000), 3)
    coarse = depth[::2, ::2]
    relief = np.minimum(ndimage.uniform_filter(coarse, 13) - coarse, 25)
    peaks = np.argwhere((coarse == ndimage.minimum_filter(coarse, 11)) & (coarse < 1500) & (relief < 25))
    peaks = 2 * peaks[np.argsort(-relief[tuple(peaks.T)])[:8]]
    points = scan.camera.unproject(depth)
    mean_face, fits = cloud_of(template().points[::4]), []
    estimate = registration.TransformationEstimationPointToPlane(registration.TukeyLoss(10))
    for nose in points[tuple(peaks.T)]:
        near = points[::2, ::2][np.linalg.norm(points[::2, ::2] - nose, axis=2) < 120]
        head = cloud_of(near).voxel_down_sample(4)
        head.estimate_normals()
        for yaw in (-40, 0, 40):
            start = pose_matrix(rotation_matrix(yaw), nose)
            fit = registration.registration_icp(
                mean_face, head, 12, start, estimate, registration.ICPConvergenceCriteria(max_iteration=12)
            )
            fits.append((fit.fitness - fit.inlier_rmse / 20, fit.transformation))
    pose = max(fits, key=lambda pair: pair[0])[1]
    face = (points[np.linalg.norm(points - pose[:3, 3], axis=2) < 110] - pose[:3, 3]) @ pose[:3, :3]
    axis = (np.arange(RECIPE.size) - RECIPE.size / 2) * RECIPE.mm_per_pixel
    return pose, interpolate.griddata(face[:, :2], -face[:, 2], tuple(np.meshgrid(axis, -axis)))


def row(name, job, frames):
    durations, hits = [], []
    for frame in [frames[0], *frames]:
        start = time.process_time()
        try:
            hits.append(np.linalg.norm(job(frame.scan)[0][:3, 3] - frame.pose[:3, 3]) < 8)
        except ValueError:  # No face, by either method.
            hits.append(False)
        durations.append(1000 * (time.process_time() - start))
    times = np.percentile(durations[1:], [50, 95])
    return name, *(f"{value:.1f}" for value in times), f"{np.mean(hits[1:]):.0%}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--face-model", required=True)
    settings = Settings(("tof", "structured-light"), yaw=60, occlusion=0, frame=(640, 480), clutter=4)
    simulator = Simulator(FaceModel.load(parser.parse_args().face_model), settings, seed=2025)
    scenes = [simulator.scan(person, 1) for person in range(60)]
    rows = [row("lbp3d", with_lbp3d, scenes), row("Open3D and SciPy", with_open3d, scenes)]
    print_table(["Method", "Median ms", "95th percentile ms", "Nose within 8 mm"], rows)

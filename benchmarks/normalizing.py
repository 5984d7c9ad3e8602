"""From a 640×480 frame to a normalised face on one core, beside the same job on Open3D and SciPy.

pip install open3d-cpu
python benchmarks/normalizing.py --face-model ict-light.npz
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
import time

import numpy as np
from peer.normalizing import normalize
from peer.reading import Frame
from peer.rendering import frontal
from timing import print_table

import lbp3d
from lbp3d.synthetic import FaceModel, Settings, Simulator

RECIPE = lbp3d.Recipe()


def with_lbp3d(scan):
    face = lbp3d.normalize(scan)
    return face.pose, face.render(RECIPE).depth


def with_open3d(scan):
    face = normalize(Frame(scan.depth, scan.camera.intrinsics))
    return face.pose, frontal(face.points)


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

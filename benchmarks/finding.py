"""How well faces are found and repaired, on simulated scans whose truth is known.

python benchmarks/finding.py --face-model ict-light.npz
"""

import argparse
from dataclasses import replace

import numpy as np
from timing import print_table

import lbp3d
from lbp3d._support.parallel import ordered_map
from lbp3d.face import cylinder
from lbp3d.face.fit import fit_template
from lbp3d.face.locate import denoise
from lbp3d.face.repair import unwrap
from lbp3d.geometry.rotation import angle_between
from lbp3d.synthetic import FaceModel, Settings, Simulator
from lbp3d.synthetic.rooms import empty_room

SEED = 2024  # Used for neither training nor tuning.


def found(simulated):
    try:
        pose = lbp3d.normalize(simulated.scan).pose
    except lbp3d.NoFaceError:
        return False
    near = np.linalg.norm(pose[:3, 3] - simulated.pose[:3, 3]) <= 8
    return near and angle_between(pose[:3, :3], simulated.pose[:3, :3]) <= 8


def finding_rows(model, count):
    plain = Settings(occlusion=0, enrolment=False)
    for name, settings in {
        "Yaw to 60°": replace(plain, yaw=60),
        "Yaw to 90°": plain,
        "Yaw to 60°, a hand or paper on every face": replace(plain, yaw=60, occlusion=1),
        "Yaw to 60°, cluttered 512×424 frames": replace(plain, yaw=60, frame=(512, 424), clutter=6),
    }.items():
        simulator = Simulator(model, settings, SEED)
        scans = count // 3 if settings.frame else count
        hits = ordered_map(lambda person, simulator=simulator: found(simulator.scan(person, 0)), range(scans))
        yield name, scans, f"{np.mean(list(hits)):.1%} within 8 mm and 8°"
    simulator = Simulator(model, replace(plain, clutter=3), SEED)
    false = ordered_map(lambda index: bool(lbp3d.find_faces(simulator.faceless(index))), range(count))
    yield "No face", count, f"{np.mean(list(false)):.1%} yield a face"
    rooms = (empty_room(np.random.default_rng([SEED, index])) for index in range(count // 5))
    false = ordered_map(lambda room: bool(lbp3d.find_faces(room)), rooms)
    yield "Empty 640×480 rooms with blotchy noise", count // 5, f"{np.mean(list(false)):.1%} yield a face"


def unwrapped(depth, simulated, face):
    """A depth image on the grid of `face`, with no repair."""
    camera = simulated.scan.camera
    fit = fit_template(denoise(simulated.scan.depth), camera, face.pose)._replace(pose=face.pose)
    scan = unwrap(depth, camera, fit)
    return np.where(np.isnan(scan.fitted), np.nan, scan.radius)


def clip_errors(clip):
    """Mean square errors of a clip's best frame as it came, repaired, and fused with the rest."""
    faces = [lbp3d.normalize(frame.scan, pose=frame.pose) for frame in clip]
    face, frame = max(zip(faces, clip, strict=True), key=lambda pair: pair[0].quality)
    # Hair is part of the true surface, but under a hand or paper only the bare skin is known.
    truth = unwrapped(frame.bare_depth() if frame.occluded else frame.truth, frame, face)
    down, across = np.gradient(truth, cylinder.CELL_HEIGHT, cylinder.CELL_ANGLE)
    along_normal = 1 / np.sqrt(1 + down**2 + (across / truth) ** 2)
    fused = np.where(np.isnan(face.radius), np.nan, lbp3d.fuse_frames(faces).radius)
    radii = (unwrapped(frame.scan.depth, frame, face), face.radius, fused)
    return [np.nanmean(((radius - truth) * along_normal) ** 2) for radius in radii]


def with_jitter(frame, rng):
    """The true depth with 3 mm of independent noise, and no other error."""
    noisy = frame.truth + rng.normal(0, 3, frame.truth.shape).astype(np.float32)
    return replace(frame, scan=replace(frame.scan, depth=noisy))


def repair_rows(model, count):
    plain = Settings(yaw=45, pitch=30, occlusion=0, glasses=0, enrolment=False)
    cases = {name: replace(plain, sensors=(name,)) for name in ("tof", "structured-light", "active-stereo")}
    cases = {
        "3 mm of jitter": cases["tof"],
        "all, a quarter occluded": replace(plain, occlusion=0.25),
        **cases,
    }
    for name, settings in cases.items():
        simulator, rng = Simulator(model, settings, SEED), np.random.default_rng(SEED)
        clips = (simulator.clip(person, 0, 5) for person in range(count))
        if "jitter" in name:
            clips = ([with_jitter(frame, rng) for frame in clip] for clip in clips)
        yield name, *(f"{value:.2f}" for value in np.sqrt(np.mean(list(ordered_map(clip_errors, clips)), 0)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--face-model", required=True)
    parser.add_argument("--scans", type=int, default=1500)
    arguments = parser.parse_args()
    face_model = FaceModel.load(arguments.face_model)
    print_table(["Scenes", "Count", "Result"], finding_rows(face_model, arguments.scans))
    header = ["Sensor", "RMS error as scanned, mm", "Repaired", "Five frames fused"]
    print_table(header, repair_rows(face_model, arguments.scans // 25))

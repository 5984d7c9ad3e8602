"""How well faces are found and repaired, on simulated scans whose truth is known.

python benchmarks/finding.py --face-model ict-light.npz
"""

import argparse
from dataclasses import replace

import numpy as np
from timing import print_table

import lbp3d
from lbp3d.face import cylinder
from lbp3d.face.fit import fit_template
from lbp3d.face.locate import denoise
from lbp3d.face.repair import unwrap
from lbp3d.geometry.raster import rasterize
from lbp3d.geometry.rotation import angle_between
from lbp3d.parallel import ordered_map
from lbp3d.synthetic import FaceModel, Settings, Simulator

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


def error(radius, pose, simulated):
    """The distance of each cell from the true skin, along the skin's normal."""
    to_face = np.linalg.inv(pose) @ simulated.pose
    cells = cylinder.to_cells(simulated.head.points @ to_face[:3, :3].T + to_face[:3, 3])
    truth = -rasterize(cells, simulated.head.triangles, cylinder.SHAPE)[..., 0]
    down, across = np.gradient(truth, cylinder.CELL_HEIGHT, cylinder.CELL_ANGLE)
    return (radius - truth) / np.sqrt(1 + down**2 + (across / truth) ** 2)


def clip_errors(clip):
    """Mean square errors of the first frame as it came, repaired, and fused with the rest."""
    first = clip[0]
    faces = [lbp3d.normalize(frame.scan, pose=frame.pose) for frame in clip]
    fit = fit_template(denoise(first.scan.depth), first.scan.camera, first.pose)
    raw = unwrap(first.scan.depth, first.scan.camera, fit)
    fused = lbp3d.fuse_frames(faces)
    best = max(zip(faces, clip, strict=True), key=lambda pair: pair[0].quality)[1]
    errors = [
        error(np.where(np.isnan(raw.fitted), np.nan, raw.radius), fit.pose, first),
        error(faces[0].radius, faces[0].pose, first),
        error(fused.radius, fused.pose, best),
    ]
    return [np.nanmean(values**2) for values in errors]


def repair_rows(model, count):
    for sensors in (("tof",), ("structured-light",), ("active-stereo",), Settings().sensors):
        for occlusion in (0, 0.3):
            settings = Settings(sensors, yaw=45, pitch=30, occlusion=occlusion, enrolment=False)
            simulator = Simulator(model, settings, SEED)
            errors = ordered_map(
                lambda n, simulator=simulator: clip_errors(simulator.clip(n, 0, 5)), range(count)
            )
            name = sensors[0] if len(sensors) == 1 else "all"
            yield name, f"{occlusion:.0%}", *(f"{value:.2f}" for value in np.sqrt(np.mean(list(errors), 0)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--face-model", required=True)
    parser.add_argument("--scans", type=int, default=1500)
    arguments = parser.parse_args()
    face_model = FaceModel.load(arguments.face_model)
    print_table(["Scenes", "Count", "Result"], finding_rows(face_model, arguments.scans))
    header = ["Sensor", "Occluded", "RMS error as scanned, mm", "Repaired", "Five frames fused"]
    print_table(header, repair_rows(face_model, arguments.scans // 25))

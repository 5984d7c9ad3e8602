"""synth FACE_MODEL FOLDER PEOPLE SCANS WIDTHxHEIGHT SEED"""

import json
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

from peer import simulating
from peer.batches import on_every_core

load_model = cache(simulating.load_model)


def write_person(model_path, folder, scans, camera, seed, person):
    model, rng, poses = load_model(model_path), np.random.default_rng([seed, person]), {}
    head, rays = simulating.draw_head(model, rng), simulating.camera_rays(*camera)
    folder = folder / f"person-{person:07}"
    folder.mkdir(parents=True)
    for name in (f"scan-{index:03}.png" for index in range(scans)):
        depth, pose = simulating.simulate(model, head, rays, rng)
        Image.fromarray(depth).save(folder / name)
        poses[name] = pose.tolist()
    (folder / "truth.json").write_text(json.dumps(poses))
    return len(poses)


def main(model_path, folder, people, scans, frame, seed):
    load_model(model_path)  # Before the workers fork, so that they share it.
    folder, (width, height) = Path(folder), map(int, frame.split("x"))
    focal = 365 if width < 600 else round(0.89 * width)
    job = partial(write_person, model_path, folder, int(scans), (width, height, focal), int(seed))
    written = sum(on_every_core(job, range(int(people))))
    matrix = [focal, 0, 0, 0, focal, 0, (width - 1) / 2, (height - 1) / 2, 1]
    (folder / "camera.json").write_text(json.dumps({"intrinsic_matrix": matrix}))
    print(f"{folder}: {written} new scans")

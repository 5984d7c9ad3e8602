"""A bare head of the face model, seen by Open3D's ray casting, with Gaussian noise."""

import numpy as np
import open3d

NOSE_TIP = 4857


def load_model(path):
    with np.load(path) as arrays:
        model = {name: arrays[name].astype(np.float32) for name in ("mean", "identity", "expression")}
        return model | {"triangles": arrays["triangles"].astype(np.uint32)}


def draw_head(model, rng):
    return model["mean"] + np.tensordot(rng.standard_normal(100, np.float32), model["identity"], 1)


def camera_rays(width, height, focal):
    """Each is one unit deep, so that the length of a hit is its depth."""
    rows, columns = np.indices((height, width))
    rays = np.zeros((height, width, 6), np.float32)
    rays[..., 3], rays[..., 4] = (columns - (width - 1) / 2) / focal, ((height - 1) / 2 - rows) / focal
    rays[..., 5] = -1
    return rays


def simulate(model, head, rays, rng):
    """A depth frame in whole millimetres, 0 where missing, and the head's true pose."""
    shapes = rng.choice(len(model["expression"]), 4, replace=False)
    head = head + np.tensordot(rng.random(4, np.float32), model["expression"][shapes], 1)
    pose = np.eye(4)
    pose[:3, :3] = open3d.geometry.get_rotation_matrix_from_yxz(
        np.radians(rng.uniform(-1, 1, 3) * (60, 30, 15))
    )
    pose[:3, 3] = rng.uniform((-50, -50, -1100), (50, 50, -600))
    scene = open3d.t.geometry.RaycastingScene()
    vertices = (head - head[NOSE_TIP]) @ pose[:3, :3].T + pose[:3, 3]
    scene.add_triangles(vertices.astype(np.float32), model["triangles"])
    hits = scene.cast_rays(rays)
    depth = hits["t_hit"].numpy()
    seen = np.isfinite(depth) & (np.abs(hits["primitive_normals"].numpy()[..., 2]) > 0.2)
    depth = np.where(seen, depth, 1500 if rng.random() < 0.5 else np.nan)
    depth += depth**2 * 2e-6 * rng.standard_normal(depth.shape, np.float32)
    return np.rint(np.nan_to_num(depth)).astype(np.uint16), pose

"""Empty rooms, as a noisy depth camera sees them. A face finder may take their blotches for noses."""

import numpy as np

from lbp3d.geometry.camera import Camera
from lbp3d.geometry.rotation import rotation_matrix
from lbp3d.scan import Scan
from lbp3d.synthetic import props
from lbp3d.synthetic.mesh import join
from lbp3d.synthetic.noise import blur, random_image
from lbp3d.synthetic.render import render


def empty_room(rng: np.random.Generator, shape: tuple[int, int] = (480, 640)) -> Scan:
    """A corner of a room with some boxes and balls, from a camera that is held at any angle."""
    focal = rng.uniform(360, 600)
    camera = Camera(focal, focal, (shape[1] - 1) / 2, (shape[0] - 1) / 2)
    rays = camera.unproject(np.ones(shape, np.float32))
    normals = rotation_matrix(*rng.uniform((-60, -60, -180), (60, 60, 180)))
    facing = np.abs(rays @ (normals / rng.uniform(600, 2200, 3)).astype(np.float32))
    depth = 1 / facing.max(axis=2)
    solids = []
    for _ in range(rng.integers(2, 14)):
        pixel = tuple(rng.integers(shape))
        centre = rays[pixel] * depth[pixel] * rng.uniform(0.45, 1)
        solids.append(props.solid(centre, rng.uniform(50, 250), rng, boxy=rng.random() < 0.7))
    depth = np.fmin(depth, render(join(solids), np.eye(4), np.eye(4), camera, shape, color=False)[..., 0])
    return Scan(with_blotches(depth, rng), camera, source="a simulated room")


def with_blotches(depth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add the errors of stereo matching: patches that err together, more so far away, and lost patches."""

    def field(pixels: float) -> np.ndarray:
        return random_image(depth.shape, pixels, pixels * rng.uniform(0.8, 1.6), rng)

    grain = rng.uniform(1, 4)
    blotches = field(grain) + rng.uniform(0, 1) * field(2.5 * grain)
    faintness = np.exp(rng.uniform(0, 0.4) * field(12))  # Dark and slanted surfaces are noisier.
    at_one_metre = rng.uniform(1, 9)
    reading = depth + at_one_metre * (depth / 1000) ** 2 * faintness * blotches
    lost = np.abs(blur(depth, rng.uniform(1, 3)) - depth) > rng.uniform(10, 100)
    lost |= faintness * np.exp(0.2 * blotches) > rng.uniform(1.3, 3)
    return np.where(lost, np.nan, reading.round()).astype(np.float32)

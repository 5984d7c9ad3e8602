"""Points to pixels."""

import numpy as np


def project(points, camera):
    fx, fy, cx, cy = camera
    x, y, z = np.moveaxis(points, -1, 0)
    return np.stack([cx - fx * x / z, cy + fy * y / z, -z], axis=-1)

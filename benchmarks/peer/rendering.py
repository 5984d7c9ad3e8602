"""A face's points as depth images, which are NaN where there is no surface."""

import numpy as np
from scipy import interpolate, spatial
from scipy.spatial.transform import Rotation

SIZE, MM_PER_PIXEL = 64, 2.6
_ANGLES = (-30, -20, -10, 10, 20, 30)
TURNS = [(0, 0, 0), *(angle * axis for axis in np.eye(3) for angle in _ANGLES)]


def pixel_centres(size=SIZE, mm_per_pixel=MM_PER_PIXEL):
    axis = (np.arange(size) - size / 2) * mm_per_pixel
    return tuple(np.meshgrid(axis, -axis))


def frontal(points, size=SIZE, mm_per_pixel=MM_PER_PIXEL):
    return interpolate.griddata(points[:, :2], -points[:, 2], pixel_centres(size, mm_per_pixel))


def turned(points, turns=TURNS):
    """One triangulation and one cast of rays for all the views, whose `turns` are in degrees."""
    import open3d

    scene = open3d.t.geometry.RaycastingScene()
    triangles = spatial.Delaunay(points[:, :2]).simplices
    scene.add_triangles(points.astype(np.float32), triangles.astype(np.uint32))
    x, y = pixel_centres()
    rays = np.stack([np.dstack([x, y, np.full_like(x, 200)]), np.broadcast_to([0, 0, -1], (*x.shape, 3))], 2)
    rays = rays.reshape(-1, 3) @ Rotation.from_euler("xyz", turns, degrees=True).as_matrix()
    hits = scene.cast_rays(rays.reshape(-1, SIZE, SIZE, 6).astype(np.float32))["t_hit"].numpy()
    return np.where(np.isfinite(hits), hits - 200, np.nan)

"""From meshes to layers of true depth and material, and from those to a colour picture."""

import numpy as np

from lbp3d._support.jit import fast_kernel, inlined_kernel
from lbp3d.geometry.camera import Camera
from lbp3d.geometry.raster import rasterize
from lbp3d.synthetic.mesh import COLOR, COLUMNS, FOLLOW, REFLECTANCE, Mesh
from lbp3d.synthetic.noise import blur

_NEAREST = 100.0


def render(
    mesh: Mesh, head: np.ndarray, body: np.ndarray, camera: Camera, shape: tuple[int, int], *, color: bool
) -> np.ndarray:
    """(H, W, 4 or 7) depth, then the materials of `Mesh.vertices`, for these poses of head and body."""
    projected = np.empty((len(mesh.vertices), (COLUMNS if color else COLOR.start) - 1), np.float32)
    lens = np.array([camera.fx, camera.fy, camera.cx, camera.cy], np.float32)
    _project(mesh.vertices, head.astype(np.float32), body.astype(np.float32), lens, projected)
    layers = rasterize(projected, _facing(projected, mesh.triangles, mesh.closed), shape)
    layers[..., 0] = -1 / layers[..., 0]
    return layers


@fast_kernel
def _project(
    vertices: np.ndarray, head: np.ndarray, body: np.ndarray, lens: np.ndarray, projected: np.ndarray
) -> None:
    for i in range(len(vertices)):
        x, y, z = (
            _place(vertices, i, head, body, 0),
            _place(vertices, i, head, body, 1),
            _place(vertices, i, head, body, 2),
        )
        # Minus the inverse of depth is linear across a triangle's image, and least where it is nearest.
        inverse = np.float32(1) / z if z < -_NEAREST else np.float32(np.nan)
        projected[i, 0] = lens[2] - lens[0] * x * inverse
        projected[i, 1] = lens[3] + lens[1] * y * inverse
        projected[i, 2] = inverse
        for column in range(3, projected.shape[1]):
            projected[i, column] = vertices[i, column - 3 + REFLECTANCE]


@inlined_kernel
def _place(vertices: np.ndarray, i: int, head: np.ndarray, body: np.ndarray, axis: int) -> float:
    x, y, z = vertices[i, 0], vertices[i, 1], vertices[i, 2]
    with_head = head[axis, 0] * x + head[axis, 1] * y + head[axis, 2] * z + head[axis, 3]
    with_body = body[axis, 0] * x + body[axis, 1] * y + body[axis, 2] * z + body[axis, 3]
    return with_body + vertices[i, FOLLOW] * (with_head - with_body)


@fast_kernel
def _facing(projected: np.ndarray, triangles: np.ndarray, closed: int) -> np.ndarray:
    kept, count = np.empty_like(triangles), 0
    for i in range(len(triangles)):
        a, b, c = np.uint32(triangles[i, 0]), np.uint32(triangles[i, 1]), np.uint32(triangles[i, 2])
        x, y = projected[a, 0], projected[a, 1]
        turn = (projected[b, 0] - x) * (projected[c, 1] - y) - (projected[c, 0] - x) * (projected[b, 1] - y)
        kept[count, 0], kept[count, 1], kept[count, 2] = a, b, c
        count += (turn < 0) | (i >= closed)  # With no branch, which would be mispredicted.
    return kept[:count]


def add_wall(layers: np.ndarray, camera: Camera, wall: np.ndarray) -> None:
    """Fill what is empty with a wall: its depth, its slant across and down, and its material."""
    _add_wall(layers, np.array([camera.fx, camera.fy, camera.cx, camera.cy], np.float32), wall)


@fast_kernel
def _add_wall(layers: np.ndarray, lens: np.ndarray, wall: np.ndarray) -> None:
    depths, material = np.empty(layers.shape[1], np.float32), wall[2:]
    for row in range(layers.shape[0]):
        for column in range(len(depths)):  # Apart from the test below, the divisions vectorise.
            slant = wall[1] * (column - lens[2]) / lens[0] + wall[2] * (row - lens[3]) / lens[1]
            depths[column] = wall[0] / max(1 + slant, 0.4)
        for column in range(len(depths)):
            if np.isnan(layers[row, column, 0]):
                layers[row, column, 0] = depths[column]
                for layer in range(1, layers.shape[2]):
                    layers[row, column, layer] = material[layer]


def photograph(layers: np.ndarray, camera: Camera, rng: np.random.Generator) -> np.ndarray:
    """Light the layers with one lamp and some ambient light, as (H, W, 3) uint8."""
    points = camera.unproject(layers[..., 0])
    normals = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    lamp = np.array([rng.normal(0, 0.5), rng.normal(0.35, 0.3), 1])
    ambient = rng.uniform(0.3, 0.7)
    light = ambient + (1 - ambient) * np.maximum((normals * lamp).sum(-1) / np.linalg.norm(lamp), 0)
    tint = rng.uniform(0.75, 1.2) * rng.normal(1, 0.05, 3)
    lit = (layers[..., -3:] * light[..., None] * tint).clip(0, 1) ** 0.8
    sharpness = rng.uniform(0.3, 0.7)
    channels = [blur(lit[..., channel].astype(np.float32), sharpness) for channel in range(3)]
    return np.rint(255 * np.stack(channels, -1)).astype(np.uint8)

"""Everything in a scene but the head. Those on a person are made in the face's frame."""

from functools import cache

import numpy as np

from lbp3d.geometry.rotation import rotation_matrix
from lbp3d.synthetic.fields import random_field
from lbp3d.synthetic.mesh import COLOR, FOLLOW, Mesh, ball, join, moved, sheet, tube

# The torso's cross-sections: height, half-width, half-depth, and the depth of the centre.
_TORSO = np.array(
    [
        [-116, 40, 35, -152],
        [-136, 105, 60, -158],
        [-156, 160, 72, -160],
        [-185, 198, 88, -158],
        [-230, 220, 102, -152],
        [-300, 232, 114, -145],
        [-420, 236, 116, -142],
        [-800, 215, 110, -145],
    ]
)
_CHIN, _UPPER_LIP, _EYES = 8, 62, slice(36, 48)  # Among the 68 landmarks.


@cache
def _torso_grid() -> np.ndarray:
    rings = np.linspace(0, len(_TORSO) - 1, 15)
    y, width, depth, centre = (np.interp(rings, range(len(_TORSO)), column)[:, None] for column in _TORSO.T)
    around = np.linspace(-np.pi, np.pi, 33)
    grid = np.broadcast_arrays(width * np.sin(around), y, centre + depth * np.cos(around))
    return np.stack(grid, -1).astype(np.float32)


@cache
def _collar_grid() -> np.ndarray:
    around = np.linspace(0.25, 2 * np.pi - 0.25, 16)
    path = np.stack([70 * np.sin(around), -122 - 30 * np.cos(around), 68 * np.cos(around) - 146], -1)
    return tube(path, 11, across=(0, 1, 0))


def clothes(shift: np.ndarray, rng: np.random.Generator) -> list[Mesh]:
    """A torso, and perhaps a collar, for a chest that lies `shift` from the mean person's."""
    grid = _torso_grid()
    folds = random_field(grid.reshape(-1, 3), 35, rng)[:, :3].reshape(grid.shape) * rng.uniform(1, 5)
    build, lift = (
        (rng.uniform(0.82, 1.1), 1, rng.uniform(0.92, 1.05)),
        shift + np.array([0, rng.uniform(-5, 18), 0]),
    )
    color, reflectance = rng.uniform(0.1, 0.6) * rng.uniform(0.5, 1.3, 3), rng.uniform(0.4, 1.4)
    grids = [grid + folds, _collar_grid()] if rng.random() < 0.45 else [grid + folds]
    return [sheet(part * build + lift, color, reflectance, roughness=0.1) for part in grids]


@cache
def _insides() -> tuple[Mesh, np.ndarray]:
    """Teeth and the dark behind them and the eyes, and which of four anchors each vertex hangs from."""
    x = np.linspace(-27, 27, 7)
    arch = np.stack([x, 0 * x, -8 - x * x / 36], -1)
    upper, lower = arch + np.array([[[0, 10, -1], [0, -2.5, 0]], [[0, -2, -3], [0, -13, -4]]])[:, :, None]
    hollow = np.stack([upper[0], upper[1] - (0, 0, 22), lower[0] - (0, 0, 16), lower[1]]) - (0, 0, 2)
    socket = np.array([[(-16, y, -12), (16, y, -12)] for y in (-10, 10)])
    teeth = [sheet(row, (0.85, 0.82, 0.72), 0.8, follow=1) for row in (upper, lower)]
    dark = [sheet(grid, (0.2, 0.05, 0.05), 0.3, follow=1) for grid in (hollow, socket, socket)]
    return join(teeth + dark), np.repeat([0, 1, 0, 1, 2, 3], [14, 14, 14, 14, 4, 4])


def inside_head(neutral: np.ndarray, moving: np.ndarray) -> Mesh:
    """What shows through the lips and lids, from the landmarks at rest and in the expression."""
    (vertices, triangles, _), anchor = _insides()
    jaw = neutral[_UPPER_LIP] + 0.8 * (moving[_CHIN] - neutral[_CHIN])
    anchors = np.array([neutral[_UPPER_LIP], jaw, *neutral[_EYES].reshape(2, 6, 3).mean(1)])
    vertices = vertices.copy()
    vertices[:, :3] += anchors[anchor]
    return Mesh(vertices, triangles)


def glasses(landmarks: np.ndarray, half_width: float, rng: np.random.Generator) -> list[Mesh]:
    """Rims, a bridge and arms. Some lenses reflect the sensor's light, so that the eyes are lost."""
    width, height, rim = rng.uniform((23, 14, 0.7), (28, 21, 2.4))
    level, front = landmarks[_EYES, 1].mean() - 2, landmarks[27, 2] + rng.uniform(3, 9)
    around = np.linspace(0, 2 * np.pi, 15)
    x, y = width * (1 + np.cos(around)) + 8, level + height * np.clip(1.2 * np.sin(around), -1, 1)
    outline = np.stack([x, y, front - x * x / 380], -1)
    arm = [outline[1], (half_width + 2, level + 8, front - 40), (half_width + 3, level + 2, -125)]
    bridge = [(0, level + 8, front + 1), outline[6]]
    color, reflectance = rng.uniform(0.02, 0.3, 3), rng.uniform(0.1, 1)
    grids = [tube(outline, rim, sides=4), tube(arm, rim, (0, 1, 0), 4), tube(bridge, rim, sides=4)]
    parts = [sheet(grid, color, reflectance, follow=1) for grid in grids]
    if rng.random() < 0.3:
        centre = outline.mean(0) + np.array([*rng.normal(0, 3, 2), 0])
        glint = centre + (outline - outline.mean(0)) * np.array([0, rng.uniform(0.15, 0.55)])[:, None, None]
        parts.append(sheet(glint, 0.5, reflectance=0.001, follow=1))
    half = join(parts)
    return [half, moved(half, np.diag([-1, 1, 1]), 0)]


@cache
def _hand(spread: float) -> Mesh:
    """An open hand and its forearm, fingers up, with the palm's centre at the origin."""
    grids = [
        ball(8, 0.7) * (43, 52, 14),
        tube([(0, -35, 0), (0, -80, 4), (0, -300, 50)], [27, 26, 40], sides=10),
    ]
    along = np.array([0, 0.45, 0.92, 1])[:, None]
    for base, lean, length in (
        ((-30, 35, 0), -1.5 * spread, 68),
        ((-10, 40, 0), -0.5 * spread, 86),
        ((10, 40, 0), 0.5 * spread, 92),
        ((29, 38, 0), 1.5 * spread, 84),
        ((32, -20, 0), 0.7, 78),
    ):
        path = base + length * along * (np.sin(lean), np.cos(lean), 0) - along**2 * (0, 0, 16)
        grids.append(tube(path, [11, 10, 8, 2]))
    return join([sheet(grid, 1) for grid in grids])


def hand(centre: np.ndarray, turn: np.ndarray, skin: np.ndarray, rng: np.random.Generator) -> Mesh:
    size = np.diag([rng.choice([-1, 1]), 1, 1]) * rng.uniform(0.85, 1.1)
    placed = moved(_hand(rng.choice([0.0, 0.08, 0.2])), turn @ size, centre)
    placed.vertices[:, COLOR] = skin
    return placed


def occluder(skin: np.ndarray, rng: np.random.Generator) -> Mesh:
    """A hand or a sheet of paper over the mouth, a cheek or an eye. It mostly spares the nose tip."""
    bearing = rng.uniform(-125, 125)  # From straight below the nose, anticlockwise.
    outward = rotation_matrix(roll=bearing)
    tilt = rotation_matrix(rng.normal(0, 8), rng.normal(10, 6))
    if rng.random() < 0.65:
        centre = outward @ (rng.normal(0, 12), -rng.uniform(125, 165), rng.uniform(-22, 10))
        cover = hand(centre, outward @ tilt, skin, rng)
    else:
        x, y = np.meshgrid(np.linspace(-1, 1, 7), np.linspace(-2, 0, 3))
        paper = np.stack([x, y, x * x], -1) * rng.uniform((50, 60, -20), (110, 130, 8))
        edge = outward @ (rng.normal(0, 20), -rng.uniform(12, 55), rng.uniform(8, 40))
        cover = moved(sheet(paper, 0.9, 1.4), outward @ tilt, edge)
    cover.vertices[:, FOLLOW] = 1
    return cover


def surgical_mask(skin: np.ndarray, rng: np.random.Generator) -> Mesh:
    """Cloth that is stretched from the bridge of the nose to the chin, over these points of a head."""
    from scipy.spatial import ConvexHull

    top, sag, half_width = rng.uniform((8, 8, 58), (24, 22, 72))
    x, y, z = skin.T
    covered = skin[(y < top + 3) & (y > -100) & (np.abs(x) < half_width) & (z > -85)]
    planes = ConvexHull(covered[::3]).equations
    across, down = np.meshgrid(np.linspace(-1, 1, 25), np.linspace(0, 1, 25))
    heights = (top - sag * np.abs(across)) * (1 - down) + (-88 + 30 * across**2) * down
    angles = across * np.arcsin(half_width / 80)
    rays = np.stack([np.sin(angles), 0 * angles, np.cos(angles)], -1)
    origins = np.stack([0 * heights, heights, np.full_like(heights, -78)], -1)
    # Each ray from within the head leaves the hull through the first plane that it meets.
    approach = np.maximum(rays @ planes[:, :3].T, 1e-6)
    reach = (np.abs(origins @ planes[:, :3].T + planes[:, 3]) / approach).min(axis=-1)
    pleats = rng.uniform(0, 1.2) * np.sin(down * rng.uniform(15, 25))
    puff = rng.uniform(0, 10) * np.sin(np.pi * down) * (1 - across**2)
    grid = origins + rays * (reach + 1.5 + pleats + puff)[..., None]
    return sheet(grid, rng.uniform(0.1, 0.9) * np.array([0.7, 0.9, 1]), rng.uniform(0.7, 1.4), follow=1)


def solid(centre: np.ndarray, radius: float, rng: np.random.Generator, *, boxy: bool) -> Mesh:
    """A box or a ball that fits within `radius` of its centre."""
    grid = ball(17, 0.08) * rng.uniform(0.25, 0.57, 3) if boxy else ball(25) * rng.uniform(0.75, 1, 3)
    turn = rotation_matrix(*rng.uniform(-60, 60, 3))
    return moved(sheet(grid, rng.uniform(0.05, 0.9, 3), rng.uniform(0.3, 1.4)), turn * radius, centre)

"""Learning the face template from simulated people."""

import numpy as np
import trimesh
from scipy import ndimage

from lbp3d.face import cylinder
from lbp3d.geometry.raster import rasterize
from lbp3d.synthetic.expressions import Expressions
from lbp3d.synthetic.morphable import NOSE_TIP, FaceModel
from lbp3d.synthetic.settings import Settings
from lbp3d.synthetic.simulator import Simulator

_IDENTITY_MODES, _EXPRESSION_MODES, _EXAMPLES = 80, 20, 64
_EXPRESSIONS = 1500
# Real faces differ in more ways than the morphable model's, so half of these people lie well outside it.
_PEOPLE, _WORLD, _SEED = 6000, Settings(variety=0.5), 105


def learn_template(model: FaceModel) -> dict[str, np.ndarray]:
    """The arrays of `lbp3d.face.template.Template`."""
    mean = model.mean - model.mean[NOSE_TIP]
    rng, drawer = np.random.default_rng(0), Expressions(model.expression_names)
    blends = np.array([drawer.draw(rng, neutral=False)[1] for _ in range(_EXPRESSIONS)])
    radius, corners, shares = _unwrap(mean, model.triangles)
    cells, mesh = _thin_out(radius)
    corners, shares = corners.reshape(-1, 3)[cells], shares.reshape(-1, 3)[cells]

    def at_points(values: np.ndarray) -> np.ndarray:
        return np.einsum("...vci,vc->...vi", values[..., corners, :], shares)

    points = at_points(mean)
    surface = trimesh.Trimesh(points, mesh, process=False)
    normals = np.array(surface.vertex_normals)
    areas = np.bincount(mesh.ravel(), np.repeat(surface.area_faces / 3, 3))
    simulator = Simulator(model, _WORLD, _SEED)
    people = np.array([at_points(simulator.person(number).shape) for number in range(_PEOPLE)])
    identity, _ = _principal((people - points) / np.sqrt(_PEOPLE), points, normals, areas)
    scale = np.sqrt(_EXPRESSIONS)
    expressions = np.tensordot(blends, at_points(model.expression), 1)
    expression, weights = _principal(expressions / scale, points, normals, areas)
    examples = weights[:, :_EXPRESSION_MODES] * scale
    examples = examples[np.linalg.norm(examples[:, :4], axis=1) > 1.5][:_EXAMPLES]
    outline = rasterize(cylinder.to_cells(points), mesh, cylinder.SHAPE)[..., 0]
    return {
        "points": points.astype(np.float32),
        "normals": normals.astype(np.float32),
        "areas": areas.astype(np.float32),
        "triangles": mesh.astype(np.int32),
        "identity": identity[:_IDENTITY_MODES].astype(np.float16),
        "expression": expression[:_EXPRESSION_MODES].astype(np.float16),
        "expression_examples": examples.astype(np.float16),
        "relief": _relief(points, normals, areas).astype(np.float32),
        "radius": np.where(np.isnan(outline), np.nan, radius).astype(np.float32),
        "landmarks": mean[model.landmarks].astype(np.float32),
    }


def _unwrap(mean: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each cell of the face: its radius, and the three model vertices about it with their shares."""
    count = len(triangles)
    tags = np.hstack([np.repeat(np.arange(count), 3)[:, None], np.tile(np.eye(3), (count, 1))])
    loose = np.hstack([cylinder.to_cells(mean)[triangles.ravel()], tags])
    drawn = rasterize(loose, np.arange(3 * count).reshape(-1, 3), cylinder.SHAPE)
    # The lips do not quite meet. Bridge the slit with the skin beside it.
    slit = ~(drawn[..., 0] < 3 + ndimage.grey_opening(np.nan_to_num(drawn[..., 0]), (5, 1)))
    slit[:80], slit[96:] = False, False
    drawn = drawn[tuple(ndimage.distance_transform_edt(slit, return_distances=False, return_indices=True))]
    points = cylinder.to_points(-drawn[..., 0])
    # The face alone: no hairline, ears or neck.
    on_face = (np.linalg.norm(points - [0, 6, -22], axis=2) < 100) & (points[..., 1] < 88)
    corners = triangles[np.nan_to_num(drawn[..., 1]).round().astype(int)]
    return np.where(on_face, -drawn[..., 0], np.nan), corners, drawn[..., 2:]


def _thin_out(radius: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A mesh on every third cell or so, closer about the nose: its cells' flat indices, and its triangles."""
    half = np.cumsum([1, *[2] * 7, *[3] * 10, *[4] * 8]) + cylinder.COLUMNS // 2 - 1
    columns = np.concatenate([cylinder.COLUMNS - 1 - half[::-1], half])
    rows = np.cumsum([6, *[4] * 5, *[3] * 10, *[2] * 12, *[3] * 17])
    grid = rows[:, None] * cylinder.COLUMNS + columns
    middle = len(half)
    triangles = []
    # The two halves are split along mirrored diagonals, so that the mesh is symmetric.
    for part, turn in ((grid[:, middle - 1 :], 1), (grid[:, middle - 1 :: -1], -1)):
        a, b, c, d = part[:-1, :-1], part[:-1, 1:], part[1:, :-1], part[1:, 1:]
        triangles += [np.stack(three[::turn], axis=2).reshape(-1, 3) for three in ((a, c, b), (b, c, d))]
    mesh = np.concatenate(triangles)
    mesh = mesh[np.isfinite(radius.ravel()[mesh]).all(axis=1)]
    cells, renumbered = np.unique(mesh, return_inverse=True)
    return cells, renumbered.reshape(-1, 3)


def _relief(points: np.ndarray, normals: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """Taking out the blur of the heights too leaves a plain bulge with none."""
    blur = np.exp(-0.5 * np.sum((points[:, None] - points) ** 2, axis=2) / 12**2) * areas
    blur /= blur.sum(axis=1, keepdims=True)
    heights = np.einsum("vi,vi->v", points - blur @ points, normals)
    return heights - blur @ blur @ heights


def _principal(
    offsets: np.ndarray, points: np.ndarray, normals: np.ndarray, areas: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Remix offsets so that the first change the surface most, rigid motion aside. Also gives the mixing."""
    root = np.sqrt(areas)
    changes = np.einsum("kvi,vi->kv", offsets, normals) * root
    rigid = np.linalg.qr(np.hstack([np.cross(points, normals), normals]) * root[:, None])[0]
    mixing = np.linalg.svd(changes - 0.9 * changes @ rigid @ rigid.T, full_matrices=False)[0]
    return np.tensordot(mixing.T, offsets, 1), mixing

"""Reading a checkout of ICT-FaceKit (github.com/ICT-VGL/ICT-FaceKit)."""

import json
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np

from lbp3d.errors import InputError
from lbp3d.files import PathLike
from lbp3d.limits import MAX_SCAN_BYTES
from lbp3d.synthetic.morphable import FIRST_EYE_VERTEX, FaceModel

# The face, head and neck, and the eyeballs. Teeth, tongue, sockets and lashes are left out.
_KEPT = np.r_[0:FIRST_EYE_VERTEX, 21451:24591]
_NEUTRAL, _INDEX = "generic_neutral_mesh.obj", "vertex_indices.json"
_REMEDY = "give a complete checkout of ICT-FaceKit"


def read_facekit(checkout: PathLike, progress: Callable[[list[Path]], Iterable[Path]] = iter) -> FaceModel:
    """Read the checkout, or its FaceXModel folder. Its meshes are quads, in centimetres."""
    folder = Path(checkout)
    if (folder / "FaceXModel").is_dir():
        folder /= "FaceXModel"
    identities = sorted(folder.glob("identity[0-9][0-9][0-9].obj"))
    if not (identities and (folder / _NEUTRAL).is_file() and (folder / _INDEX).is_file()):
        raise InputError(f"{folder}: lacks {_NEUTRAL}, {_INDEX} or identity000.obj; {_REMEDY}")
    names, landmarks = _read_index(folder / _INDEX)
    mean = _vertices(folder / _NEUTRAL)
    meshes = [*identities, *(folder / f"{name}.obj" for name in names)]
    offsets = np.stack([_vertices(path) - mean for path in progress(meshes)])
    identity, expression = np.split(offsets, [len(identities)])
    return FaceModel(mean, _triangles(folder / _NEUTRAL), identity, expression, np.array(names), landmarks)


def _read_index(path: Path) -> tuple[list[str], np.ndarray]:
    try:
        index = json.loads(_text(path))
        names, landmarks = list(index["expressions"]), np.array(index["idx_to_landmark_verts"], np.int32)
        if not (names and all(name.isidentifier() for name in names)):
            raise ValueError
        if landmarks.shape != (68,) or not 0 <= landmarks.min() <= landmarks.max() < FIRST_EYE_VERTEX:
            raise ValueError
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"{path}: does not list the expressions and 68 landmarks; {_REMEDY}") from error
    return names, landmarks


def _text(path: Path) -> str:
    if path.stat().st_size > MAX_SCAN_BYTES:
        raise InputError(f"{path}: is larger than {MAX_SCAN_BYTES >> 20} MiB; {_REMEDY}")
    return path.read_text("utf-8-sig", "replace")


# Mesh libraries split and reorder vertices by material and texture, and a morphable model is its order.
def _records(path: Path, tag: str) -> list[list[str]]:
    rows = (line.partition("#")[0].split() for line in _text(path).splitlines())
    return [row[1:] for row in rows if row and row[0] == tag]


def _vertices(path: Path) -> np.ndarray:
    try:
        points = np.array([row[:3] for row in _records(path, "v")], float)[_KEPT] * 10
        if points.shape[1] != 3 or not np.abs(points).max() < 1e4:
            raise ValueError
    except (ValueError, IndexError) as error:
        raise InputError(f"{path}: does not hold the model's vertices, or is cut short; {_REMEDY}") from error
    return points.astype(np.float32)


def _triangles(path: Path) -> np.ndarray:
    try:
        polygons = [[int(corner.partition("/")[0]) - 1 for corner in row] for row in _records(path, "f")]
        fans = np.array([(row[0], b, c) for row in polygons for b, c in pairwise(row[1:])])
        kept = fans[np.isin(fans, _KEPT).all(1)]
        if not len(kept):
            raise ValueError
    except (ValueError, OverflowError) as error:
        raise InputError(f"{path}: does not hold the model's polygons; {_REMEDY}") from error
    return np.searchsorted(_KEPT, kept).astype(np.int32)

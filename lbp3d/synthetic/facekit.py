"""Reading a checkout of ICT-FaceKit (github.com/ICT-VGL/ICT-FaceKit)."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from lbp3d._support.files import PathLike
from lbp3d._support.parallel import ordered_map
from lbp3d.errors import InputError
from lbp3d.limits import MAX_SCAN_BYTES
from lbp3d.readers.contents import Unusable, check_file, reading
from lbp3d.readers.formats import obj
from lbp3d.readers.text import read_text
from lbp3d.synthetic.morphable import FIRST_EYE_VERTEX, FaceModel

# The face, head and neck, and the eyeballs. Teeth, tongue, sockets and lashes are left out.
_KEPT = np.r_[0:FIRST_EYE_VERTEX, 21451:24591]
_FARTHEST_CM = 1000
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
    mean, triangles = _mesh(folder / _NEUTRAL)
    triangles = np.searchsorted(_KEPT, triangles[np.isin(triangles, _KEPT).all(1)]).astype(np.int32)
    if not len(triangles):
        raise InputError(f"{folder / _NEUTRAL}: does not hold the model's polygons; {_REMEDY}")
    meshes = [*identities, *(folder / f"{name}.obj" for name in names)]
    shapes = ordered_map(lambda path: _mesh(path)[0], progress(meshes))
    offsets = np.stack([shape - mean for shape in shapes])
    identity, expression = np.split(offsets, [len(identities)])
    return FaceModel(mean, triangles, identity, expression, np.array(names), landmarks)


def _read_index(path: Path) -> tuple[list[str], np.ndarray]:
    try:
        check_file(path, MAX_SCAN_BYTES)
        index = json.loads(read_text(path))
        names, landmarks = list(index["expressions"]), np.array(index["idx_to_landmark_verts"], np.int32)
        if not (names and all(name.isidentifier() for name in names)):
            raise ValueError
        if landmarks.shape != (68,) or not 0 <= landmarks.min() <= landmarks.max() < FIRST_EYE_VERTEX:
            raise ValueError
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"{path}: does not list the expressions and 68 landmarks; {_REMEDY}") from error
    return names, landmarks


def _mesh(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The kept vertices in millimetres, and all the triangles."""
    with reading(path):
        check_file(path, MAX_SCAN_BYTES)
        mesh = obj.read(path, color=False)  # It keeps the order of the vertices, which is the model.
        assert mesh.points is not None and mesh.triangles is not None
        if len(mesh.points) <= _KEPT[-1] or not np.abs(mesh.points[_KEPT]).max() < _FARTHEST_CM:
            raise Unusable(f"does not hold the model's vertices, or is cut short; {_REMEDY}")
    return (mesh.points[_KEPT] * 10).astype(np.float32), mesh.triangles

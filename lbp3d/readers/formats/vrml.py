"""VRML 1 and 2: every shape, in the place that its transforms give it, as one mesh."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np

from lbp3d.geometry.rotation import pose_matrix, transformed
from lbp3d.limits import MAX_POINTS, MAX_TRIANGLES, MAX_VRML_WORDS
from lbp3d.readers.color import in_folder, read_color, sampled
from lbp3d.readers.contents import Contents, check_limit, damaged, decoding
from lbp3d.readers.formats.polygons import triangulate
from lbp3d.readers.formats.vrml_nodes import Node, parse, too_many_words
from lbp3d.readers.text import read_text

# The part that each kind of node plays, under its names in versions 1 and 2.
_ROLES = {
    **dict.fromkeys([b"Coordinate3", b"Coordinate"], "points"),
    **dict.fromkeys([b"TextureCoordinate2", b"TextureCoordinate"], "uv"),
    **dict.fromkeys([b"Texture2", b"ImageTexture"], "texture"),
    **dict.fromkeys([b"Material", b"Color"], "paint"),
    b"IndexedFaceSet": "faces",
}
_TRANSFORMS = (b"Transform", b"MatrixTransform", b"Translation", b"Rotation", b"Scale")
_PROTOTYPE = b""
# Minolta's VIVID scanners, which made GavabDB, write millimetres inside a transform that is only for display.
_VIVID_SCANNER = re.compile(rb"[\r\n]\s*#\s*VIVID")
_GAVAB_NAME = re.compile(r"cara\d+_\w+", re.IGNORECASE)

Shape = dict[str, Node]


def read(path: Path, color: bool) -> Contents:
    text = read_text(path)
    if b"#VRML" not in text[:1024]:
        raise damaged("has no #VRML header")
    with decoding("VRML file"):
        shapes = list(_shapes(parse(text), b"#VRML V1" in text[:1024]))
        if _VIVID_SCANNER.search(text, 0, 1024) or _GAVAB_NAME.fullmatch(path.stem):
            shapes = [(shape, np.eye(4)) for shape, _ in shapes]
        if not shapes:
            raise damaged("holds no list of points")
        meshes = [(shape, pose) for shape, pose in shapes if "faces" in shape]
        return _joined(meshes or shapes, _painter(path) if color else None)


def _shapes(root: Node, version_1: bool) -> Iterator[tuple[Shape, np.ndarray]]:
    """Each list of points and each set of faces, with the nodes and the transform that are in force."""
    scopes = (b"Separator",) if version_1 else (b"Transform", b"Shape", b"IndexedFaceSet")
    visits = count()

    def visit(node: Node, state: Shape, pose: np.ndarray) -> Iterator[tuple[Shape, np.ndarray]]:
        if next(visits) > MAX_VRML_WORDS:  # USE can make a small file a vast scene.
            raise too_many_words()
        if node.kind in scopes:
            state, pose = state.copy(), pose.copy()
        if node.kind in _TRANSFORMS:
            pose[:] = pose @ _matrix(node)
        for child in sorted(node.children, key=lambda child: child.kind != b"Appearance"):
            if child.kind != _PROTOTYPE:
                yield from visit(child, state, pose)
        role = _ROLES.get(node.kind)
        if role and role != "faces":
            state[role] = node
        if role in ("points", "faces") and "points" in state:
            yield state | {role: node}, pose.copy()

    return visit(root, {}, np.eye(4))


def _matrix(node: Node) -> np.ndarray:
    def given(name: bytes, *default: float) -> np.ndarray:
        return node.numbers(name, len(default))[0] if name in node.fields else np.array(default, float)

    if node.kind == b"MatrixTransform":
        return given(b"matrix", *np.eye(4).flat).reshape(4, 4).T
    turn, scale_axes = (_turn(given(name, 0, 0, 1, 0)) for name in (b"rotation", b"scaleOrientation"))
    scale = given(b"scale", 1, 1, 1) * given(b"scaleFactor", 1, 1, 1)
    linear, centre = turn @ (scale_axes * scale) @ scale_axes.T, given(b"center", 0, 0, 0)
    return pose_matrix(linear, given(b"translation", 0, 0, 0) + centre - linear @ centre)


def _turn(axis_and_angle: np.ndarray) -> np.ndarray:
    from scipy.spatial.transform import Rotation

    axis, angle = axis_and_angle[:3], axis_and_angle[3]
    return Rotation.from_rotvec(axis * angle / (np.linalg.norm(axis) or 1)).as_matrix()


def _joined(shapes: list[tuple[Shape, np.ndarray]], paint: Callable | None) -> Contents:
    starts: dict[tuple[Node, bytes], int] = {}  # Shapes may share their points.
    clouds, faces, painted = [], [], []
    points = triangles = 0
    for shape, pose in shapes:
        own = shape["points"].numbers(b"point", 3)
        if (key := (shape["points"], pose.tobytes())) not in starts:
            starts[key], points = points, points + len(own)
            check_limit(points, MAX_POINTS, "points")
            clouds.append(own if np.array_equal(pose, np.eye(4)) else transformed(own, pose))
        corners = _triangles(shape["faces"], b"coordIndex") if "faces" in shape else np.empty((0, 3), int)
        check_limit(triangles := triangles + len(corners), MAX_TRIANGLES, "triangles")
        if corners.max(initial=-1) >= len(own):
            raise damaged(f"has a face with a corner that is not among its {len(own):,} vertices")
        faces.append(corners + starts[key])
        if paint and len(corners) and (colors := paint(shape, corners)) is not None:
            painted.append((faces[-1], colors))
    contents = Contents(points=np.concatenate(clouds), triangles=np.concatenate(faces))
    if painted:
        contents.color = np.zeros((points, 3))
        for corners, colors in painted:
            contents.color[corners] = colors
    return contents


def _triangles(faces: Node, name: bytes) -> np.ndarray:
    corners = faces.numbers(name, 1).ravel()
    ends = np.append(np.flatnonzero(corners < 0), len(corners))
    starts = np.append(0, ends[:-1] + 1)
    return triangulate(corners, starts, ends - starts)


def _painter(path: Path) -> Callable[[Shape, np.ndarray], np.ndarray | None]:
    """A function that gives the colour, from 0 to 1, at each corner of a shape's triangles."""

    @cache
    def picture(name: bytes) -> np.ndarray | None:
        file = in_folder(path, name.decode(errors="replace"))
        return read_color(file) if file else None

    def paint(shape: Shape, corners: np.ndarray) -> np.ndarray | None:
        def at_corners(palette: np.ndarray, *index_names: bytes) -> np.ndarray | None:
            name = next((name for name in index_names if name in shape["faces"].fields), None)
            chosen = _triangles(shape["faces"], name) if name else corners
            return palette[chosen] if chosen.shape == corners.shape and chosen.max() < len(palette) else None

        texture = shape["texture"].fields if "texture" in shape and "uv" in shape else {}
        if (image := picture(texture.get(b"url") or texture.get(b"filename", b""))) is not None:
            uv = at_corners(shape["uv"].numbers(b"point", 2), b"texCoordIndex", b"textureCoordIndex")
            return None if uv is None else sampled(image, uv[..., 0], 1 - uv[..., 1]) / 255
        if "paint" not in shape:
            return None
        palette = shape["paint"].numbers(b"color" if shape["paint"].kind == b"Color" else b"diffuseColor", 3)
        return at_corners(palette, b"colorIndex", b"materialIndex")

    return paint

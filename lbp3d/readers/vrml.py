"""VRML 1 and 2: the points and faces of every shape, and the colour of a file with one shape."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from lbp3d.readers.color import in_folder, read_color, sampled
from lbp3d.readers.contents import Contents, Unusable, damaged
from lbp3d.readers.numbers import parse_rows
from lbp3d.readers.polygons import fans
from lbp3d.readers.text import read_text

_COMMENT = re.compile(rb"#[^\r\n]*+")
_GAP = rb"(?:\s|#[^\r\n]*+)*+"
_LIST = re.compile(rb"#[^\r\n]*+|\b(?:(\w++)\s*+\{%s)?(\w++)\s*+\[(?=%s[-+.\d])" % (_GAP, _GAP))
_COMMENTED_NUMBERS = re.compile(rb"(?:[^\]#]++|#[^\r\n]*+)*+\]")
_TRANSFORM = re.compile(rb"\b(?:translation|rotation|scale|scaleFactor|matrix)\s[-+.\de\s]++")
_TEXTURE = re.compile(rb'(?:ImageTexture|Texture2)\s*+\{[^"}]{0,200}+"([^"]{1,500})"')

Lists = dict[bytes, list[bytes]]


def read(path: Path, color: bool) -> Contents:
    text = read_text(path)
    if b"#VRML" not in text[:1024]:
        raise damaged("has no #VRML header")
    lists = _lists(text)
    clouds = [_numbers(points, 3) for points in lists[b"point"]]
    if not clouds:
        raise damaged("holds no list of points")
    faces = [_triangles(indices) for indices in lists[b"coordIndex"]]
    if len(clouds) > 1:
        if len(faces) not in (0, len(clouds)) or any(
            p and p != lists[b"placed"][0] for p in lists[b"placed"]
        ):
            raise Unusable("has shapes that are placed or reused one by one; export them as one mesh")
        faces = [f + n for f, n in zip(faces, np.cumsum([0, *map(len, clouds)]), strict=False)]
    contents = Contents(points=np.concatenate(clouds), triangles=np.concatenate(faces) if faces else None)
    if color and len(clouds) == len(faces) == 1:
        contents.color = _colors(path, text, lists, len(clouds[0]), faces[0])
    return contents


def _lists(text: bytes) -> Lists:
    """The lists of numbers by field, and under "placed" the transforms that precede each list of points."""
    lists: Lists = defaultdict(list)
    start = unclosed = 0
    transforms = []
    while True:
        found = next((match for match in _LIST.finditer(text, start) if match[2]), None)
        nodes = _COMMENT.sub(b"", text[start : found.end() if found else None])
        unclosed += nodes.count(b"{") - nodes.count(b"}")
        transforms += _TRANSFORM.findall(nodes)
        if not found or (start := _list_end(text, found.end())) < 0:
            break
        field = b"uv" if (found[1] or b"").startswith(b"Texture") else found[2]
        lists[field].append(b"".join([memoryview(text)[found.end() : start], b"\n"]))
        if field == b"point":
            lists[b"placed"].append(b" ".join(b" ".join(transforms).split()))
            transforms = []
    if found or unclosed > 0:
        raise damaged("is cut short: a node does not end")
    return lists


def _list_end(text: bytes, start: int) -> int:
    end = text.find(b"]", start)
    if text.find(b"#", start, end) < 0:
        return end
    return found.end() - 1 if (found := _COMMENTED_NUMBERS.match(text, start)) else -1


def _numbers(text: bytes, width: int) -> np.ndarray:
    if width > 1 and re.match(rb"\s*+-?\d++,\d", text):
        raise Unusable("its commas could part numbers or mark decimals; export it with decimal points")
    values = parse_rows(text, blank=",").values
    if len(values) % width or np.isinf(values).any():
        raise damaged(f"has a list that is not numbers in groups of {width}")
    return values.reshape(-1, width)


def _triangles(text: bytes) -> np.ndarray:
    corners = _numbers(text, 1).ravel()
    ends = np.append(np.flatnonzero(corners < 0), len(corners))
    firsts = np.append(0, ends[:-1] + 1)
    return fans(corners, firsts, ends - firsts)


def _colors(path: Path, text: bytes, lists: Lists, size: int, triangles: np.ndarray) -> np.ndarray | None:
    name = _TEXTURE.search(text)
    texture = in_folder(path, name[1].decode(errors="replace")) if name else None
    if texture and lists[b"uv"]:
        u, v = _numbers(lists[b"uv"][0], 2).T
        palette, indices = sampled(read_color(texture), u, 1 - v), lists[b"texCoordIndex"]
        indices += lists[b"textureCoordIndex"]
    elif painted := lists[b"color"] + lists[b"diffuseColor"]:
        palette, indices = _numbers(painted[0], 3), lists[b"colorIndex"] + lists[b"materialIndex"]
    else:
        return None
    if not indices:
        return palette if len(palette) == size else None
    chosen = _triangles(indices[0])
    if chosen.shape != triangles.shape or not ((chosen < len(palette)) & (triangles < size)).all():
        return None
    colors = np.zeros((size, 3), palette.dtype)
    colors[triangles] = palette[chosen]
    return colors

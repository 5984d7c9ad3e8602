"""PLY meshes and clouds."""

import re
from pathlib import Path

from lbp3d.limits import MAX_POINTS, MAX_TRIANGLES
from lbp3d.readers import mesh
from lbp3d.readers.contents import Contents, Unusable, check_limit, check_promise, damaged
from lbp3d.readers.text import read_text

_LONGEST_HEADER = 2**16
_TYPES = {
    1: b"char uchar int8 uint8",
    2: b"short ushort int16 uint16 float16",
    4: b"int uint int32 uint32 float float32",
    8: b"int64 uint64 double float64",
}
_SIZES = {name: size for size, names in _TYPES.items() for name in names.split()}


def read(path: Path, color: bool) -> Contents:
    data = read_text(path).lstrip()
    end = re.search(rb"end_header[ \t]*(\r\n|\r|\n)", data[:_LONGEST_HEADER])
    if not data.lower().startswith(b"ply") or not end:
        raise damaged("has no PLY header")
    lines = [line.split() for line in data[: end.end()].splitlines() if line.strip()]
    counts = {w[1]: int(w[2][:18]) for w in lines if w[0] == b"element" and len(w) == 3 and w[2].isdigit()}
    check_limit(counts.get(b"vertex", 0), MAX_POINTS, "points")
    check_limit(counts.get(b"face", 0), MAX_TRIANGLES, "faces")
    body = data[end.end() :]
    if [b"format", b"ascii"] in (words[:2] for words in lines):
        rows = list(filter(bytes.strip, body.replace(b",", b".").splitlines()))
        check_promise(sum(counts.values()), len(rows), "vertices and faces")
        body = b"\n".join(rows)
    else:
        size = _size_with_triangles(lines)
        check_promise(size, len(body), "bytes")
        body = body[:size] if len(body) - size < 3 else body  # trimesh refuses a final line end.
    header = b"\n".join(map(b" ".join, lines)).decode(errors="replace").encode()
    try:
        return mesh.load(path, header + b"\n" + body, color)
    except Unusable as error:
        if "unexpected length" not in str(error):
            raise
        raise Unusable("is cut short, or mixes faces of different sizes; export it as triangles") from None


def _size_with_triangles(header: list[list[bytes]]) -> int:
    """The least size of a binary body: each face has three corners, and any other list may be empty."""
    size = count = 0
    for keyword, *words in header:
        if keyword == b"element":
            count = int(words[-1][:18]) if words and words[-1].isdigit() else 0
        elif keyword == b"property" and words:
            sizes = [_SIZES.get(word, 0) for word in words[:-1]]
            if words[0] == b"list" and len(sizes) == 3:
                sizes[2] *= 3 if words[-1].startswith(b"vertex_ind") else 0
            size += count * sum(sizes)
    return size

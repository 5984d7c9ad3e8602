"""STL meshes, whose triangles each repeat their corners."""

from pathlib import Path

from lbp3d.limits import MAX_POINTS
from lbp3d.readers.contents import Contents, check_limit, check_promise, damaged, decoding
from lbp3d.readers.formats import mesh
from lbp3d.readers.text import read_text, with_line_feeds

_HEADER_BYTES, _TRIANGLE_BYTES = 84, 50


def read(path: Path, color: bool) -> Contents:
    data = path.read_bytes()
    promised = int.from_bytes(data[80:_HEADER_BYTES], "little")
    held = max(len(data) - _HEADER_BYTES, 0) // _TRIANGLE_BYTES
    # Binary files may start with "solid" too, but text where the count belongs makes a vast number.
    if held < promised and b"facet" in (text := read_text(path))[:1024].lower():
        text = text.lower()
        if b"endsolid" not in text[-1024:]:
            raise damaged("is cut short: its last solid does not end")
        if b"\0" in text.rstrip(b"\0") or text.count(b"vertex") < 3 * text.count(b"endloop"):
            raise damaged("has a facet that is not whole")
        data = with_line_feeds(text).replace(b",", b".").decode("ascii", "ignore").encode()
    else:
        check_promise(max(promised, 1), held, "triangles")
        check_limit(3 * promised, MAX_POINTS, "corners")
        data = bytes(80) + data[80 : _HEADER_BYTES + promised * _TRIANGLE_BYTES]

    from trimesh import Trimesh
    from trimesh.exchange.stl import load_stl

    with decoding("STL file"):
        loose = mesh.all_contents_of(mesh.load(load_stl, path, data, color), color)
        welded = Trimesh(loose.points, loose.triangles, process=True)
        return Contents(points=welded.vertices, triangles=welded.faces)

"""PLY meshes and clouds."""

import re
from pathlib import Path

from lbp3d.limits import MAX_POINTS, MAX_TRIANGLES
from lbp3d.readers import mesh
from lbp3d.readers.contents import Contents, check_limit, check_promise, damaged
from lbp3d.readers.text import read_text

_LONGEST_HEADER = 2**16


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
        check_promise(3 * sum(counts.values()), len(body), "bytes or more")
    header = b"\n".join(map(b" ".join, lines)).decode(errors="replace").encode()
    return mesh.load(path, header + b"\n" + body, color)

"""OFF meshes."""

import re
from pathlib import Path

import numpy as np

from lbp3d.readers.contents import Contents, check_promise, damaged, decoding
from lbp3d.readers.formats import mesh
from lbp3d.readers.formats.endings import check_ending
from lbp3d.readers.text import read_text, without_comments

_HEADER = re.compile(rb"(?:ST)?(?P<colors>C?)(?P<normals>N?)OFF\s*+(\d{1,12})[ \t]+(\d{1,12})[^\r\n]*")


def read(path: Path, color: bool) -> Contents:
    text = without_comments(read_text(path))
    if not (header := _HEADER.search(text, 0, 4096)):
        raise damaged("has no OFF header")
    points, polygons = int(header[3]), int(header[4])
    lines = list(filter(bytes.strip, text[header.end() :].replace(b",", b".").splitlines()))
    check_promise(points + polygons, len(lines), "vertices and faces")
    check_ending(text)

    from trimesh.exchange.off import load_off

    with decoding("OFF file"):
        data = b"\n".join([b"OFF %d %d" % (points, polygons), *lines])
        contents = mesh.contents_of(mesh.load(load_off, path, data, color), color)
        if color and header["colors"]:  # trimesh leaves them out.
            contents.color = np.loadtxt(lines[:points], usecols=(6, 7, 8) if header["normals"] else (3, 4, 5))
        return contents

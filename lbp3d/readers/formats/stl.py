"""STL meshes, whose triangles each repeat their corners."""

from pathlib import Path

import numpy as np

from lbp3d.limits import MAX_POINTS
from lbp3d.readers.contents import Contents, check_limit, check_promise, damaged
from lbp3d.readers.text import read_text

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def read(path: Path, color: bool) -> Contents:
    data = path.read_bytes()
    promised = int.from_bytes(data[80:_HEADER_BYTES], "little")
    held = max(len(data) - _HEADER_BYTES, 0) // _FACET.itemsize
    # Binary files may open with "solid" too, but text where the count belongs makes a vast number.
    if held < promised and b"facet" in (text := read_text(path))[:1024].lower():
        from lbp3d.readers.formats.numbers import parse_rows

        text = text.lower()
        corners = parse_rows(text, keywords=(b"vertex",)).columns([0, 1, 2])
        if len(corners) % 3 or b"endsolid" not in text[-1024:]:
            raise damaged("is cut short: its last solid does not end")
    else:
        check_promise(max(promised, 1), held, "triangles")
        check_limit(3 * promised, MAX_POINTS, "corners")
        corners = np.frombuffer(data, _FACET, promised, _HEADER_BYTES)["corners"].reshape(-1, 3)
    return _welded(corners.astype(np.float32))


def _welded(corners: np.ndarray) -> Contents:
    # One sort on a hash brings equal corners together; a collision only leaves a corner unwelded.
    bits = corners.view(np.uint32).astype(np.uint64)
    order = np.argsort((bits[:, 0] << 32 | bits[:, 1]) + bits[:, 2] * np.uint64(0x9E3779B97F4A7C15))
    ordered = corners.take(order, axis=0)
    new = np.ones(len(order), bool)
    new[1:] = np.any([axis[1:] != axis[:-1] for axis in ordered.T], axis=0)
    indices = np.empty(len(order), np.int32)
    indices[order] = np.cumsum(new) - 1
    return Contents(points=ordered.compress(new, axis=0), triangles=indices.reshape(-1, 3))

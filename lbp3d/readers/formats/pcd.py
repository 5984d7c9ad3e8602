"""Point Cloud Library files."""

import re
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from lbp3d.limits import MAX_EXPANDED_BYTES, MAX_POINTS
from lbp3d.readers.arrays import from_array
from lbp3d.readers.contents import Contents, check_limit, check_promise, damaged, decoding
from lbp3d.readers.formats.endings import check_ending
from lbp3d.readers.text import read_text, without_comments

_LONGEST_HEADER = 2**14
_MOST_FIELDS = 2**12
_KEYS = ("FIELDS", "SIZE", "TYPE", "COUNT", "POINTS", "DATA")


def read(path: Path, color: bool) -> Contents:
    data = read_text(path)
    if not (end := re.search(rb"\bDATA[ \t]+(ascii|binary\w*)[ \t]*(\r\n|\r|\n)", data[:_LONGEST_HEADER])):
        raise damaged("has no PCD header")
    lines = [line.split() for line in data[: end.end()].decode(errors="replace").splitlines()]
    header = {words[0]: words[1:] for words in lines if words and words[0] in _KEYS}
    with decoding("PCD file"):
        records = _records(header, data[end.end() :])
        contents = from_array(records)
        if color and (field := next((name for name in ("rgb", "rgba") if name in header["FIELDS"]), None)):
            contents.color = _unpacked(records[field])
        return contents


def _records(header: dict[str, list[str]], body: bytes) -> np.ndarray:
    """Check the header against the body, and give pypcd4 both in the one form that it takes."""
    fields, size = header["FIELDS"], abs(int(header["POINTS"][0]))
    counts = [abs(int(count)) for count in header.setdefault("COUNT", ["1"] * len(fields))]
    check_limit(size, MAX_POINTS, "points")
    check_limit(sum(counts), _MOST_FIELDS, "fields")
    promised = size * sum(count * int(width) for count, width in zip(counts, header["SIZE"], strict=True))
    if header["DATA"] == ["ascii"]:
        lines = list(filter(bytes.strip, without_comments(body).replace(b",", b".").splitlines()))
        check_promise(size, len(lines), "points")
        check_ending(body)
        body = b"\n".join(b" ".join(line.split()) for line in lines)
        header |= {"SIZE": ["8"] * len(fields), "TYPE": ["F"] * len(fields)}  # Packed colour needs 32 bits.
    elif header["DATA"] == ["binary"]:
        check_promise(promised, len(body), "bytes")
    else:
        packed, expanded = np.frombuffer(body, "<u4", 2).tolist()
        check_limit(expanded, MAX_EXPANDED_BYTES, "bytes once expanded")
        check_promise(packed, len(body) - 8, "bytes")
        check_promise(promised, expanded, "bytes once expanded")

    from pypcd4 import PointCloud

    text = f"WIDTH {size}\n" + "".join(f"{key} {' '.join(header[key])}\n" for key in _KEYS)
    stream: Any = BytesIO(text.encode() + body)
    return np.atleast_1d(PointCloud.from_fileobj(stream).pc_data)


def _unpacked(packed: np.ndarray) -> np.ndarray:
    """RGB from 0x00RRGGBB. As text, it is one integer, or the tiny or huge float that its bytes spell."""
    if packed.itemsize == 8:
        packed = packed.astype(np.uint32 if ((packed % 1 == 0) & (packed >= 0)).all() else np.float32)
    return np.ascontiguousarray(packed).view(np.uint8).reshape(len(packed), 4)[:, 2::-1]

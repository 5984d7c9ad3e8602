"""Point Cloud Library files."""

import re
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from lbp3d.limits import MAX_EXPANDED_BYTES, MAX_POINTS
from lbp3d.readers.contents import Contents, check_limit, check_promise, damaged, decoding
from lbp3d.readers.formats.endings import check_ending
from lbp3d.readers.text import read_text

_LONGEST_HEADER = 2**14
_MOST_FIELDS = 2**12
_KEYS = ("VERSION", "FIELDS", "SIZE", "TYPE", "COUNT", "WIDTH", "HEIGHT", "POINTS", "DATA")


def read(path: Path, color: bool) -> Contents:
    data = read_text(path)
    if not (end := re.search(rb"\bDATA[ \t]+(ascii|binary\w*)[ \t]*(\r\n|\r|\n)", data[:_LONGEST_HEADER])):
        raise damaged("has no PCD header")
    lines = [line.split() for line in data[: end.end()].decode(errors="replace").splitlines()]
    header = {words[0]: words[1:] for words in lines if words and words[0] in _KEYS}
    with decoding("PCD file"):
        fields = header["FIELDS"]
        counts = [abs(int(count)) for count in header.setdefault("COUNT", ["1"] * len(fields))]
        size = abs(int(header["POINTS"][0]))
        check_limit(size, MAX_POINTS, "points")
        check_limit(sum(counts), _MOST_FIELDS, "fields")
        wanted = ["x", "y", "z", *[name for name in ("rgb", "rgba") if color and name in fields][:1]]
        if end[1] == b"ascii":
            table = _from_text(data, end.end(), [sum(counts[: fields.index(name)]) for name in wanted], size)
            contents = Contents(points=table[:, :3] if wanted[3:] else table)
            # The four bytes are printed as one integer, or as the tiny or huge float that they spell.
            packed = [
                p.astype(np.uint32 if ((p % 1 == 0) & (p >= 0)).all() else np.float32) for p in table.T[3:]
            ]
        else:
            cloud = _from_binary(header, counts, memoryview(data)[end.end() :], size, wanted)
            contents = Contents(points=structured_to_unstructured(cloud[wanted[:3]]))
            packed = [cloud[name] for name in wanted[3:]]
        if packed:
            contents.color = np.ascontiguousarray(packed[0]).view(np.uint8).reshape(size, 4)[:, 2::-1]
        return contents


def _from_text(data: bytes, start: int, columns: list[int], size: int) -> np.ndarray:
    from lbp3d.readers.formats.numbers import parse_rows

    rows = parse_rows(data, start=start)
    check_promise(size, len(rows.firsts), "points")
    check_ending(data)
    # Packed colour needs all 32 bits.
    return rows.columns(columns, np.arange(size), np.float32 if len(columns) == 3 else np.float64)


def _from_binary(
    header: dict[str, list[str]], counts: list[int], body: memoryview, size: int, wanted: list[str]
) -> Any:
    widths = [count * int(width) for count, width in zip(counts, header["SIZE"], strict=True)]
    if header["DATA"] == ["binary"]:
        check_promise(size * sum(widths), len(body), "bytes")
        places = [header["FIELDS"].index(name) for name in wanted]
        formats = [f"<{header['TYPE'][at].lower()}{header['SIZE'][at]}" for at in places]
        record = {"names": wanted, "formats": formats, "offsets": [sum(widths[:at]) for at in places]}
        return np.frombuffer(body, np.dtype({**record, "itemsize": sum(widths)}), size)  # type: ignore[call-overload]
    packed, plain = np.frombuffer(body, "<u4", 2).tolist()
    check_limit(plain, MAX_EXPANDED_BYTES, "bytes once expanded")
    check_promise(packed, len(body) - 8, "bytes")
    check_promise(size * sum(widths), plain, "bytes once expanded")
    from pypcd4 import PointCloud

    header["VERSION"] = ["0.7"]  # The only one that pypcd4 takes, though 0.6 and 0.5 are laid out alike.
    lines = "".join(f"{key} {' '.join(header[key])}\n" for key in _KEYS if key in header)
    stream: Any = BytesIO(lines.encode() + body)
    return PointCloud.from_fileobj(stream).pc_data

"""Text tables: a point on each line (XYZ, CSV), or a depth frame with a row of pixels on each line."""

import re
from pathlib import Path

import numpy as np

from lbp3d.readers.arrays import WIDEST_POINT_LIST
from lbp3d.readers.contents import Contents, Unusable, check_promise, decoding
from lbp3d.readers.formats.delimited import WORD, DelimitedText, cells_of, parse_delimited
from lbp3d.readers.formats.endings import check_ending
from lbp3d.readers.text import read_text


def read(path: Path, color: bool) -> Contents:
    text = read_text(path)
    with decoding("table"):
        table = parse_delimited(text.decode(errors="replace"))
        check_ending(text)
        if table.values.shape[1] > WIDEST_POINT_LIST:
            return Contents(depth=_frame(table))
        return _points(table, color, has_decimal_points=b"." in text)


def _points(table: DelimitedText, color: bool, has_decimal_points: bool) -> Contents:
    values, skipped = table.values, int(_is_numbered_heading(table.values))
    last_heading = next(filter(str.strip, reversed(table.header)), "").strip(" \t,;|")
    if last_heading.isdecimal():
        check_promise(int(last_heading), len(values), "points")
    if names := _column_names(table):
        axes, bands = [names.index(name) for name in "xyz"], [names.index(n) for n in "rgb" if n in names]
    else:
        if table.delimiter == "," and not has_decimal_points:
            _check_commas_are_delimiters(values)
        first = int(values.shape[1] > 3 and _is_label(values[skipped:, 0]))
        axes, bands = [first, first + 1, first + 2], [first + 3, first + 4, first + 5]
    contents = Contents(points=table.columns(axes)[skipped:])
    if color and len(bands) == 3 and max(bands) < values.shape[1]:
        colors = values[skipped:, bands]
        if not ((colors < 0) | (colors > 255)).any():  # Normals have negative parts.
            contents.color = colors
    return contents


def _column_names(table: DelimitedText) -> list[str]:
    """The header's names, if it has x, y and z. "//X", "pos_x", "X (mm)" and "Red" are cut to one letter."""
    for line in reversed(table.header):
        line = re.sub(r" ?[(\[]\w{1,12}[)\]]", "", line.lower().lstrip("#/% "))
        cells = cells_of(line, table.delimiter)
        found = [re.search(r"(?<![a-z])([xyzrgb])(?:ed|reen|lue)?(?![a-z])", cell) for cell in cells]
        names = [
            match[1] if match and "norm" not in cell else "" for match, cell in zip(found, cells, strict=True)
        ]
        if set("xyz") <= set(names):
            first_row = table.values[0]
            if not np.isnan(first_row[len(names) :]).all():
                raise table.fault(
                    0, f"has {len(first_row)} cells under {len(names)} names, as decimal commas would"
                )
            return names
    return []


def _check_commas_are_delimiters(values: np.ndarray) -> None:
    """Refuse lines like 1,5,2,5,3,5, unless a minus sign shows that they are not 1.5, 2.5 and 3.5."""
    width = values.shape[1] - int(np.isnan(values[0, -1]))
    if width in (4, 5) or (width >= 6 and not (values[:, [1, 3, 5]] < 0).any()):
        raise Unusable(
            "its commas could be delimiters or decimal marks; add a header like x,y,z,r,g,b or use semicolons"
        )


def _is_numbered_heading(values: np.ndarray) -> bool:
    """pandas heads unnamed columns 0, 1, 2…"""
    heading = values[0][~np.isnan(values[0])]
    return len(values) > 1 and len(heading) >= 3 and np.array_equal(heading, np.arange(len(heading)))


def _is_label(column: np.ndarray) -> bool:
    return bool((column == WORD).all() or (len(column) > 1 and (np.diff(column) == 1).all()))


def _frame(table: DelimitedText) -> np.ndarray:
    """Drop row and column numbers, and the empty rows and last column that are not missing depth."""
    skipped = int(_is_numbered_heading(table.values))
    depth, is_empty = table.columns(list(range(table.values.shape[1])))[skipped:], table.is_empty[skipped:]
    rows, columns = ~is_empty.all(1), depth.shape[1] - int(is_empty[:, -1].all())
    if rows.any() and not is_empty[rows, :columns].any():  # So this file writes missing depth as 0 or NaN.
        depth = depth[rows, :columns]
    return depth[:, 1:] if depth[0, 0] in (0, 1) and _is_label(depth[:, 0]) else depth

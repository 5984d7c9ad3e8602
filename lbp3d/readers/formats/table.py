"""Text tables: a point a line (XYZ, CSV), or a depth frame with a row of pixels a line."""

import csv
import re
from pathlib import Path

import numpy as np

from lbp3d.readers.arrays import WIDEST_POINT_LIST
from lbp3d.readers.contents import Contents, Unusable, check_promise, damaged
from lbp3d.readers.formats.endings import check_ending
from lbp3d.readers.formats.numbers import WORD, Rows, parse_rows
from lbp3d.readers.text import read_text

_SAMPLE_BYTES = 4096


def read(path: Path, color: bool) -> Contents:
    text = read_text(path)
    sample = _sample(text)
    delimiter = _delimiter(sample)
    _check_decimal_marks(sample, delimiter)
    rows = parse_rows(text, delimiter=delimiter)
    body, width = _body(rows)
    check_ending(text)
    if width > WIDEST_POINT_LIST:
        return Contents(depth=_frame(rows.columns(list(range(width)), body)))
    names = _column_names(rows, body[0], delimiter, width)
    if not names and delimiter == "," and b"." not in sample:
        _check_unsplit_numbers(rows, body, width)
    if set("xyz") <= set(names):
        axes, bands = [names.index(name) for name in "xyz"], [names.index(n) for n in "rgb" if n in names]
    else:
        first = int(width > 3 and _is_label(rows.values[rows.firsts[body]]))
        axes, bands = [first, first + 1, first + 2], [first + 3, first + 4, first + 5]
    contents = Contents(points=rows.columns(axes, body))
    if color and len(bands) == 3 and max(bands) < width:
        values = rows.values[rows.firsts[body, None] + bands]
        if not ((values < 0) | (values > 255)).any():  # Normals have negative parts.
            contents.color = values
    return contents


def _sample(text: bytes) -> bytes:
    """A few lines from the middle of the numbers, for telling the dialect."""
    start = max(len(text) // 2 - _SAMPLE_BYTES, 0)
    lines = text[start : start + 2 * _SAMPLE_BYTES].splitlines()
    lines = lines[1:-1][len(lines) // 4 :] or lines
    lines = [line.partition(b"#")[0] for line in lines[:: 1 + len(lines) // 16]]
    cut = (line if len(line) < 512 else line[:512].rstrip(b"0123456789.") for line in lines)
    return b"\n".join(short for short, line in zip(cut, lines, strict=True) if re.search(rb"[\dnN]", line))


def _delimiter(sample: bytes) -> str:
    lines = sample.splitlines()
    for mark in ";|":
        if 2 * sum(mark.encode() in line for line in lines) > len(lines):
            return mark
    if b"," in sample and not re.search(rb'[\d"][ \t]+[-+.\d"]', sample):
        return ","
    if b"." in sample and re.search(rb"\d[ \t]*,[ \t]|\.\d+,", sample):
        return ","
    return ""


def _check_decimal_marks(sample: bytes, delimiter: str) -> None:
    """Refuse 1,234 and 1.234 where they could as well be thousands."""
    if delimiter == ",":
        sample = b" ".join(a or b for a, b in re.findall(rb'"([^"\n]*)"|([^,"\n]+)', sample))
    numbers = re.findall(rb"\d[\d.,]*", sample)
    marked = [number for number in numbers if not number.isdigit()]
    grouped = [number for number in marked if re.fullmatch(rb"[1-9][.,]\d{3}", number)]
    hundreds = sum(len(number) == 3 and number.isdigit() for number in numbers)
    commas = [number for number in marked if b"," in number]
    suspects = commas if len(commas) < len(marked) else []
    if hundreds and len(grouped) == len(marked):
        suspects = grouped
    if suspects:
        raise _thousands(suspects[0][:20].decode())


def _thousands(number: str) -> Unusable:
    return Unusable(
        f"'{number}' could have a decimal mark or a thousands separator; "
        "save the numbers without thousands separators"
    )


def _body(rows: Rows) -> tuple[np.ndarray, int]:
    """The rows of data and their width: what follows any title, header or count, less empty rows."""
    if not len(rows.firsts):
        raise damaged("holds no numbers")
    with_words = rows.firsts.searchsorted(np.flatnonzero(rows.values == WORD).astype(np.int32), "right") - 1
    words = np.bincount(with_words, minlength=len(rows.firsts))
    blank = np.isnan(rows.values).take(rows.firsts)
    if blank.any():
        blank = np.logical_and.reduceat(np.isnan(rows.values), rows.firsts)
    typical = np.flatnonzero(~blank | blank.all())
    typical = typical[len(typical) // 2 :][:1001]
    width, labels = (int(np.sort(counts[typical])[len(typical) // 2]) for counts in (rows.widths, words))
    if width - labels < 3:
        raise rows.fault(typical[0], "is not three or more numbers")
    is_data = words <= labels
    if width > WIDEST_POINT_LIST and len(with_words):  # A frame's row with a bad cell is no title.
        is_data |= np.add.reduceat(np.isfinite(rows.values), rows.firsts, dtype=int) > WIDEST_POINT_LIST
    is_data &= (rows.widths == width) & ~blank
    first = int(is_data.argmax())
    titles = np.flatnonzero(~blank[:first] & ((words[:first] > labels) | (rows.widths[:first] < 3)))
    kept = ~blank | (rows.widths == width)  # A frame may have whole rows missing.
    kept[: titles[-1] + 1 if len(titles) else 0] = False
    body = np.flatnonzero(kept)
    if (ragged := kept & (rows.widths != width)).any():
        row = ragged.argmax()
        raise rows.fault(row, f"has {rows.widths[row]} cells where the others have {width}")
    if not len(body):
        raise rows.fault(first, "is not a row of numbers")
    if first and rows.widths[first - 1] == 1 and 0 < (promised := rows.values[rows.firsts[first - 1]]) < WORD:
        check_promise(int(promised), len(body), "points")
    # pandas heads unnamed columns 0, 1, 2…
    head = rows.values[rows.firsts[body[0]] :][:width]
    head = head[~np.isnan(head)]
    is_heading = len(body) > 1 and len(head) >= 3 and np.array_equal(head, np.arange(len(head)))
    return body[int(is_heading) :], width


def _column_names(rows: Rows, first: int, delimiter: str, width: int) -> list[str]:
    """The header's names, with the likes of "//X", "pos_x", "X (mm)" and "Red" cut to one letter."""
    lines = rows.text[: rows.offsets[first]][-_SAMPLE_BYTES:].decode(errors="replace").lower().splitlines()
    for line in reversed(lines):
        line = re.sub(r" ?[(\[]\w{1,12}[)\]]", "", line.lstrip("#/% "))
        cells = next(csv.reader([line], delimiter=delimiter)) if delimiter else line.split()
        found = [re.search(r"(?<![a-z])([xyzrgb])(?:ed|reen|lue)?(?![a-z])", cell) for cell in cells]
        names = [
            match[1] if match and "norm" not in cell else "" for match, cell in zip(found, cells, strict=True)
        ]
        if set("xyz") <= set(names):
            if len(names) < width and not np.isnan(rows.values[rows.firsts[first] + len(names)]):
                raise rows.fault(
                    first, f"has {width} cells under {len(names)} names, as decimal commas would"
                )
            return names
    return []


def _check_unsplit_numbers(rows: Rows, body: np.ndarray, width: int) -> None:
    """Refuse lines like 1,5,2,5,3,5, unless a minus sign shows that they are not 1.5, 2.5 and 3.5."""
    width -= int(np.isnan(rows.values[rows.firsts[body[0]] + width - 1]))
    if width in (4, 5) or (width >= 6 and not (rows.values[rows.firsts[body, None] + [1, 3, 5]] < 0).any()):
        raise Unusable(
            "its commas could part cells or mark decimals; add a header like x,y,z,r,g,b, or use semicolons"
        )


def _is_label(column: np.ndarray) -> bool:
    return bool((column == WORD).all() or (len(column) > 1 and (np.diff(column) == 1).all()))


def _frame(table: np.ndarray) -> np.ndarray:
    """Drop a column of row numbers, and the empty rows and last column that are not missing depth."""
    missing = np.isnan(table)
    rows, columns = ~missing.all(1), table.shape[1] - int(missing[:, -1].all())
    if rows.any() and not missing[rows, :columns].any():  # So this file writes missing depth as 0.
        table = table[rows, :columns]
    if table[0, 0] in (0, 1) and _is_label(table[:, 0]):
        table = table[:, 1:]
    small = table[(table > 1) & (table < 10)]
    if (small % 1).any() and (table >= 100).any() and not (table[table >= 100] % 1).any():
        raise _thousands(f"{small[0]:.3f}")
    return table

"""Delimited text as a table of numbers: the one rule for the delimiter, the decimal mark and the header.

- The delimiter is the one that the lines in the middle of the file use. See `_delimiter`.
- A comma that is not the delimiter is a decimal mark. One that could group thousands is refused.
- The header is whatever lies above the first line that is like those in the middle.
"""

import csv
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from lbp3d.limits import MAX_NUMBERS
from lbp3d.readers.arrays import WIDEST_POINT_LIST
from lbp3d.readers.contents import Unusable, check_limit, damaged, excerpt

WORD = np.finfo(float).max  # the value of a cell that holds text

_MISSING = {"", "na", "n/a", "null", "none"}
# A spreadsheet's errors, such as #N/A, #NV and #DIV/0!, and Windows programs' -1.#IND and 1.#QNAN.
_ERROR_VALUE = re.compile(r"(?:-?1\.)?#[¡¿]?(?![a-z])[^\W\d_][^\sa-z,;|\"#]{1,11}+(?![a-z])")
_COMMENT = re.compile(r"(?<!#)#(?!#*+[,;|\t])[^\r\n]*+")
_SAMPLE_LINES = 17
_MOST_HEADER_LINES = 1000
_LONGEST_LINE = 2**20


@dataclass(frozen=True)
class DelimitedText:
    """The numbers of a text file.

    Attributes:
        values: a row for each line of data. A missing value is NaN, and text is `WORD`.
        lines: all the file's lines, as written.
        line_indices: the line of each row.
        delimiter: None for any run of white space.
    """

    values: np.ndarray
    lines: list[str]
    line_indices: list[int]
    delimiter: str | None

    @property
    def header(self) -> list[str]:
        return self.lines[: self.line_indices[0]]

    def columns(self, columns: list[int]) -> np.ndarray:
        values = self.values[:, columns]
        if (has_text := (values == WORD).any(1)).any():
            raise self.fault(int(has_text.argmax()), "has text where a plain number belongs")
        return values

    def fault(self, row: int, cause: str) -> Unusable:
        return _fault(self.lines, self.line_indices[row], cause)


def parse_delimited(text: str) -> DelimitedText:
    written = lines = text.splitlines()
    check_limit(max(map(len, lines), default=0), _LONGEST_LINE, "characters on a line")
    if "#" in text:
        lines = [_COMMENT.sub("", _ERROR_VALUE.sub("nan", line)) if "#" in line else line for line in written]
    filled = [index for index, line in enumerate(lines) if line.strip(' \t,;|"')]
    if not filled:
        raise damaged("holds no numbers")
    middle = filled[len(filled) // 2 :][: 64 * _SAMPLE_LINES]
    sample = [lines[index] for index in middle[:: 1 + len(middle) // _SAMPLE_LINES]]
    delimiter = _delimiter(sample, text)
    rows = [cells_of(line, delimiter) for line in sample]
    _check_decimal_marks([cell.strip() for row in rows for cell in row])
    width, labels = (sorted(map(measure, rows))[len(rows) // 2] for measure in (len, _count_words))
    if width - labels < 3:
        raise _fault(written, middle[0], "is not three or more numbers")
    check_limit(width * len(filled), MAX_NUMBERS, "numbers")

    start = _end_of_header(lines, filled, delimiter, width, labels)
    # A frame may have whole rows of empty cells.
    empty_row = delimiter * (width - 1) if delimiter else None
    body = sorted({*filled, *(index for index, line in enumerate(lines) if line == empty_row)})
    body = [index for index in body if index >= start]
    try:
        values = _parse([lines[index] for index in body], delimiter)
    except ValueError:
        values = np.empty((0, 0))
    if values.shape != (len(body), width) or not body:
        widths = ((index, len(cells_of(lines[index], delimiter))) for index in body)
        index, found = next((pair for pair in widths if pair[1] != width), (middle[0], None))
        cause = f"has {found} cells where the others have {width}" if found else "is not a row of numbers"
        raise _fault(written, index, cause)
    values[np.isinf(values)] = np.nan
    return DelimitedText(values, written, body, delimiter)


def cells_of(line: str, delimiter: str | None) -> list[str]:
    if '"' not in line:
        return line.split(delimiter)
    line = line if delimiter else " ".join(line.split())
    return next(csv.reader([line], delimiter=delimiter or " ", skipinitialspace=True))


def thousands_error(number: str) -> Unusable:
    return Unusable(
        f"'{excerpt(number)}' could have a decimal mark or a thousands separator; "
        "save the numbers without thousands separators"
    )


def _delimiter(sample: list[str], text: str) -> str | None:
    """A semicolon or bar, if most lines have one. Else a comma, unless white space alone divides numbers."""
    for mark in ";|":
        if 2 * sum(mark in line for line in sample) > len(sample):
            return mark
    joined = "\n".join(sample)
    is_spaced = re.search(r'[\d"][ \t]+[-+.\d"]', joined)
    if "," in joined and (not is_spaced or re.search(r"\.\d++,|\d[ \t]*,[ \t]", joined)):
        return ","
    # Tabs count as white space, unless they are so regular that two together enclose an empty cell.
    tabs, *other_counts = {line.count("\t") for line in sample}
    is_regular = tabs > WIDEST_POINT_LIST or (tabs > 1 and not re.search(r"\t\t|^\t|\d +[-\d]", sample[0]))
    return "\t" if is_regular and not other_counts and ("\t\t" in text or "\n\t" in text) else None


def _check_decimal_marks(cells: list[str]) -> None:
    """Refuse 1,234 and 1.234 where they could as well be thousands."""
    numbers = [found[0] for cell in cells if (found := re.search(r"\d[\d.,]*", cell))]
    marked = [number for number in numbers if not number.isdigit()]
    with_commas = [number for number in marked if "," in number]
    if 0 < len(with_commas) < len(marked):
        raise thousands_error(with_commas[0])
    has_hundreds = any(len(number) == 3 and number.isdigit() for number in numbers)
    if marked and has_hundreds and all(re.fullmatch(r"[1-9][.,]\d{3}", number) for number in marked):
        raise thousands_error(marked[0])


def _end_of_header(
    lines: list[str], filled: list[int], delimiter: str | None, width: int, labels: int
) -> int:
    """The index after the last title, header or count that comes before the first line of data."""
    end = 0
    for index in filled[:_MOST_HEADER_LINES]:
        cells = cells_of(lines[index], delimiter)
        # A frame's row with a bad cell is no title.
        is_frame_row = sum(abs(_value(cell)) < WORD for cell in cells) > WIDEST_POINT_LIST
        if len(cells) < 3 or (_count_words(cells) > labels and not is_frame_row):
            end = index + 1
        elif len(cells) == width:
            break
    return end


def _parse(lines: list[str], delimiter: str | None) -> np.ndarray:
    options: dict[str, Any] = {"delimiter": delimiter, "quotechar": '"', "comments": None, "ndmin": 2}
    try:
        return np.loadtxt(lines, **options)
    except ValueError:  # Some cells are more than plain numbers, which takes several times as long.
        return np.loadtxt(lines, converters=_value, **options)


def _value(cell: str) -> float:
    cell = cell.strip(' \t"')
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan if cell.lower() in _MISSING else WORD


def _count_words(cells: list[str]) -> int:
    return sum(_value(cell) == WORD for cell in cells)


def _fault(lines: list[str], index: int, cause: str) -> Unusable:
    return Unusable(f"line {index + 1} ('{excerpt(lines[index][:50])}') {cause}; mend it, or export it again")

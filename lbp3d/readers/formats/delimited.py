"""Delimited text as a table of numbers: the one rule for the delimiter, the decimal mark and the header.

- The delimiter is the one that the lines in the middle of the file use. See `_delimiter`.
- A comma that is not the delimiter is a decimal mark. One that could group thousands is refused.
- The header is whatever lies above the first line that is like those in the middle.
"""

import csv
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from statistics import median_high

import numpy as np

from lbp3d.limits import MAX_NUMBERS
from lbp3d.readers.arrays import WIDEST_POINT_LIST
from lbp3d.readers.contents import Unusable, check_limit, damaged, excerpt

WORD = np.finfo(float).max  # the value of a cell that holds text

_EMPTY = -WORD
_BLANK = ' \t,;|"'
_MISSING = {"na", "n/a", "null", "none"}
# A spreadsheet's errors, such as #N/A, #NV and #DIV/0!, and Windows programs' -1.#IND and 1.#QNAN.
_ERROR_VALUE = re.compile(r"(?:-?1\.)?#[¡¿]?(?![a-z])[^\W\d_][^\sa-z,;|\"#]{1,11}+(?![a-z])")
# A cell of nothing but "#" is a number that was too wide for its column, and starts no comment.
_COMMENT = re.compile(r"(?<!#)#(?!#*+[,;|\t])[^\r\n]*+")
_PLAINLY_DECIMAL = re.compile(r"(?:\d\d|0)[.,]\d|[.,](?!\d{3}\b)\d")
_HUNDREDS = re.compile(r"(?<![\d.,])\d{3}(?![\d.,])")
_SAMPLE_LINES = 17
_MOST_HEADER_LINES = 1000
_LONGEST_LINE = 2**20


@dataclass(frozen=True)
class DelimitedText:
    """The numbers of a text file.

    Attributes:
        values: a row for each line of data. A missing value is NaN, and text is `WORD`.
        is_empty: which of the missing values were empty cells.
        lines: all the file's lines, as written.
        line_indices: the line of each row.
        delimiter: None for any run of white space.
    """

    values: np.ndarray
    is_empty: np.ndarray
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
    written = text.splitlines()
    check_limit(max(map(len, written), default=0), _LONGEST_LINE, "characters on a line")
    lines = [_COMMENT.sub("", _ERROR_VALUE.sub("nan", line)) if "#" in line else line for line in written]
    filled = [index for index, line in enumerate(lines) if line.strip(_BLANK)]
    if not filled:
        raise damaged("holds no numbers")

    middle = filled[len(filled) // 2 :][: 64 * _SAMPLE_LINES]
    sample = [lines[index] for index in middle[:: 1 + len(middle) // _SAMPLE_LINES]]
    delimiter = _delimiter(sample, text)
    rows = [cells_of(line, delimiter) for line in sample]
    width, labels = median_high(map(len, rows)), median_high(map(_count_words, rows))
    if width - labels < 3:
        raise _fault(written, middle[0], "is not three or more numbers")
    check_limit(width * len(filled), MAX_NUMBERS, "numbers")

    start = _end_of_header(lines, filled, delimiter, width, labels)
    empty_row = delimiter * (width - 1) if delimiter else None  # A frame may have whole rows missing.
    body = [at for at in range(start, len(lines)) if lines[at].strip(_BLANK) or lines[at] == empty_row]
    data = [lines[index] for index in body]
    _check_decimal_marks("\n".join(data), delimiter)
    values = _parse(data, delimiter)
    if values is None or values.shape != (len(body), width):
        for index in body:
            if (found := len(cells_of(lines[index], delimiter))) != width:
                raise _fault(written, index, f"has {found} cells where the others have {width}")
        raise damaged("is not rows of numbers")
    is_empty = values == _EMPTY
    values[is_empty | np.isinf(values)] = np.nan
    return DelimitedText(values, is_empty, written, body, delimiter)


def cells_of(line: str, delimiter: str | None) -> list[str]:
    if '"' not in line:
        return line.split(delimiter)
    line = line if delimiter else " ".join(line.split())
    return next(csv.reader([line], delimiter=delimiter or " ", skipinitialspace=True))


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


def _check_decimal_marks(data: str, delimiter: str | None) -> None:
    """Refuse 1,234 and 1.234 where they could as well be thousands."""
    if delimiter == ",":  # Then only a comma within quotes is part of a number.
        data = re.sub(r'("[^"\n]*")|,', r"\1 ", data) if '"' in data else data.replace(",", " ")
    marks = [mark for mark in ".," if mark in data and re.search(rf"\d\{mark}\d", data)]
    # Where 980 and 1.020 are the only forms, the numbers could all be whole.
    could_be_whole = marks and not _PLAINLY_DECIMAL.search(data) and _HUNDREDS.search(data)
    if len(marks) == 2 or could_be_whole:
        doubtful = re.findall(rf"(?<![\d.,])[\d.,]*\{min(marks, key=data.count)}\d[\d.,]*", data)[0]
        raise Unusable(
            f"'{excerpt(doubtful)}' could have a decimal mark or a thousands separator; "
            "save the numbers without thousands separators"
        )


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


def _parse(lines: list[str], delimiter: str | None) -> np.ndarray | None:
    # Cells that are more than plain numbers need `_value`, which takes several times as long.
    for converters in (None, _value) if lines else ():
        with suppress(ValueError):
            return np.loadtxt(
                lines, delimiter=delimiter, converters=converters, quotechar='"', comments=None, ndmin=2
            )
    return None


def _value(cell: str) -> float:
    cell = unicodedata.normalize("NFKC", cell).strip(' \t"')
    if not cell:
        return _EMPTY
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan if cell.lower() in _MISSING else WORD


def _count_words(cells: list[str]) -> int:
    return sum(_value(cell) == WORD for cell in cells)


def _fault(lines: list[str], index: int, cause: str) -> Unusable:
    return Unusable(f"line {index + 1} ('{excerpt(lines[index][:50])}') {cause}; mend it, or export it again")

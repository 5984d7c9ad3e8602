"""The one parser of numbers written as text."""

from typing import NamedTuple

import numpy as np

from lbp3d.jit import kernel
from lbp3d.limits import MAX_NUMBERS
from lbp3d.readers.contents import Unusable, check_limit, excerpt

WORD = np.inf  # the value of a cell that is not a number
_LF, _CR, _SPACE, _QUOTE, _HASH, _PLUS, _COMMA, _MINUS, _DOT, _SLASH, _ZERO, _E = b'\n\r "#+,-./0e'
_LOWER_CASE = 32
_POWERS = 10.0 ** np.arange(-300, 301)
_MISSING = tuple(
    int.from_bytes(word) for word in (b"nan", b"na", b"n/a", b"inf", b"infinity", b"null", b"none")
)


class Rows(NamedTuple):
    """The cells of every line that has any. Empty cells, "nan" and "inf" are NaN; other text is `WORD`."""

    values: np.ndarray
    firsts: np.ndarray  # where each row starts in `values`
    widths: np.ndarray
    offsets: np.ndarray  # where each row starts in `text`
    text: bytes

    def columns(self, columns: list[int], rows: np.ndarray | None = None) -> np.ndarray:
        """Gather a table, refusing rows that are too short or have words in `columns`."""
        rows = np.arange(len(self.firsts)) if rows is None else rows
        needed = max(columns) + 1
        if (short := self.widths[rows] < needed).any():
            raise self.fault(rows[short.argmax()], f"has fewer than {needed} numbers")
        table = self.values[self.firsts[rows, None] + np.array(columns, np.int32)]
        if (words := table == WORD).any():
            raise self.fault(rows[words.any(1).argmax()], "has text where a plain number belongs")
        return table

    def stream(self) -> np.ndarray:
        """All the numbers, whatever their lines."""
        if (words := self.values == WORD).any():
            row = self.firsts.searchsorted(words.argmax(), "right") - 1
            raise self.fault(row, "has text where a plain number belongs")
        return self.values

    def line(self, row: int | np.integer, longest: int = 4096) -> str:
        start = self.offsets[row]
        return self.text[start : start + longest].splitlines()[0].decode(errors="replace")

    def fault(self, row: int | np.integer, cause: str) -> Unusable:
        number = 1 + max(self.text.count(end, 0, self.offsets[row]) for end in (_LF, _CR))
        quoted = excerpt(self.line(row))
        return Unusable(f"line {number} ('{quoted}') {cause}; mend it, or export the scan again")


def parse_rows(
    text: bytes, *, start: int = 0, keyword: str = "", delimiter: str = "", blank: str = " ", part: int = -1
) -> Rows:
    """Parse lines of numbers from offset `start`. "#" opens a comment.

    Args:
        keyword: take only the lines that open with this word.
        delimiter: what parts the cells; by default, any run of white space.
        blank: one more character that counts as white space. A comma with no other job is a decimal mark.
        part: where cells look like 1/2/3, the part to take, counted from 0.
    """
    padded = np.frombuffer(text + b"\n", np.uint8)
    separator = ord(delimiter) if delimiter else -1
    cells, lines = _count(padded[start:], np.uint8(ord(delimiter or blank)))
    check_limit(cells, MAX_NUMBERS, "numbers")
    values, firsts, offsets = (
        np.empty(cells + lines),
        np.empty(lines + 1, np.int32),
        np.empty(lines, np.int32),
    )
    word = np.frombuffer(keyword.encode(), np.uint8)
    rows = _parse(padded, start, word, separator, ord(blank), part, values, firsts, offsets)
    return Rows(values[: firsts[rows]], firsts[:rows], np.diff(firsts[: rows + 1]), offsets[:rows], text)


@kernel
def _count(text: np.ndarray, separator: np.uint8) -> tuple[int, int]:
    """Upper bounds on the cells and on the lines that have any."""
    cells = lines = 1
    for i in range(len(text) - 1):
        this, following = text[i], text[i + 1]
        cells += (this == separator) & (this != _SPACE) | (this > _SPACE) & (following <= _SPACE)
        lines += (this != _LF) & (this != _CR) & ((following == _LF) | (following == _CR))
    return cells, lines


@kernel
def _parse(
    text: np.ndarray,
    i: int,
    keyword: np.ndarray,
    delimiter: int,
    blank: int,
    part: int,
    values: np.ndarray,
    firsts: np.ndarray,
    offsets: np.ndarray,
) -> int:
    # `text` ends in a line feed, which stops every inner loop.
    def at(i: int) -> int:
        return int(text[np.uint64(i)])  # Unsigned, to spare the test for a negative index.

    def ends_line(c: int) -> bool:
        return (c == _LF) | (c == _CR)

    def ends_cell(c: int) -> bool:
        if ends_line(c) or c == _HASH:
            return True
        return c == delimiter if delimiter >= 0 else c <= _SPACE or c == blank

    def skip_blanks(i: int) -> int:
        while (at(i) <= _SPACE or at(i) == blank) and not ends_line(at(i)) and at(i) != delimiter:
            i += 1
        return i

    def digits(i: int, number: float) -> tuple[int, float]:
        whole, first = 0, i
        while 0 <= at(i) - _ZERO <= 9:
            if i - first < 18:
                whole = whole * 10 + at(i) - _ZERO
            i += 1
        kept = min(i - first, 18)
        return i, (number * _POWERS[300 + kept] + whole) * _POWERS[300 + min(i - first - kept, 300)]

    count = rows = 0
    while i < len(text):
        line, i = i, skip_blanks(i)
        matched = 0
        while matched < len(keyword) and at(i + matched) == keyword[matched]:
            matched += 1
        more = matched == len(keyword) and (matched == 0 or at(i + matched) <= _SPACE)
        if more:
            i = skip_blanks(i + matched)
            more = not ends_line(at(i)) and at(i) != _HASH
        if more:
            firsts[rows], offsets[rows] = count, line
            rows += 1
        while more:
            quoted = at(i) == _QUOTE
            i += quoted
            for _ in range(part):
                while not ends_cell(at(i)) and at(i) != _SLASH:
                    i += 1
                i += at(i) == _SLASH
            negative = at(i) == _MINUS
            i += negative or at(i) == _PLUS
            first = i
            i, value = digits(i, 0.0)
            found, exponent = i - first, 0
            if at(i) == _DOT or (at(i) == _COMMA and blank != _COMMA and (quoted or delimiter != _COMMA)):
                mark = i + 1
                i, value = digits(mark, value)
                found, exponent = found + i - mark, mark - i
            if found and at(i) | _LOWER_CASE == _E:
                downward = at(i + 1) == _MINUS
                i, power = digits(i + 1 + (downward or at(i + 1) == _PLUS), 0.0)
                exponent += int(min(power, 1000.0)) * (-1 if downward else 1)
            if exponent:
                value /= _POWERS[300 - max(-300, min(exponent, 300))]
            values[count] = -value if negative else value
            if not found or value == np.inf:
                values[count] = np.nan
            if part >= 0 and at(i) == _SLASH:
                while not ends_cell(at(i)):
                    i += 1
            if quoted or not ends_cell(at(i)):
                # The slow way out: padding, a closing quote, or a word.
                letters = 0
                while not ends_line(at(i)) and (quoted or not ends_cell(at(i))):
                    if at(i) == _QUOTE:
                        quoted = False
                    elif at(i) > _SPACE:
                        letters = letters << 8 | at(i) | _LOWER_CASE
                    i += 1
                if letters and (found or letters not in _MISSING):
                    values[count] = WORD
            count += 1
            if at(i) == delimiter:
                i = skip_blanks(i + 1)
            else:
                i = skip_blanks(i)
                more = not ends_line(at(i)) and at(i) != _HASH
        while not ends_line(at(i)):
            i += 1
        i += 1
    firsts[rows] = count
    return rows

"""The one parser of numbers written as text."""

from typing import NamedTuple

import numpy as np

from lbp3d._support.jit import kernel
from lbp3d.limits import MAX_NUMBERS
from lbp3d.readers.contents import Unusable, check_limit, excerpt

WORD = np.inf  # the value of a cell that is not a number
_LF, _CR, _SPACE, _QUOTE, _HASH, _PLUS, _COMMA, _MINUS, _DOT, _SLASH, _ZERO, _E = b'\n\r "#+,-./0e'
_HAS_TEXT = "has text where a plain number belongs"
_LOWER_CASE = 32
_POWERS = 10.0 ** np.arange(-280, 281)
_MISSING = tuple(
    int.from_bytes(word) for word in (b"nan", b"na", b"n/a", b"inf", b"infinity", b"null", b"none")
)


class Rows(NamedTuple):
    """The cells of every line that has any. Empty cells, "nan" and "inf" are NaN; other text is `WORD`."""

    values: np.ndarray
    firsts: np.ndarray  # where each row starts in `values`
    widths: np.ndarray
    offsets: np.ndarray  # where each row starts in `text`
    kinds: np.ndarray  # which keyword opens each row
    text: bytes

    def columns(
        self, columns: list[int], rows: np.ndarray | None = None, dtype: type = np.float32
    ) -> np.ndarray:
        """Gather a table, refusing rows that are too short or have words in `columns`."""
        rows = np.arange(len(self.firsts)) if rows is None else rows
        table: np.ndarray = np.empty((len(rows), len(columns)), dtype)
        done = _gather(self.values, self.firsts, self.widths, rows, np.array(columns), table)
        if done < len(rows):
            short = self.widths[rows[done]] <= max(columns)
            raise self.fault(rows[done], f"has fewer than {max(columns) + 1} numbers" if short else _HAS_TEXT)
        return table

    def stream(self) -> np.ndarray:
        """All the numbers, whatever their lines."""
        if (words := self.values == WORD).any():
            raise self.fault(self.firsts.searchsorted(words.argmax(), "right") - 1, _HAS_TEXT)
        return self.values

    def fault(self, row: int | np.integer, cause: str) -> Unusable:
        number = 1 + max(self.text.count(end, 0, self.offsets[row]) for end in (_LF, _CR))
        quoted = excerpt(
            self.text[self.offsets[row] : self.offsets[row] + 50].splitlines()[0].decode(errors="replace")
        )
        return Unusable(f"line {number} ('{quoted}') {cause}; mend it, or export the scan again")


def parse_rows(
    text: bytes, *, start: int = 0, keywords: tuple[bytes, ...] = (), delimiter: str = "", blank: str = " "
) -> Rows:
    """Parse lines of numbers from offset `start`. "#" opens a comment.

    Args:
        keywords: take only the lines that open with one of these, and of a cell like 1/2/3 only the 1.
        delimiter: what parts the cells; by default, any run of white space.
        blank: one more character that counts as white space. A comma with no other job is a decimal mark.
    """
    data = np.frombuffer(text if text.endswith(b"\n") else text + b"\n", np.uint8)
    cells, lines = _count(data[start:], np.uint8(ord(delimiter or blank)))
    check_limit(cells, MAX_NUMBERS, "numbers")
    values, kinds = np.empty(cells + lines), np.empty(lines, np.uint8)
    firsts, offsets = np.empty((2, lines + 1), np.int32)
    packed = np.array([int.from_bytes(keyword) for keyword in keywords], np.int64)
    marks = ord(delimiter) if delimiter else -1, ord(blank)
    n = _parse(data, start, packed, *marks, values, firsts, offsets, kinds)
    return Rows(values[: firsts[n]], firsts[:n], np.diff(firsts[: n + 1]), offsets[:n], kinds[:n], text)


@kernel
def _count(text: np.ndarray, separator: np.uint8) -> tuple[int, int]:
    """Upper bounds on the cells and on the lines that have any."""
    cells = lines = 1
    for start in range(0, len(text) - 1, 128):
        # Counting a block in single bytes fills the vector registers.
        block, ends, breaks = text[start : start + 129], np.uint8(0), np.uint8(0)
        for i in range(len(block) - 1):
            this, following = block[i], block[i + 1]
            ends_cell = (this == separator) & (this != _SPACE) | (this > _SPACE) & (following <= _SPACE)
            ends_line = (this != _LF) & (this != _CR) & ((following == _LF) | (following == _CR))
            ends, breaks = np.uint8(ends + ends_cell), np.uint8(breaks + ends_line)
        cells, lines = cells + int(ends), lines + int(breaks)
    return cells, lines


@kernel
def _gather(
    values: np.ndarray,
    firsts: np.ndarray,
    widths: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    table: np.ndarray,
) -> int:
    for i in range(len(rows)):
        first, width = firsts[rows[i]], widths[rows[i]]
        for j in range(len(columns)):
            if columns[j] >= width or values[np.uint64(first + columns[j])] == WORD:
                return i
            table[i, j] = values[np.uint64(first + columns[j])]
    return len(rows)


@kernel
def _parse(
    text: np.ndarray,
    i: int,
    keywords: np.ndarray,
    delimiter: int,
    blank: int,
    values: np.ndarray,
    firsts: np.ndarray,
    offsets: np.ndarray,
    kinds: np.ndarray,
) -> int:
    stops, blanks = np.empty(256, np.uint8), np.empty(256, np.uint8)

    # `text` ends in a line feed, which stops every inner loop.
    def at(i: int) -> int:
        return int(text[np.uint64(i)])  # Unsigned, to spare the test for a negative index.

    def ends_line(c: int) -> bool:
        return (c == _LF) | (c == _CR)

    def ends_cell(c: int) -> bool:
        return stops[c] != 0

    def skip_blanks(i: int) -> int:
        while blanks[at(i)]:
            i += 1
        return i

    def digits(i: int, whole: int) -> tuple[int, int]:
        while np.uint64(at(i) - _ZERO) <= 9:
            whole = whole * 10 + at(i) - _ZERO
            i += 1
        return i, whole

    for c in range(256):
        blanks[c] = (c <= _SPACE or c == blank) and not ends_line(c) and c != delimiter
        stops[c] = ends_line(c) or c in (_HASH, delimiter) or (delimiter < 0 and blanks[c] != 0)

    count = rows = 0
    while i < len(text):
        line, i = i, skip_blanks(i)
        letters, kind = 0, 0
        if len(keywords):
            while not ends_cell(at(i)):
                letters, i = letters << 8 | at(i), i + 1
            while kind < len(keywords) and keywords[kind] != letters:
                kind += 1
            i = skip_blanks(i)
        more = (kind == 0 or kind < len(keywords)) and not ends_line(at(i)) and at(i) != _HASH
        if more:
            firsts[rows], offsets[rows], kinds[rows] = count, line, kind
            rows += 1
        while more:
            quoted = at(i) == _QUOTE
            if quoted:
                i += 1
            negative = at(i) == _MINUS
            if negative or at(i) == _PLUS:
                i += 1
            first = i
            i, whole = digits(i, 0)
            found, exponent = i - first, 0
            if at(i) == _DOT or (at(i) == _COMMA and blank != _COMMA and (quoted or delimiter != _COMMA)):
                mark = i + 1
                i, whole = digits(mark, whole)
                found, exponent = found + i - mark, mark - i
            value = float(whole) if found else np.nan
            if found > 18:  # `whole` has overflowed.
                value = 0.0
                for j in range(first, i):
                    if at(j) >= _ZERO and value < 1e18:
                        value = value * 10 + (at(j) - _ZERO)
                    elif at(j) >= _ZERO:
                        exponent += 1
            if at(i) | _LOWER_CASE == _E and found:
                downward = at(i + 1) == _MINUS
                mark = i + 1 + (downward or at(i + 1) == _PLUS)
                i, power = digits(mark, 0)
                exponent += (power if i - mark < 9 else 10**9) * (-1 if downward else 1)
            if exponent:
                value = value / _POWERS[280 - max(-280, exponent)] if exponent < 280 else np.nan
            if negative:
                value = -value
            if quoted or not ends_cell(at(i)):
                # The slow way out: padding, a closing quote, the rest of 1/2/3, or a word.
                letters, ignored = 0, at(i) == _SLASH and len(keywords) > 0
                while not ends_line(at(i)) and (quoted or not ends_cell(at(i))):
                    if at(i) == _QUOTE:
                        quoted = False
                    elif at(i) > _SPACE:
                        letters = letters << 8 | at(i) | _LOWER_CASE
                    i += 1
                if letters and not ignored and (found or letters not in _MISSING):
                    value = WORD
            values[np.uint64(count)] = value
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

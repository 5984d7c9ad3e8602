"""Long runs of numbers written as text, as meshes and range scans have them.

Most programs write numbers as JSON does, and simdjson parses those five times as fast as NumPy. That decides
the rate of `extract` on OBJ and FRGC files.
"""

import re
import threading
from collections.abc import Iterator

import numpy as np

from lbp3d.limits import MAX_NUMBERS
from lbp3d.readers.contents import check_limit, damaged, excerpt
from lbp3d.readers.text import without_comments

_PIECE_BYTES = 2**18
_SPACE, _COMMA = np.frombuffer(b" ,", np.uint8)
_this_thread = threading.local()


def parse_numbers(text: bytes, start: int = 0) -> np.ndarray:
    """All the numbers from `start` on, as float64.

    White space is the delimiter, a comma is a decimal mark, and "#" starts a comment.
    """
    if text.find(b"#", start) >= 0:
        text, start = without_comments(text[start:]), 0
    parts, count = [], 0
    for piece in pieces(text, b" \t\r\n", 2 * _PIECE_BYTES, start):
        parts.append(_parse(piece.replace(b",", b".")))
        check_limit(count := count + len(parts[-1]), MAX_NUMBERS, "numbers")
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0), *parts])


def pieces(text: bytes, delimiters: bytes, size: int = _PIECE_BYTES, start: int = 0) -> Iterator[bytes]:
    """Cut a text at the first delimiter after every `size` bytes, so that each step works in the cache."""
    delimiter = re.compile(b"[%b]" % delimiters)
    while start < len(text):
        found = delimiter.search(text, start + size)
        end = found.end() if found else len(text)
        yield text[start:end]
        start = end


def _parse(piece: bytes) -> np.ndarray:
    try:
        return _parse_as_json(piece)
    except (ValueError, TypeError, RuntimeError):  # JSON lacks forms such as .5, +1 and nan.
        pass
    try:
        return np.loadtxt(piece.split(), comments=None, ndmin=1)
    except ValueError as error:
        cause = excerpt(str(error).partition(" to float")[0])
        raise damaged(f"has text where a number belongs ({cause})") from None


def _parse_as_json(piece: bytes) -> np.ndarray:
    import simdjson

    if b"[" in piece:
        raise ValueError("simdjson would flatten a nested list")
    if not hasattr(_this_thread, "parser"):  # A new parser spends most of its time asking for memory.
        _this_thread.parser = simdjson.Parser()
    array = bytearray().join([b"[", piece, b" 0]"])  # The 0 lets a comma follow the last number too.
    inside = np.frombuffer(array, np.uint8)[1:-2]
    is_blank = inside <= _SPACE
    follows_a_number = is_blank[1:] > is_blank[:-1]
    np.maximum(inside[1:], follows_a_number.view(np.uint8) * _COMMA, out=inside[1:])
    return np.frombuffer(_this_thread.parser.parse(array).as_buffer(of_type="d"))[:-1]

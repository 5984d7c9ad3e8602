"""Long runs of numbers written as text, as meshes and range scans have them."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from lbp3d.limits import MAX_NUMBERS
from lbp3d.readers.contents import check_limit, damaged, excerpt

_PIECE_BYTES = 2**17


def parse_numbers(text: bytes) -> np.ndarray:
    """All the numbers of a text that holds nothing else, as float64.

    White space is the delimiter, and a comma is a decimal mark.
    """
    import simdjson

    parser, parts, count = simdjson.Parser(), [np.empty(0)], 0
    for piece in pieces(text.replace(b",", b"."), b" \t\r\n", _PIECE_BYTES):
        try:
            parts.append(_as_json(parser, piece))
        except (ValueError, TypeError, RuntimeError):  # Such as .5, +1 and nan.
            parts.append(_with_numpy(piece))
        check_limit(count := count + len(parts[-1]), MAX_NUMBERS, "numbers")
    return np.concatenate(parts)


def pieces(text: bytes, delimiters: bytes, size: int) -> Iterator[bytes]:
    """Cut a text at the first delimiter after every `size` bytes.

    Small pieces stay in the processor's cache, where a long text would be copied in memory at every step.
    """
    start, delimiter = 0, re.compile(b"[%b]" % delimiters)
    while start < len(text):
        found = delimiter.search(text, start + size)
        end = found.end() if found else len(text)
        yield text[start:end]
        start = end


def _as_json(parser: Any, piece: bytes) -> np.ndarray:
    """Most programs write numbers as JSON does, and simdjson parses those five times as fast as NumPy.

    That decides the rate of `extract` on OBJ and FRGC files.
    """
    if b"[" in piece:
        raise ValueError("simdjson would flatten a nested list")
    array = bytearray(b"[%b 0]" % piece)  # The 0 lets the last number be followed by a comma too.
    inside = np.frombuffer(array, np.uint8)[1:-2]
    is_blank = inside <= ord(" ")
    follows_a_number = is_blank[1:] > is_blank[:-1]
    np.maximum(inside[1:], follows_a_number.view(np.uint8) * np.uint8(ord(",")), out=inside[1:])
    return np.frombuffer(parser.parse(array).as_buffer(of_type="d"))[:-1]


def _with_numpy(piece: bytes) -> np.ndarray:
    try:
        return np.loadtxt(piece.split(), comments=None, ndmin=1)
    except ValueError as error:
        cause = excerpt(str(error).partition(" to float")[0])
        raise damaged(f"has text where a number belongs ({cause})") from None

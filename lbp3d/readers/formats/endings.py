"""Telling whether a text file was cut off in the middle of its last line."""

import re

from lbp3d.readers.contents import damaged, excerpt

_TAIL_BYTES = 8192
# Fewer lines than this may share a form by chance.
_LINES_FOR_A_FORM = 16
_UNFINISHED_NUMBER = re.compile(rb"(?<![^\s,;|])(?:[-+]|[-+]?[\d.]+[eE][-+]?)\Z")
_WHOLE_PART = re.compile(rb"(?<![\d.])[-+]?\d+")
_DIGITS_ALIKE = bytes.maketrans(b"123456789", b"000000000")


def check_ending(text: bytes) -> None:
    """Refuse a last line that shows itself to be unfinished. Lacking a line end shows nothing."""
    if text.endswith((b"\n", b"\r")):
        return
    *earlier, last = text[-_TAIL_BYTES:].splitlines() or [b""]
    last = last.strip()
    keyword = re.match(rb"[a-z]*", last)[0]  # type: ignore[index]
    alike = [line.strip() for line in earlier[1:] if re.match(rb"\s*+%b(?![A-Za-z#]|\s*$)" % keyword, line)]
    if b"#" in last or keyword not in (b"", b"v", b"vn", b"vt", b"f") or not last:
        return
    if _stops_in_a_number(last, alike) or (
        _is_short_face(last) if keyword == b"f" else _is_short(last, alike)
    ):
        raise damaged(
            f"is cut short: its last line ('{excerpt(last.decode(errors='replace'))}') is unfinished"
        )


def _stops_in_a_number(last: bytes, alike: list[bytes]) -> bool:
    # A dash that ends other lines too stands for an empty cell.
    return bool(_UNFINISHED_NUMBER.search(last[-64:])) and not any(line.endswith(last[-1:]) for line in alike)


def _is_short_face(last: bytes) -> bool:
    """Faces may differ in their number of corners, but one face's corners have the same parts."""
    corners = [_form(corner) for corner in last.split()[1:]]
    return len(corners) < 3 or (len(set(corners[:-1])) == 1 and _is_start(corners[-1], corners[0]))


def _is_short(last: bytes, alike: list[bytes]) -> bool:
    """Whether it lacks cells that every line before it has, or decimals where those have a fixed number."""
    if last.isalpha():
        return True
    if len(alike) < _LINES_FOR_A_FORM:
        return False
    if last[:1].isalpha() and len(last.split()) < min(len(line.split()) for line in alike):
        return True
    form, *others = {_form(line) for line in alike}
    # Only a writer that pads its numbers ends one with a zero after the mark.
    is_padded = any(re.search(rb"\.\d*0(?:[eE][-+]?\d+)?$", line) for line in alike)
    return (
        is_padded and not others and last[-1:] not in b",;|" and _is_start(_form(last), form.rstrip(b",;|"))
    )


def _form(line: bytes) -> bytes:
    """The line without its values, like "v 0.00 0.00 0.00"."""
    return b" ".join(_WHOLE_PART.sub(b"0", line).translate(_DIGITS_ALIKE).split())


def _is_start(part: bytes, whole: bytes) -> bool:
    return part != whole and whole.startswith(part)

"""The bytes of text files, and the small files that lie beside a scan."""

import codecs
import gzip
import re
from collections.abc import Iterable
from pathlib import Path

from lbp3d.limits import MAX_EXPANDED_BYTES, MAX_SIDECAR_BYTES
from lbp3d.readers.contents import Unusable, check_file, decoding

_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
_LONE_CARRIAGE_RETURN = re.compile(rb"\r[^\n]")
_COMMENT = re.compile(rb"#[^\r\n]*+")


def read_text(path: Path) -> bytes:
    """Read a text file, gzipped or not, without its byte-order mark."""
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        with decoding("gzip file"), gzip.open(path) as file:
            data = file.read(MAX_EXPANDED_BYTES + 1)
        if len(data) > MAX_EXPANDED_BYTES:
            raise Unusable(f"expands past the limit of {MAX_EXPANDED_BYTES:,} bytes; unpack it first")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace").encode()
    return data.removeprefix(codecs.BOM_UTF8)


def with_line_feeds(text: bytes) -> bytes:
    """Mend a text whose lines end in a carriage return alone."""
    return text.replace(b"\r", b"\n") if _LONE_CARRIAGE_RETURN.search(text, 0, 2**16) else text


def without_comments(text: bytes) -> bytes:
    return _COMMENT.sub(b"", text) if b"#" in text else text


def read_sidecar(path: Path) -> str:
    check_file(path, MAX_SIDECAR_BYTES)
    return read_text(path)[:MAX_SIDECAR_BYTES].decode(errors="replace")


def first_file(paths: Iterable[Path]) -> Path | None:
    """The first that exists, with its extension or its whole name perhaps in capitals."""
    for path in paths:
        for name in (path.name, path.stem + path.suffix.upper(), path.name.upper()):
            if (found := path.with_name(name)).is_file():
                return found
    return None


def numbers_in(text: str) -> list[float]:
    """The numbers in a short text. Commas are decimal marks where the numbers have another delimiter."""
    if "." in text or not re.search(r"\d\s*;|\d\s+[-+\d]", text):
        text = text.replace(",", " ")
    return [float(number.replace(",", ".")) for number in _NUMBER.findall(text)]

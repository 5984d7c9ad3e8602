"""Telling scans from the other files that share their folders."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from lbp3d.files import PathLike
from lbp3d.readers.registry import PICTURES, format_of

_COMPANION = re.compile(
    r"\..*|~\$.*|thumbs\.db|desktop\.ini|.*\.color\.\w+|.*_(rgb|colou?r|portrait)\.\w+"
    r"|.*_points(_txt|_obj)?\.txt|.*fiducial.*|.*\.(json|ya?ml|md|log|mtl|lm2|lm3|cal)"
)
_HAVE_PICTURES = (".bnt", ".mtl", ".ply", ".wrl")
_SMALLEST_TEXT_SCAN = 2048  # bytes; landmarks, poses and matrices are far smaller


def is_scan_file(path: PathLike) -> bool:
    """Whether a file found in a folder is a scan, and not a companion, a note or a stray."""
    path = Path(path)
    return format_of(path) is not None and not _is_companion(path)


def scan_files(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """List the scans among files and folders, each folder's in sorted order.

    Of the files named outright, only the companions that a glob would catch beside a scan are left out.
    The rest stay, so that reading them says what is wrong.
    """
    given = list(map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths))
    found: list[Path] = []
    for path in given:
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where the folder above is locked)
            found += sorted(filter(is_scan_file, _walk(path)))
        elif not (os.access(path, os.F_OK) and _is_companion(path)):
            found.append(path)
    return found or [path for path in given if not path.is_dir()]


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        if here.is_symlink() and here.resolve() in (above.resolve() for above in here.absolute().parents):
            folders.clear()  # A link back up would never end.
            continue
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        yield from (here / name for name in names)


def _is_companion(path: Path) -> bool:
    suffix = path.suffix.lower()
    if _COMPANION.fullmatch(path.name.lower()):
        return True
    try:
        if suffix in (".png", *PICTURES) and _has_meshes(path.parent, path.parent.stat().st_mtime_ns):
            return suffix != ".png" or _is_8_bit_png(path)
        return suffix in (".txt", ".csv", ".tsv") and format_of(path) == "table" and _is_note(path)
    except OSError:
        return False


@lru_cache(maxsize=256)
def _has_meshes(folder: Path, changed: int) -> bool:
    """Whether the pictures in a folder are textures and photographs. `changed` keeps the cache fresh."""
    return any(path.name.lower().endswith(_HAVE_PICTURES) for path in folder.iterdir())


def _peek(path: Path, start: int, size: int) -> bytes:
    if not path.is_file():  # Opening a pipe would wait for ever.
        return b""
    with path.open("rb") as file:
        file.seek(start)
        return file.read(size)


def _is_8_bit_png(path: Path) -> bool:
    head = _peek(path, 0, 25)
    return head[12:16] == b"IHDR" and head[24:] != b"\x10"


def _is_note(path: Path) -> bool:
    """Whether a text file is prose, a manifest or a few numbers, to judge by its size and its middle."""
    size = path.stat().st_size
    if size < _SMALLEST_TEXT_SCAN and path.suffix.lower() == ".txt":
        return True
    middle = _peek(path, size // 2, 1024).lower().replace(b"\0", b"")
    return len(re.findall(rb"[a-z]", re.sub(rb"nan|inf|\de", b"", middle))) > len(middle) / 8

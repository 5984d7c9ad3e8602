"""Telling scans from the other files that share their folders."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from lbp3d.files import PathLike
from lbp3d.readers.registry import PICTURES, format_of

_COMPANION = re.compile(
    r"\..*|~\$.*|thumbs\.db|desktop\.ini|.*\.color\.(png|jpe?g)|.*\.(json|ya?ml|md|log|mtl|lm2|lm3|cal)"
    r"|.*(_points(_txt|_obj)?|fiducial.*|_pose)\.(txt|bin)|.*_metadata\.csv"
)
_COLOR_WORD = re.compile(r"(?<![a-z])(rgb|colou?r|portrait|texture)(?![a-z])")
_MESHES = (".bnt", ".obj", ".ply", ".wrl")
_SMALLEST_TEXT_SCAN = 2048  # bytes; landmarks, poses and matrices are far smaller


def is_scan_file(path: PathLike) -> bool:
    """Whether a file found in a folder is a scan, and not a companion, a note or a stray."""
    path = Path(path)
    kind = format_of(path)
    if kind is None or _is_companion(path):
        return False
    try:
        if kind == "png":  # Among meshes, an ordinary picture is a texture.
            return not (_has_meshes(path.parent, path.parent.stat().st_mtime_ns) and _is_picture(path))
        return not (kind == "table" and path.suffix.lower() == ".csv" and _is_prose(path))
    except OSError:
        return True  # Reading it will say what is wrong.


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
        if suffix in (".png", *PICTURES):
            named = _COLOR_WORD.search(path.stem.lower()) or _COLOR_WORD.fullmatch(path.parent.name.lower())
            paired = named or any(os.access(path.with_suffix(other), os.F_OK) for other in (*_MESHES, ".raw"))
            return bool(paired) and (suffix != ".png" or _is_picture(path))
        is_text = suffix == ".txt" and format_of(path) == "table"
        return is_text and (path.stat().st_size < _SMALLEST_TEXT_SCAN or _is_prose(path))
    except OSError:
        return False


@lru_cache(maxsize=256)
def _has_meshes(folder: Path, changed: int) -> bool:
    """`changed` keeps the cache fresh."""
    return any(path.name.lower().endswith(_MESHES) for path in folder.iterdir())


def _peek(path: Path, start: int, size: int) -> bytes:
    if not path.is_file():  # Opening a pipe would wait for ever.
        return b""
    with path.open("rb") as file:
        file.seek(start)
        return file.read(size)


def _is_picture(path: Path) -> bool:
    """Whether a PNG is anything but 16-bit grey."""
    head = _peek(path, 0, 26)
    return head[12:16] == b"IHDR" and head[24:] != b"\x10\x00"


def _is_prose(path: Path) -> bool:
    """Whether a text file is a note or a manifest, to judge by the letters in its middle."""
    middle = _peek(path, path.stat().st_size // 2, 1024).lower().replace(b"\0", b"")
    return len(re.findall(rb"[a-z]", re.sub(rb"nan|inf|\de", b"", middle))) > len(middle) / 8

"""What a format's module returns, and the checks that all formats share."""

import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbp3d.errors import InputError
from lbp3d.geometry.camera import Camera


@dataclass(eq=False)
class Contents:
    """A file's numbers, in its own type and unit. `read_scan` makes a `Scan` of them.

    Attributes:
        depth: (H, W), or a picture of bytes, which `read_scan` refuses.
        unit: millimetres a count, where the format fixes it.
        camera: the intrinsics, where the format fixes them.
        nose: the nose tip, as a point beside `points` or as the column and row in `depth`.
        headerless: the bytes of a frame that does not record its size, for `formats.raw.frame_of`.
    """

    depth: np.ndarray | None = None
    points: np.ndarray | None = None
    triangles: np.ndarray | None = None
    color: np.ndarray | None = None
    unit: float | None = None
    camera: Camera | None = None
    nose: np.ndarray | None = None
    headerless: bytes | None = None


class Beside(NamedTuple):
    """The places where a scan's other files may lie."""

    color: Sequence[Path] = ()
    landmarks: Sequence[Path] = ()
    cameras: Sequence[Path] = ()


class Unusable(InputError):
    """A cause and its remedy, to which `reading` adds the file's name."""


def damaged(cause: str) -> Unusable:
    return Unusable(f"{cause}; check that the file is whole and has the right extension")


def excerpt(text: str) -> str:
    """Make a file's text safe to quote in a one-line message."""
    return "".join(filter(str.isprintable, " ".join(text[:120].split())))


def check_promise(promised: int, held: int, what: str) -> None:
    if held < promised:
        raise damaged(f"is cut short: its header promises {promised:,} {what} and it holds {held:,}")


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Unusable(f"has {count:,} {what}, past the limit of {limit:,}; crop it or thin it out")


def check_file(path: Path, limit: int) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise Unusable("is not a plain file; give the path of one file")
    if status.st_size == 0:
        raise Unusable("is empty; save or copy it again")
    check_limit(status.st_size, limit, "bytes")


@contextmanager
def reading(source: object) -> Iterator[None]:
    """Name `source` in what goes wrong while it is read."""
    try:
        with np.errstate(all="ignore"):  # Wild values overflow, and are then dropped as missing.
            yield
    except Unusable as error:
        raise InputError(f"{source}: {error}") from None
    except OSError as error:
        raise InputError(f"{source}: {(error.strerror or str(error)).lower()}; check the path") from None
    except MemoryError:
        raise InputError(f"{source}: does not fit in memory; crop it or thin it out") from None


@contextmanager
def decoding(kind: str) -> Iterator[None]:
    """Wrap a library's parser, which may raise anything at all on damaged bytes."""
    try:
        yield
    except (InputError, MemoryError, PermissionError, ImportError):
        raise
    except Exception as error:
        raise damaged(f"is not a readable {kind} ({excerpt(str(error)) or type(error).__name__})") from None

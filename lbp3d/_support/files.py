"""Writing files so that a kill or a full disk never leaves half of one."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from lbp3d.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike, *, private: bool = False) -> Iterator[Path]:
    """Yield an empty scratch file, which takes the place of `path` once the block ends well."""
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.stem}.{uuid4().hex[:8]}.partial{target.suffix}")
    scratch.touch(0o600 if private else 0o666, exist_ok=False)
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def remove_scratch(path: PathLike) -> None:
    """Delete what `replacing` left when it was killed. No other writer of `path` may be running."""
    target = Path(path).resolve()
    pattern = f".{glob.escape(target.stem)}.{'[0-9a-f]' * 8}.partial{glob.escape(target.suffix)}"
    for scratch in target.parent.glob(pattern):
        scratch.unlink(missing_ok=True)


def refuse_to_overwrite(path: PathLike, overwrite: bool) -> None:
    if not overwrite and Path(path).exists():
        raise InputError(f"{path}: already exists; choose another name, or pass --overwrite")

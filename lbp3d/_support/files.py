"""Writing files so that a kill or a full disk never leaves half of one."""

import glob
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from lbp3d.errors import InputError

PathLike = str | os.PathLike[str]
PRIVATE = 0o600


@contextmanager
def replacing(path: PathLike, *, private: bool = False) -> Iterator[Path]:
    """Yield an empty scratch file, which takes the place of `path` once the block ends well.

    A file that is replaced keeps its owner and mode, and a read-only one is refused. A new file that is
    `private` can be read by its owner alone: use that for whatever holds a face or a name.
    """
    refuse_read_only(path)
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.stem}.{uuid4().hex[:8]}.partial{target.suffix}")
    scratch.touch(PRIVATE if private or target.exists() else 0o666, exist_ok=False)
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            copy_permissions(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def refuse_read_only(path: PathLike) -> None:
    """Raise InputError if `path` exists and may not be changed. A rename alone would ignore its mode."""
    target = Path(path)
    if not target.exists():
        return
    if not target.is_file():
        raise InputError(f"{path}: is a folder or a device; give the path of a file")
    # The system lets root write to anything, so the mode is read too.
    if not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise InputError(f"{path}: is read-only; make it writable, or choose another name")


def copy_permissions(source: Path, destination: Path) -> None:
    """Give `destination` the group, mode and access list of `source`, and its owner where that is allowed."""
    wanted = source.stat()
    if sys.platform != "win32":
        for owner, group in ((-1, wanted.st_gid), (wanted.st_uid, -1)):
            with suppress(OSError):  # Only root may give a file away, and some disks have no owners.
                os.chown(destination, owner, group)
    with suppress(PermissionError):  # Some disks have no modes either.
        shutil.copystat(source, destination)
        if destination.stat().st_gid != wanted.st_gid:
            destination.chmod(wanted.st_mode & 0o707)  # Another group must not gain the old one's access.
    destination.touch()  # copystat also copied the time of the last change.


def remove_scratch(path: PathLike) -> None:
    """Delete what `replacing` left when it was killed. No other writer of `path` may be running."""
    target = Path(path).resolve()
    pattern = f".{glob.escape(target.stem)}.{'[0-9a-f]' * 8}.partial{glob.escape(target.suffix)}"
    for scratch in target.parent.glob(pattern):
        scratch.unlink(missing_ok=True)


def refuse_to_overwrite(path: PathLike, overwrite: bool) -> None:
    if not overwrite and Path(path).exists():
        raise InputError(f"{path}: already exists; choose another name, or pass --overwrite")

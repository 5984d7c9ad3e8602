"""One writer at a time for a file that is replaced as a whole."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from lbp3d._support.files import PRIVATE, PathLike, copy_permissions, refuse_read_only, remove_scratch


@contextmanager
def sole_writer(
    path: PathLike, *, private: bool = True, notify: Callable[[str], object] = lambda line: None
) -> Iterator[None]:
    """Wait for other writers of `path`, and delete the scratch files that killed ones left.

    The system frees the lock of a process that is killed. `notify` gets a message if this one must wait.
    """
    refuse_read_only(path)
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    lock_file = target.with_name(f".{target.name}.lock")
    lock = FileLock(lock_file, mode=PRIVATE if private else 0o644)
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        notify(f"{path}: another run is writing it; waiting for that to end")
        held = lock.acquire()
    with held:
        if target.exists():  # Whoever may change the file must be able to lock it.
            with suppress(PermissionError):
                copy_permissions(target, lock_file)
        remove_scratch(target)
        yield

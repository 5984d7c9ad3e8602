"""One writer at a time for a file that is replaced as a whole."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from lbp3d._support.files import PathLike, remove_scratch


@contextmanager
def sole_writer(
    path: PathLike, *, private: bool = False, notify: Callable[[str], object] = lambda line: None
) -> Iterator[None]:
    """Wait for other writers of `path`, and delete the scratch files that killed ones left.

    The system frees the lock of a process that is killed. `notify` is told in a line if there is a wait.
    """
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(target.with_name(f".{target.name}.lock"), mode=0o600 if private else 0o644)
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        notify(f"{path}: another run is writing it; waiting for that to end")
        held = lock.acquire()
    with held:
        remove_scratch(target)
        yield

"""Ctrl-C for commands whose work is safe from a kill."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def stopping_at_once() -> Iterator[None]:
    """Make Ctrl-C end the process without waiting for its threads. It also works as a decorator.

    An orderly stop would wait for Numba to finish compiling, or print a traceback from inside it.
    """

    def stop(*_: object) -> None:
        with suppress(OSError):
            os.write(2, b"\nStopped. Run the same command to go on from here.\n")
        os._exit(128 + signal.SIGINT)

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)

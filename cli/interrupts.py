"""Handling Ctrl-C. Every command's files survive a kill, so Ctrl-C may end the process at once."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def stopping_at_once(resumable: bool) -> Iterator[None]:
    """Make Ctrl-C end the process without waiting for its threads.

    An orderly stop would wait for Numba to finish compiling, or print a traceback from inside it.
    """
    advice = b" Run the same command to resume." if resumable else b""

    def stop(*_: object) -> None:
        with suppress(OSError):
            os.write(2, b"\nStopped.%b\n" % advice)
        os._exit(128 + signal.SIGINT)

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)

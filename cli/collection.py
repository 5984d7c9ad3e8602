"""Python's collector of cycles, which would take a quarter of a short command's time and find nothing."""

import atexit
import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# The last collection walks every object of every library, just before the system frees them all.
atexit.register(gc.freeze)


@contextmanager
def paused_for_start_up(seconds: float) -> Iterator[None]:
    """What imports make lives to the end. A longer job may leave cycles, so the pause ends by itself."""
    gc.disable()
    alarm = threading.Timer(seconds, _resume)
    alarm.start()
    try:
        yield
    finally:
        alarm.cancel()
        _resume()


def _resume() -> None:
    # Into the oldest generation, or the first collection would walk it all.
    gc.freeze()
    gc.unfreeze()
    gc.enable()

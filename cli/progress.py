"""The progress of a batch of scans, in which a bad file is reported and passed over."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lbp3d.cli import output
from lbp3d.errors import InputError


@contextmanager
def scan_progress(total: int, label: str) -> Iterator[Callable[[InputError | None], None]]:
    """Yield a function to call after each scan, with the reason if it could not be used."""
    with output.progress_bar(total, label) as advance:

        def on_scan(error: InputError | None) -> None:
            if error:
                output.failure(error)
            advance(1)

        yield on_scan

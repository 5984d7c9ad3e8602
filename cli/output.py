"""Printing: results to standard output; progress and messages to standard error."""

import json
import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any, TypeVar

import click

from lbp3d._support.jit import when_compiling

Item = TypeVar("Item")

_SECONDS_PER_LINE = 30


def printable(text: object) -> str:
    """Users' text on one line, with control characters escaped."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))


def _clear_of_bars() -> AbstractContextManager:
    bars = sys.modules.get("tqdm")
    return bars.tqdm.external_write_mode() if bars else nullcontext()


def say(line: object) -> None:
    """One line of results."""
    with _clear_of_bars():
        click.echo(printable(line))


def note(line: object) -> None:
    """One line that is not a result."""
    with _clear_of_bars():
        click.echo(printable(line), err=True)


def failure(error: object) -> None:
    """One line for an input that could not be used. The command goes on, and ends with `finish`."""
    note(f"Error: {error}")


def finish(failed: object) -> None:
    """End with status 1 if any input could not be used."""
    if failed:
        raise click.exceptions.Exit(1)


def announce_compiling() -> None:
    """On a terminal, explain the pause if this command needs a kernel that is not cached yet."""
    if not sys.stderr.isatty():
        return

    @cache
    def announce() -> None:
        note("Compiling kernels for this machine. They are kept, so later runs start faster.")

    click.get_current_context().with_resource(when_compiling(announce))


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(member) for member in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def json_line(record: dict[str, Any]) -> None:
    """One line of strict JSON. Arrays become lists, paths text, and NaN and infinity null."""
    say(json.dumps(_plain(record), default=str))


def table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    """Aligned columns: numbers to the right, text to the left."""
    body = [[printable(cell) for cell in row] for row in rows]
    lines = [list(header), *body] if header else body
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    numeric = [
        all(not cell.strip("0123456789.,%+-–x ") for cell in column) for column in zip(*body, strict=True)
    ]
    for line in lines:
        cells = (
            cell.rjust(widths[i]) if body and numeric[i] else cell.ljust(widths[i])
            for i, cell in enumerate(line)
        )
        say("  ".join(cells).rstrip())


def count(number: int, noun: str, plural: str | None = None) -> str:
    """As in "1 scan" and "4,007 scans"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


@contextmanager
def progress_bar(total: int | None, label: str, unit: str = "scan") -> Iterator[Callable[[int], object]]:
    """Yield a function that advances a bar by so many. Without a terminal, print a line every 30 s."""
    if not sys.stderr.isatty() or (total is not None and total <= 1):
        done, printed = 0, time.monotonic()

        def advance(more: int) -> None:
            nonlocal done, printed
            done += more
            if time.monotonic() - printed > _SECONDS_PER_LINE:
                printed = time.monotonic()
                note(f"{label or 'Done'}: {done:,}{f' of {total:,}' if total else ''} {unit}s")

        yield advance
        return
    from tqdm import tqdm

    with tqdm(total=total, desc=label, unit=unit, leave=False, dynamic_ncols=True) as bar:
        yield bar.update


def progress(
    items: Iterable[Item], total: int | None = None, label: str = "", unit: str = "scan"
) -> Iterator[Item]:
    """Pass the items through, with a bar."""
    with progress_bar(len(items) if isinstance(items, Sequence) else total, label, unit) as advance:
        for item in items:
            yield item
            advance(1)

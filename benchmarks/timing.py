"""What the benchmark scripts share: one way to time a call, and one way to print a table."""

import time
from collections.abc import Callable, Iterable, Sequence


def best_time(
    call: Callable[[], object], *, seconds: float = 0.5, repeats: int = 3, cpu: bool = False
) -> float:
    """The shortest duration of `call`, over at least `repeats` calls and `seconds` in all.

    One call before those pays for compilation and cold caches. Other programs can only slow a call down,
    so the shortest is the steadiest figure. With `cpu`, processor time is counted instead of wall time.
    """
    clock = time.process_time if cpu else time.perf_counter
    call()
    durations: list[float] = []
    deadline = clock() + seconds
    while len(durations) < repeats or clock() < deadline:
        start = clock()
        call()
        durations.append(clock() - start)
    return min(durations)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is ready."""
    print("| " + " | ".join(header) + " |")
    print("|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()

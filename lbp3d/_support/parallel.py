"""Spreading work over threads, or over a Dask cluster, with results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from lbp3d._support.cluster import Cluster
from lbp3d.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Tasks in flight for each thread: enough that one slow item idles nobody, few enough to bound memory.
_AHEAD = 4


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Result]:
    """Like `map`, on `jobs` threads (default: every core) or on the workers of a Dask `scheduler`.

    Items are drawn only a little ahead of the results taken, so memory does not grow with their number.
    For Dask, `function` and the items must be picklable.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    if scheduler is not None:
        return _on_dask(function, items, scheduler)
    jobs = jobs or cores()
    return map(function, items) if jobs == 1 else _on_threads(function, items, jobs)


def _in_order(submit: Callable[[Item], Any], items: Iterable[Item], window: Callable[[], int]) -> Iterator:
    running: deque = deque()
    for item in items:
        running.append(submit(item))
        while len(running) >= window():
            yield running.popleft()
    while running:
        yield running.popleft()


def _on_threads(function: Callable[[Item], Result], items: Iterable[Item], jobs: int) -> Iterator[Result]:
    pool = ThreadPoolExecutor(jobs)
    try:
        for future in _in_order(lambda item: pool.submit(function, item), items, lambda: _AHEAD * jobs):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _on_dask(function: Callable[[Item], Result], items: Iterable[Item], address: str) -> Iterator[Result]:
    with Cluster(address) as cluster:
        for future in _in_order(cluster.submitter(function), items, lambda: _AHEAD * cluster.threads()):
            yield cluster.result(future)

"""The connection to a Dask cluster, with each of its failures reported in one line."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import Any

from lbp3d.errors import InputError

CONNECT_SECONDS = 10
WAIT_FOR_WORKERS_SECONDS = 120
_POLL_SECONDS = 2


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise InputError('--scheduler needs Dask; run pip install "dask[distributed]"') from error
        self._address = address
        self._killed = distributed.KilledWorker
        self._threads, self._counted = 0, -float("inf")
        try:
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"{address}: no Dask scheduler answers; give the address that `dask scheduler` printed"
            ) from error

    def __enter__(self) -> "Cluster":
        # When a scheduler dies, Dask logs tracebacks of its own shutting down.
        logs = map(logging.getLogger, ("distributed", "distributed.client"))
        self._levels = {log: log.level for log in logs}
        for log in self._levels:
            log.setLevel(logging.CRITICAL + 1)
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()
        for log, level in self._levels.items():
            log.setLevel(level)

    def submitter(self, function: Callable) -> Callable:
        """A function that starts `function(item)` on some worker, and returns its future."""
        # Sent once, since it may carry a face model. As a task and not scattered, it outlives any worker.
        shared = self._client.submit(_unwrap, _Opaque(function), pure=False)
        return lambda item: self._ask(self._client.submit, _call, shared, _Opaque(item), pure=False)

    def threads(self) -> int:
        """How many tasks the cluster runs at once, or 1 while it has no worker."""
        if time.monotonic() - self._counted > _POLL_SECONDS:
            self._threads, self._counted = sum(self._ask(self._client.nthreads).values()), time.monotonic()
        return max(1, self._threads)

    def result(self, future: Any) -> Any:
        had_workers = time.monotonic()
        while True:
            try:
                return future.result(_POLL_SECONDS)
            except (Exception, asyncio.CancelledError) as error:
                if future.status == "error":
                    if isinstance(error, InputError | OSError):
                        raise
                    raise self._failed(error) from error
                if not isinstance(error, TimeoutError):
                    raise self._lost() from error
            if self._ask(self._client.nthreads):
                had_workers = time.monotonic()
            elif time.monotonic() - had_workers > WAIT_FOR_WORKERS_SECONDS:
                raise InputError(f"{self._address}: has no workers; start `dask worker {self._address}`")

    def _ask(self, request: Callable, *arguments: Any, **options: Any) -> Any:
        try:
            return request(*arguments, **options)
        except Exception as error:  # Dask has no one type for a connection that is gone.
            raise self._lost() from error

    def _failed(self, error: BaseException) -> InputError:
        if isinstance(error, self._killed):
            return InputError(
                f"{self._address}: workers keep dying; see their logs, or give them more memory"
            )
        return InputError(
            f"{self._address}: a task failed with {type(error).__name__}; see the cluster's logs, "
            "and install the same lbp3d on the scheduler and every worker"
        )

    def _lost(self) -> InputError:
        return InputError(f"{self._address}: lost the scheduler; start it again, and rerun to resume")


class _Opaque:
    """Keeps Dask from taking a tuple or a string in an argument for a task or a key."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unwrap(wrapped: _Opaque) -> Any:
    return wrapped.value


def _call(function: Callable, item: _Opaque) -> Any:
    return function(item.value)

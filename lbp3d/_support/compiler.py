"""Numba, set up for kernels. `jit` imports this when the first one is called."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from lbp3d._support.jit import on_compiling

# Serial and free of the GIL: parallel=True survives neither forks nor calls from several threads.
_njit = partial(cast(Any, numba.njit), nogil=True, error_model="numpy", no_cfunc_wrapper=True)


class _Cache(FunctionCache):
    """Numba's own readies the whole compiler before each load, which imports SciPy and takes 0.2 s.

    Compiled code needs only the runtime, and the compiler readies itself when it has work.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


class _Herald(event.Listener):
    def on_start(self, _event: object) -> None:
        for tell in on_compiling.copy():
            tell()

    def on_end(self, _event: object) -> None:
        pass


event.register("numba:compile", _Herald())


def dispatcher(function: Callable[..., Any], caller: str, options: dict[str, Any]) -> Any:
    """`function`, to be compiled for a `caller` that is "python" or another "kernel"."""
    if caller == "kernel":  # An entry from Python is slow to compile, and the caller's cache holds this code.
        return _njit(no_cpython_wrapper=True, **options)(function)
    compiled = _njit(**options)(function)
    with suppress(RuntimeError):  # No cache folder is writable, so compile in memory.
        compiled._cache = _Cache(function)
    return compiled

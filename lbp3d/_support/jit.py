"""How every kernel is compiled."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Serial and free of the GIL: parallel=True survives neither forks nor calls from several threads.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Every fast-math flag but "no NaN" and "no infinity": those mark missing depth.
_REORDER = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile with exact IEEE arithmetic."""
    return _compiled(function)


def fast_kernel(function: Function) -> Function:
    """Compile with arithmetic that may be reordered, which lets sums vectorise."""
    return _compiled(function, fastmath=_REORDER)


def inlined_kernel(function: Function) -> Function:
    """A `fast_kernel` that other kernels call. Inlining all kernels would slow down compiling."""
    # A callee that is not inlined leaves a copy in each caller, reordered in its own way. Which copy runs
    # then depends on what was loaded from the cache, and a first run would round unlike later ones.
    return _compiled(function, fastmath=_REORDER, forceinline=True)


def _compiled(function: Function, **options: Any) -> Function:
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS, **options)(function))
    except RuntimeError:  # No cache folder is writable, so compile in memory.
        return cast(Function, numba.njit(**_OPTIONS, **options)(function))


class _CompilationListener(event.Listener):
    def __init__(self, callback: Callable[[], object]) -> None:
        self._callback = callback

    def on_start(self, _event: object) -> None:
        self._callback()

    def on_end(self, _event: object) -> None:
        pass


def when_compiling(callback: Callable[[], object]) -> AbstractContextManager:
    """Within this block, call `callback` whenever Numba starts to compile something that is not cached."""
    return event.install_listener("numba:compile", _CompilationListener(callback))

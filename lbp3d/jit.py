"""How every Numba kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Every fast-math licence but "no NaN" and "no infinity": those mark missing depth.
_REORDER = {"reassoc", "contract", "arcp", "nsz", "afn"}


def _compile(function: Function, **options: Any) -> Function:
    # Serial and free of the GIL: parallel=True survives neither forks nor calls from several threads.
    options.update(nogil=True, error_model="numpy")
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No cache folder is writable, so compile in memory.
        return cast(Function, numba.njit(**options)(function))


def kernel(function: Function) -> Function:
    """Compile with exact IEEE arithmetic."""
    return _compile(function)


def fast_kernel(function: Function) -> Function:
    """Compile with leave to reorder arithmetic, which lets sums vectorise."""
    # A callee that is not inlined leaves a copy in each caller, reordered in its own way. Which copy runs
    # then depends on what was loaded from the cache, and a first run would round unlike later ones.
    return _compile(function, fastmath=_REORDER, forceinline=True)

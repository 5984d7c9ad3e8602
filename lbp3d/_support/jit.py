"""How every kernel is compiled."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

# Every fast-math licence but "no NaN" and "no infinity": those mark missing depth.
_REORDER = {"reassoc", "contract", "arcp", "nsz", "afn"}

# Each is called whenever Numba starts to compile something that it has not cached.
on_compiling: list[Callable[[], object]] = []


class _Kernel:
    """A function that goes to Numba at its first use, so that a job with no kernels never imports Numba."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self._function, self._options = function, options
        self._dispatchers: dict[str, Any] = {}

    def _dispatcher(self, caller: str) -> Any:
        if caller not in self._dispatchers:
            from lbp3d._support import compiler

            # Threads that get here together all take the first one's.
            self._dispatchers.setdefault(caller, compiler.dispatcher(self._function, caller, self._options))
        return self._dispatchers[caller]

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._dispatcher("python")(*arguments, **named)

    @property
    def _numba_type_(self) -> Any:
        """What Numba asks of a name that another kernel calls."""
        return self._dispatcher("kernel")._numba_type_


def kernel(function: Function) -> Function:
    """Compile with exact IEEE arithmetic."""
    return cast(Function, _Kernel(function))


def fast_kernel(function: Function) -> Function:
    """Compile with leave to reorder arithmetic, which lets sums vectorise."""
    # A callee that is not inlined leaves a copy in each caller, reordered in its own way. Which copy runs
    # then depends on what was loaded from the cache, and a first run would round unlike later ones.
    return cast(Function, _Kernel(function, fastmath=_REORDER, forceinline=True))

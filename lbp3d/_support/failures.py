"""Failures as values, so that one bad file never ends a batch."""

import logging
import os
from collections.abc import Callable
from typing import Any, TypeVar

from lbp3d.errors import InputError

Result = TypeVar("Result")


def source_name(source: object) -> str:
    """What messages call a source."""
    return (
        os.fspath(source) if isinstance(source, str | os.PathLike) else getattr(source, "source", "the array")
    )


def attempt(function: Callable[[Any], Result], source: Any) -> Result | InputError:
    """`function(source)`, or the reason why that source cannot be used: one bad file never ends a batch."""
    try:
        return function(source)
    except InputError as error:
        # A new error, since the traceback of the old one would keep the whole scan in memory.
        return type(error)(str(error))
    except OSError as error:
        return InputError(
            f"{error.filename or source_name(source)}: {error.strerror or error}; check the path"
        )
    except MemoryError:
        return InputError(f"{source_name(source)}: does not fit in memory; crop it, or use fewer --jobs")
    except Exception as error:  # A fault of ours. Whoever mends it needs the traceback.
        logging.getLogger("lbp3d").exception("Unexpected error on %a", source_name(source))
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        return InputError(f"{source_name(source)}: could not be processed ({cause}); please report this")

"""Saying what to install when an optional library is missing."""

from importlib import import_module

from lbp3d.errors import InputError


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Refuse `purpose`, in one line, unless these modules of an extra can be imported."""
    try:
        for module in modules:
            import_module(module)
    except ImportError as error:
        cause = " ".join(str(error).split())
        raise InputError(f'{purpose} needs an extra ({cause}); run pip install "lbp3d[{extra}]"') from None

"""Finding a user's own code. The name must come from the user, and never from a saved file."""

import runpy
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from lbp3d.errors import InputError


def import_object(reference: str) -> Any:
    """The function or class that `module:name` or `path/to/file.py:name` stands for.

    A module may be installed, or lie in the current folder. An error in its code keeps its traceback.
    """
    source, _, name = reference.rpartition(":")
    is_file = source.endswith(".py")
    if not name.isidentifier() or not (is_file or all(part.isidentifier() for part in source.split("."))):
        raise InputError(f"{reference}: is not of the form module:name or file.py:name")
    members = _run_file(Path(source).absolute()) if is_file else _import_module(source)
    if not callable(members.get(name)):
        raise InputError(f"{source}: has no function or class {name!r}; check the name after the colon")
    return members[name]


@cache
def _run_file(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: no such file; check the path")
    return runpy.run_path(str(path), run_name=path.stem)


def _import_module(module: str) -> dict[str, Any]:
    # Last on the path and only for now, so that a file here cannot stand in for a library.
    folder = str(Path.cwd())
    sys.path.append(folder)
    try:
        return vars(import_module(module))
    except ModuleNotFoundError as error:
        raise InputError(f"{module}: cannot be imported ({error}); check the name, or install it") from error
    finally:
        sys.path.remove(folder)

"""Landmark files. They are only a hint to the face finder, so one that cannot be used is passed over."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from lbp3d.errors import InputError
from lbp3d.readers.text import first_file, numbers_in, read_sidecar


def _lines(places: Iterable[Path]) -> list[str]:
    try:
        path = first_file(places)
        return read_sidecar(path).splitlines() if path else []
    except (InputError, OSError):
        return []


def numbered_landmark(places: Iterable[Path], index: int, size: int) -> np.ndarray | None:
    """Take landmark `index`, counted from 0, from the first of `places` that exists."""
    marks = [numbers for numbers in map(numbers_in, _lines(places)) if len(numbers) == size]
    return np.array(marks[index]) if index < len(marks) and any(marks[index]) else None


def labelled_landmark(places: Iterable[Path], label: str) -> np.ndarray | None:
    """Take the point on the line after `label`."""
    lines = iter(filter(None, (line.strip().lower() for line in _lines(places))))
    point = numbers_in(next(lines, "")) if label in lines else []
    return np.array(point) if len(point) == 3 else None

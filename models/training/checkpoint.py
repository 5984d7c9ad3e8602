"""One stream's training state, saved whole or not at all, so that a stopped run goes on exactly."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from lbp3d._support.files import replacing
from lbp3d.errors import InputError

VERSION = 1


@dataclass
class State:
    """How far a run has come.

    Attributes:
        run: everything but the number of epochs that decides the result.
        stops_early: whether `epochs` is lowered once the training images have been learnt.
        step: the batches done.
        sums: the loss and accuracy of this epoch's batches so far, added up.
        curve: a row for each finished epoch.
    """

    run: dict[str, Any]
    epochs: int
    stops_early: bool = False
    step: int = 0
    sums: list[float] = field(default_factory=lambda: [0.0, 0.0])
    curve: list[dict[str, Any]] = field(default_factory=list)


def save(path: Path, state: State, arrays: Sequence[np.ndarray]) -> None:
    with replacing(path, private=True) as scratch:
        np.savez(scratch, *arrays, version=VERSION, state=json.dumps(asdict(state)))


def load(path: Path) -> tuple[State, list[np.ndarray]]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
            version = int(saved["version"])
            if version <= VERSION:
                arrays = [saved[f"arr_{number}"] for number in range(len(saved) - 2)]
                return State(**json.loads(saved["state"].item())), arrays
    except (BadZipFile, EOFError, KeyError, MemoryError, TypeError, ValueError) as error:
        raise InputError(
            f"{path}: damaged, or not a checkpoint; delete it to start that stream again"
        ) from error
    raise InputError(f"{path}: checkpoint of format {version}, newer than this lbp3d reads; upgrade lbp3d")

"""Opening a dataset, and saying what was assumed or left out."""

from pathlib import Path
from typing import Any

from lbp3d.cli import output
from lbp3d.datasets import Dataset, open_dataset
from lbp3d.datasets.folders import NOT_A_SCAN


def open_with_notes(path: Path) -> Dataset:
    """Open a dataset, and print its notes and how many files were left out."""
    dataset = open_dataset(path)
    for line in dataset.notes:
        output.note(line)
    if left_out := sum(file.reason != NOT_A_SCAN for file in dataset.skipped):
        output.note(f"Left out {output.count(left_out, 'file')} of {path}; `lbp3d info` tells which, and why")
    return dataset


def camera_for(dataset: Dataset, given: Any) -> Any:
    """The user's camera, or else the one that the dataset's layout implies."""
    if given or not dataset.camera:
        return given
    output.note(
        f"{dataset.path} is laid out like {dataset.layout}, so --camera is taken to be {dataset.camera}"
    )
    return dataset.camera

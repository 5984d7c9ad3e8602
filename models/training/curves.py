"""Training curves as a table and a picture."""

import csv
from pathlib import Path
from typing import Any

from lbp3d._support.files import replacing

# For each stream, a row an epoch with the keys in COLUMNS. A measure that was not taken is None.
Curves = dict[str, list[dict[str, Any]]]

COLUMNS = ("epoch", "loss", "accuracy", "validation_rank1", "learning_rate", "images_per_second")


def save_curves(curves: Curves, folder: Path) -> None:
    """Write curves.csv and curves.png."""
    from matplotlib.figure import Figure

    with replacing(folder / "curves.csv") as scratch, scratch.open("w", newline="") as file:
        writer = csv.DictWriter(file, ("stream", *COLUMNS))
        writer.writeheader()
        writer.writerows({"stream": stream} | row for stream, rows in curves.items() for row in rows)

    figure = Figure(figsize=(10, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    for stream, rows in curves.items():
        epoch, loss, accuracy, validation = ([row[key] for row in rows] for key in COLUMNS[:4])
        (line,) = left.plot(epoch, loss, ".-", label=stream)
        right.plot(epoch, accuracy, ".-", color=line.get_color(), label=f"{stream}, training")
        if None not in validation:
            right.plot(epoch, validation, ".--", color=line.get_color(), label=f"{stream}, held out")
    for axes, measure in [(left, "loss"), (right, "accuracy")]:
        axes.set(xlabel="epoch", ylabel=measure)
        axes.legend()
    with replacing(folder / "curves.png") as scratch:
        figure.savefig(scratch)

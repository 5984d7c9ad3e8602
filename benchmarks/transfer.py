"""The deep network's loss on depth, epoch by epoch, from a random start and from its colour network.

Colour and depth are learnt on different people, as in the 2016 paper. The last line says
how soon each start reaches the loss that the random one ends with.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from timing import print_table

from lbp3d.datasets import open_dataset
from lbp3d.demo import SAMPLES
from lbp3d.extraction import extract
from lbp3d.models.training import TrainingOptions, finetune, train
from lbp3d.readers.options import Reading
from lbp3d.recipe import RECIPES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SAMPLES, help="a dataset of scans with colour")
    parser.add_argument("--epochs", type=int, default=8, help="of 320 images each")
    arguments = parser.parse_args()
    entries = open_dataset(arguments.data).entries
    in_color = set(sorted({entry.person for entry in entries})[::2])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for stream, color in [("color", True), ("depth", False)]:
            half = [entry for entry in entries if (entry.person in in_color) == color]
            extract(half, folder / f"{stream}.h5", RECIPES["deep"], Reading(color=color))
        options = TrainingOptions(
            "deep", ("depth",), arguments.epochs, steps=10, augment="light", validation=0
        )
        first = train(folder / "color.h5", folder / "first.h5", replace(options, streams=("color",)))
        random = train(folder / "depth.h5", folder / "random.h5", options)
        moved = finetune(folder / "depth.h5", folder / "moved.h5", options, base=first.model)
    epochs = zip(first.curves["color"], random.curves["depth"], moved.curves["depth"], strict=True)
    print_table(
        ["Epoch", "Colour: loss (accuracy)", "Depth, random start", "Depth, from colour"],
        (
            [rows[0]["epoch"], *(f"{row['loss']:.2f} ({row['accuracy']:.0%})" for row in rows)]
            for rows in epochs
        ),
    )
    goal = random.curves["depth"][-1]["loss"]
    reached = [
        next((f"epoch {row['epoch']}" for row in run.curves["depth"] if row["loss"] <= goal), "never")
        for run in (random, moved)
    ]
    print(f"A loss of {goal:.2f}: from a random start, {reached[0]}; from colour, {reached[1]}.")


if __name__ == "__main__":
    main()

"""The default `train` and `finetune` on a gallery: their time, their epochs, and each stream's rank-1."""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from faces import Trial, read_trial
from timing import print_table

from lbp3d import Model, Recipe
from lbp3d.datasets import open_dataset
from lbp3d.demo import SAMPLES
from lbp3d.extraction import extract
from lbp3d.model.features import describe
from lbp3d.models.training import TrainingOptions, finetune, train
from lbp3d.scoring.matcher import Matcher

RUNS = {"train": train, "finetune": finetune}


def rank1(model: Model, trial: Trial) -> str:
    scores = Matcher(model.scoring, model.classes).scores(describe(model, trial.probes))
    by_stream = scores.streams | {"fused": scores.fused}
    return ", ".join(
        f"{name} {trial.rank1(np.nan_to_num(rows, nan=-np.inf)):.1%}" for name, rows in by_stream.items()
    )


def rows(data: Path, folder: Path, names: list[str], options: TrainingOptions) -> Iterator[list[str]]:
    store, trial = folder / "store.h5", read_trial(data)
    extract(open_dataset(data / "gallery").entries, store, Recipe(), rotate=True, jobs=options.jobs)
    for name in names:
        wall, cpu = time.perf_counter(), time.process_time()
        model, curves = RUNS[name](store, folder / f"{name}.h5", options)
        seconds = [f"{time.perf_counter() - wall:.0f}", f"{time.process_time() - cpu:.0f}"]
        epochs = ", ".join(f"{stream} {len(curve)}" for stream, curve in curves.items())
        yield [name, *seconds, epochs, rank1(model, trial)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, default=SAMPLES, help="holds gallery/ (one scan each) and probes/"
    )
    parser.add_argument("--only", choices=RUNS)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    names = [arguments.only] if arguments.only else list(RUNS)
    options = TrainingOptions(jobs=arguments.jobs, seed=arguments.seed)
    with tempfile.TemporaryDirectory() as folder:
        header = ["Command", "Seconds", "CPU seconds", "Epochs", "Rank-1"]
        print_table(header, rows(arguments.data, Path(folder), names, options))


if __name__ == "__main__":
    main()

"""Short training runs that each change one thing: how the default recipe and loss were chosen.

lbp3d synth --face-model ict-light.npz -o faces.h5 --people 6000 --scans 4 --seed 1 --pitch 60
python benchmarks/variants.py faces.h5 [FOLDER ...]    # each FOLDER holds gallery/ and probes/
"""

import argparse
import tempfile
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
from faces import Trial, read_trial
from timing import print_table

import lbp3d
from lbp3d.model.features import describe
from lbp3d.models.networks.objectives import InBatchMargin
from lbp3d.models.training import TrainingOptions, train
from lbp3d.recipe import Neighbourhood, Recipe
from lbp3d.store.writer import StoreWriter

SCANS, TRAINED, TRIED, EPOCHS = 4, 5000, 500, 5
BASE = Recipe(lbp=Neighbourhood(2.0, step=1.5), sigmoid=Neighbourhood(step=2.0))


@contextmanager
def planes_as_intensities():
    with (
        mock.patch("lbp3d.model.networks.takes_raw_input", return_value=True),
        mock.patch("lbp3d.models.training.learner.takes_raw_input", return_value=True),
    ):
        yield


VARIANTS = [
    ("depth", "whole face, margin 0.1", BASE, nullcontext),
    ("depth", "margin 0.3", BASE, lambda: mock.patch.object(InBatchMargin, "MARGIN", 0.3)),
    ("depth", "70 mm about the nose", replace(BASE, mm_per_pixel=2.2, crop_radius=70.0), nullcontext),
    ("depth", "unseen side mirrored in", replace(BASE, symmetry=True), nullcontext),
    ("3dlbp", "radius 2, step 1.5 mm", BASE, nullcontext),
    ("3dlbp", "3×3, step 1 mm (as printed)", replace(BASE, lbp=Neighbourhood()), nullcontext),
    ("3dlbp", "radius 4, step 3 mm", replace(BASE, lbp=Neighbourhood(4.0, step=3.0)), nullcontext),
    ("3dlbp", "radius 2, step 1.5 mm, planes as intensities", BASE, planes_as_intensities),
    ("sigmoid", "3×3, step 2 mm", BASE, nullcontext),
    ("sigmoid", "radius 3, step 5 mm", replace(BASE, sigmoid=Neighbourhood(3.0, step=5.0)), nullcontext),
]


def trained(faces, stream, recipe):
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder) / "store.h5"
        with StoreWriter(store, recipe) as writer:
            for index, face in enumerate(faces.faces(np.arange(TRAINED * SCANS))):
                writer.add(f"{index:06}", f"{index // SCANS:06}", face.render(recipe))
        options = TrainingOptions(streams=(stream,), epochs=EPOCHS, validation=0.01, jobs=1)
        return train(store, Path(folder) / "model.h5", options).model


def rank1(model, stream, trial):
    def embedded(faces):
        return describe(model, [face.render(model.recipe) for face in faces])[stream]

    return f"{trial.rank1(embedded(trial.probes) @ embedded(trial.gallery).T):.1%}"


def rows(faces, folders):
    tried = list(faces.faces(np.arange(TRAINED * SCANS, (TRAINED + TRIED) * SCANS)))
    probes = [face for index, face in enumerate(tried) if index % SCANS]
    trials = [
        Trial(tried[::SCANS], probes, np.repeat(np.arange(TRIED), SCANS - 1), 0),
        *map(read_trial, folders),
    ]
    for stream, name, recipe, change in VARIANTS:
        with change():
            model = trained(faces, stream, recipe)
            yield stream, name, *(rank1(model, stream, trial) for trial in trials)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("folders", nargs="*", type=Path)
    arguments = parser.parse_args()
    header = ["Stream", "Variant", "Simulated", *(folder.name for folder in arguments.folders)]
    print_table(header, rows(lbp3d.Store(arguments.store), arguments.folders))

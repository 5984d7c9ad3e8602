"""Training the bundled model. Run it again after a stop, and it goes on from where it was."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from lbp3d._support.parallel import ordered_map
from lbp3d.face.normalize import normalize
from lbp3d.model.features import describe
from lbp3d.model.model import Model
from lbp3d.models.training.api import TrainingOptions, train
from lbp3d.recipe import Recipe
from lbp3d.scoring.calibration import fit_scoring
from lbp3d.scoring.features import Features, concatenate
from lbp3d.synthetic import FaceModel, Settings, Simulator
from lbp3d.synthetic.batch import Simulation

_PEOPLE, SCANS, _SEED = 40_000, 4, 1
_EPOCHS = {"depth": 14, "3dlbp": 8, "sigmoid": 10}
_CALIBRATION_PEOPLE, _CALIBRATION_SEED = 600, 2


def learn_recognizer(face_model: Path, folder: Path) -> Model:
    store = folder / "people.h5"
    networks: dict[str, bytes] = {}
    Simulation(face_model, Settings(pitch=60), _SEED, SCANS).to_store(store, _PEOPLE, Recipe(), faces=False)
    for stream, epochs in _EPOCHS.items():
        options = TrainingOptions(streams=(stream,), epochs=epochs, resume=True)
        networks |= train(store, folder / f"{stream}.h5", options).model.networks
    return calibrated(Model(Recipe(), "compact", networks), FaceModel.load(face_model))


def calibrated(model: Model, face_model: FaceModel) -> Model:
    """Fit the fusion and the thresholds on new people, with colour."""
    simulator = Simulator(face_model, Settings(color=True), _CALIBRATION_SEED)

    def features(person: int) -> Features:
        scans = (simulator.scan(person, index) for index in range(SCANS))
        return describe(model, [normalize(scan.scan, pose=scan.pose) for scan in scans], color=True)

    described = concatenate(list(ordered_map(features, range(_CALIBRATION_PEOPLE))))
    return replace(model, scoring=fit_scoring(described, np.repeat(np.arange(_CALIBRATION_PEOPLE), SCANS)))

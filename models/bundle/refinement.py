"""Training the bundled networks further, on a wider world. A rerun after a stop goes on from where it was."""

from functools import partial
from pathlib import Path

import numpy as np

from lbp3d.geometry.vectors import unit
from lbp3d.model.model import Model
from lbp3d.models.bundle.recognizer import SCANS, calibrated
from lbp3d.models.data.corpus import Corpus
from lbp3d.models.data.sampling import Order
from lbp3d.models.networks.objectives import InBatchMargin
from lbp3d.models.training.api import TrainingOptions, finetune
from lbp3d.store.reader import Store
from lbp3d.synthetic import FaceModel, Settings
from lbp3d.synthetic.batch import Simulation

_WORLD = Settings(yaw=80, pitch=55, variety=0.5, multipath=0.85, masks=0.06)
_PEOPLE, _SEED = 30_000, 4
_EPOCHS, _LEARNING_RATE = 18, 2e-3
# Groups of so many look-alikes are picked from random pools of so many people. A batch holds two groups.
_GROUP, _POOL = 32, 4000


def refine_recognizer(base: Model, face_model: Path, folder: Path) -> Model:
    store = folder / "wider-world.h5"
    Simulation(face_model, _WORLD, _SEED, SCANS).to_store(store, _PEOPLE, base.recipe, faces=False)

    class LookAlikeMargin(InBatchMargin):
        """Random people are soon told apart, and teach little. A larger scale attends to the nearest."""

        SCALE, MARGIN = 24.0, 0.08
        sampler = staticmethod(partial(among_look_alikes, looks_of(Store(store), base)))

    options = TrainingOptions(
        epochs=_EPOCHS,
        learning_rate=_LEARNING_RATE,
        loss=LookAlikeMargin,
        freeze=0,
        validation=0,
        resume=True,
    )
    networks = finetune(store, folder / "refined.h5", options, base=base).model.networks
    return calibrated(Model(base.recipe, base.architecture, networks), FaceModel.load(face_model))


def looks_of(store: Store, model: Model) -> np.ndarray:
    """Each person's mean depth embedding. The store holds their SCANS scans in a row."""
    depth_alone = Model(model.recipe, model.architecture, {"depth": model.networks["depth"]})
    parts = np.array_split(np.arange(len(store)), -(-len(store) // 4096))
    embeddings = np.concatenate([depth_alone.embed(store.images(part))["depth"] for part in parts])
    return unit(embeddings.reshape(len(store.names), SCANS, -1).mean(axis=1))


def among_look_alikes(
    looks: np.ndarray, corpus: Corpus, views: np.ndarray, rng: np.random.Generator
) -> Order:
    """A sampler: each person's views in a run, beside those of the people who look most like them."""
    runs, groups = rng.permutation(views.reshape(-1, SCANS)), []
    for pool in np.array_split(runs, -(-len(runs) // _POOL)):
        while len(pool):
            own = looks[corpus.labels[pool[:, 0]]]
            nearest = np.argsort(-own @ own[0])[:_GROUP]
            groups.append(pool[nearest])
            pool = np.delete(pool, nearest, axis=0)
    return Order(np.concatenate([groups[index] for index in rng.permutation(len(groups))]).ravel())

"""What the experiments of Cardia Neto et al. 2019 share: how they train, and how they score probes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbp3d.datasets import Entry, open_dataset
from lbp3d.datasets.protocols import Protocol
from lbp3d.errors import InputError
from lbp3d.evaluation.metrics import ranks
from lbp3d.evaluation.trial import columns_of
from lbp3d.face.surface import FaceImage
from lbp3d.model.model import Model
from lbp3d.models.experiments.options import ExperimentOptions
from lbp3d.models.experiments.runner import Extraction, SimulatedScans, Training, check_apart
from lbp3d.models.options import PAPER_ARCHITECTURES, TrainingOptions
from lbp3d.recipe import Recipe
from lbp3d.scoring.features import Features, concatenate
from lbp3d.store.reader import Store

DESCRIPTORS = ("3dlbp", "sigmoid")
_IMAGES_AT_ONCE = 256


class Epochs(NamedTuple):
    pretraining: int
    finetuning: int
    from_scratch: int


def default_epochs(architecture: str) -> Epochs:
    return Epochs(20, 10, 50) if architecture == "compact" else Epochs(200, 100, 100)


def training_options(
    architecture: str, epochs: int, seed: int, streams: tuple[str, ...] = DESCRIPTORS
) -> TrainingOptions:
    """As in the paper, every scan is trained on, and its network sees only the stored views."""
    augment = "none" if architecture in PAPER_ARCHITECTURES else None
    return TrainingOptions(
        architecture, streams, epochs, augment=augment, validation=0, embedding_only=False, seed=seed
    )


def pretraining(
    scans: Extraction | SimulatedScans, architecture: str, options: ExperimentOptions
) -> Training:
    epochs = options.pretrain_epochs or default_epochs(architecture).pretraining
    chosen = replace(training_options(architecture, epochs, options.seed), embedding_only=True)
    return Training("pretrained", scans, chosen)


def pretraining_scans(dataset: Path, recipe: Recipe, probes: Sequence[Entry]) -> Extraction:
    """Of a whole FRGC download the paper takes v2, which leaves out the first season."""
    entries = open_dataset(dataset).entries
    entries = [entry for entry in entries if entry.tags.get("season", "").lower() != "spring2003"] or entries
    check_apart(dataset, entries, probes)
    return Extraction("pretraining", entries, recipe, rotate=True)


def closed_set_probes(protocol: Protocol, gallery: Sequence[Entry], probes: Sequence[Entry]) -> list[Entry]:
    """The probes of the gallery's people."""
    people = {entry.person for entry in gallery}
    if members := [entry for entry in probes if entry.person in people]:
        return members
    raise InputError(f"protocol {protocol.name} has no probe of a person in its gallery; check the dataset")


def outputs(
    function: Callable[[FaceImage, int | None], Features], store: Store, views: np.ndarray, jobs: int | None
) -> Features:
    """A model's outputs for some views of a store. Those of view -1, a scan that failed, are NaN."""
    parts = np.split(np.maximum(views, 0), range(_IMAGES_AT_ONCE, len(views), _IMAGES_AT_ONCE))
    streams = concatenate([function(store.images(part, color=False), jobs) for part in parts])
    return {name: np.where(views[:, None] >= 0, rows, np.nan) for name, rows in streams.items()}


def cosine_scores(
    model: Model, gallery: Store, probes: Store, views: np.ndarray, jobs: int | None
) -> np.ndarray:
    """The baseline: each person's nearest gallery scan, by the descriptors' mean cosine."""
    known = outputs(model.embed, gallery, gallery.first_views, jobs)
    seen = outputs(model.embed, probes, views, jobs)
    cosines = np.mean([seen[name] @ known[name].T for name in DESCRIPTORS], axis=0)
    return np.stack(
        [cosines[:, gallery.scan_labels == label].max(axis=1) for label in range(len(gallery.names))], axis=1
    )


def fused(scores: Features, weights: Mapping[str, float]) -> np.ndarray:
    """The paper's Equation 2."""
    return np.sum([weights.get(name, 0) * scores[name].astype(float) for name in DESCRIPTORS], axis=0)


def ranks_of(scores: np.ndarray, probes: Sequence[Entry], people: Sequence[str]) -> np.ndarray:
    return ranks(scores, columns_of((probe.person for probe in probes), people))

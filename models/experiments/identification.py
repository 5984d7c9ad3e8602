"""The experiments of Cardia Neto et al. 2019: pre-train, fine-tune on a gallery, and classify its probes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lbp3d.datasets import Entry, open_dataset
from lbp3d.datasets.protocols import Protocol, load_protocol
from lbp3d.errors import InputError
from lbp3d.evaluation.metrics import cmc, ranks
from lbp3d.evaluation.plots import cmc_figure
from lbp3d.evaluation.trial import columns_of
from lbp3d.face.surface import FaceImage
from lbp3d.model.model import Model
from lbp3d.models.experiments.results import Results
from lbp3d.models.experiments.settings import IDENTIFICATION, Settings
from lbp3d.models.experiments.workshop import Extraction, Training, Workshop, check_apart, views_of
from lbp3d.models.options import TrainingOptions
from lbp3d.recipe import RECIPES
from lbp3d.scoring.features import Features, concatenate
from lbp3d.store.reader import Store

DESCRIPTORS = ("3dlbp", "sigmoid")
_IMAGES_AT_ONCE = 256


class Epochs(NamedTuple):
    pretraining: int
    finetuning: int
    from_scratch: int


PAPER_EPOCHS, COMPACT_EPOCHS = Epochs(200, 100, 100), Epochs(20, 10, 50)


def training_options(architecture: str, epochs: int, seed: int) -> TrainingOptions:
    """As in the paper, every scan is trained on, and its network sees only the stored views."""
    augment = None if architecture == "compact" else "none"
    return TrainingOptions(
        architecture, DESCRIPTORS, epochs, augment=augment, validation=0, embedding_only=False, seed=seed
    )


def outputs(
    function: Callable[[FaceImage, int | None], Features], store: Store, views: np.ndarray, jobs: int | None
) -> Features:
    """A model's outputs for some views of a store. Those of view -1, a scan that failed, are NaN."""
    parts = np.split(np.maximum(views, 0), range(_IMAGES_AT_ONCE, len(views), _IMAGES_AT_ONCE))
    streams = concatenate([function(store.images(part, color=False), jobs) for part in parts])
    return {name: np.where(views[:, None] >= 0, rows, np.nan) for name, rows in streams.items()}


def places(scores: np.ndarray, probes: Sequence[Entry], people: Sequence[str]) -> np.ndarray:
    return ranks(scores, columns_of((probe.person for probe in probes), people))


def members(protocol: Protocol, entries: tuple[list[Entry], list[Entry]]) -> list[Entry]:
    """The probes that a closed-set experiment can use: those of the gallery's people."""
    people = {entry.person for entry in entries[0]}
    probes = [entry for entry in entries[1] if entry.person in people]
    if not probes:
        raise InputError(
            f"protocol {protocol.name} has no probe of a person in its gallery; check the dataset"
        )
    return probes


class Identification:
    """Protocols with the same gallery share one fine-tuned model."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.base = _starting_model(settings)
        architecture = self.base.architecture if self.base else "paper" if settings.paper else "compact"
        recipe = self.base.recipe if self.base else RECIPES["paper" if settings.paper else "default"]
        epochs = COMPACT_EPOCHS if architecture == "compact" else PAPER_EPOCHS
        self.pretraining = None
        if settings.pretrain:
            options = training_options(
                architecture, settings.pretrain_epochs or epochs.pretraining, settings.seed
            )
            scans = Extraction("pretraining", _pretraining_scans(settings), recipe, rotate=True)
            self.pretraining = Training("pretrained", scans, replace(options, embedding_only=True))
        usual = epochs.finetuning if self.base or self.pretraining else epochs.from_scratch
        options = training_options(architecture, settings.epochs or usual, settings.seed)

        dataset = open_dataset(settings.dataset)
        self.runs: list[tuple[Protocol, Training, list[Entry]]] = []
        galleries: dict[tuple[Entry, ...], Training] = {}
        for protocol in map(load_protocol, settings.protocols or IDENTIFICATION[settings.experiment]):
            split = protocol.split(dataset)
            gallery = Extraction(
                f"{protocol.name}.gallery", split.gallery, recipe, True, settings.experiment == "bosphorus"
            )
            training = galleries.setdefault(tuple(split.gallery), Training(protocol.name, gallery, options))
            self.runs.append((protocol, training, members(protocol, split)))
        self.probes = Extraction(
            "probes", list(dict.fromkeys(e for *_, probes in self.runs for e in probes)), recipe
        )
        if settings.pretrain and self.pretraining:
            check_apart(settings.pretrain, self.pretraining.on.entries, self.probes.entries)
        trainings = [*filter(None, [self.pretraining]), *galleries.values()]
        self.steps: list[Extraction | Training] = [self.probes, *(t.on for t in trainings), *trainings]

    def run(self, workshop: Workshop) -> Results:
        for step in self.steps:  # Every file is read before the long training starts.
            if isinstance(step, Extraction):
                workshop.extract(step)
        base, origin = self.base, f"from {self.settings.start or 'the bundled model'}"
        if self.pretraining:
            base, curves = workshop.train(self.pretraining)
            origin = f"pre-trained on {self.settings.pretrain} for {len(curves[DESCRIPTORS[0]])} epochs"
        results, store = Results(""), workshop.extract(self.probes)
        for training in {training.name: training for _, training, _ in self.runs}.values():
            model, curves = workshop.train(training, base)
            results.setup = (
                f"{model.architecture} network, {origin if base else 'with no pre-training'}, "
                f"{len(curves[DESCRIPTORS[0]])} epochs on the gallery"
            )
            gallery, views = workshop.extract(training.on), views_of(store, self.probes.entries)
            scores = outputs(model.class_scores, store, views, workshop.jobs)
            scores["cosine"] = _nearest_neighbours(base or model, gallery, store, views, workshop.jobs)
            row_of = {entry: row for row, entry in enumerate(self.probes.entries)}
            for protocol, _, probes in (run for run in self.runs if run[1] is training):
                rows = [row_of[probe] for probe in probes]
                _report(
                    results, protocol, probes, gallery.names, {name: scores[name][rows] for name in scores}
                )
        return results


def _starting_model(settings: Settings) -> Model | None:
    if not settings.start and (settings.pretrain or settings.scratch or settings.paper):
        return None
    model = Model.load(settings.start)
    if not set(DESCRIPTORS) <= set(model.networks):
        raise InputError(
            f"{settings.start}: lacks a 3dlbp or a sigmoid network; start from a model with both"
        )
    if settings.paper is not None and settings.paper == (model.architecture == "compact"):
        raise InputError(f"{settings.start}: has the {model.architecture} network; leave out --arch")
    return replace(model, networks={name: model.networks[name] for name in DESCRIPTORS})


def _pretraining_scans(settings: Settings) -> list[Entry]:
    """Of a whole FRGC download the paper takes v2, which leaves out the first season."""
    assert settings.pretrain
    entries = open_dataset(settings.pretrain).entries
    return [entry for entry in entries if entry.tags.get("season", "").lower() != "spring2003"] or entries


def _nearest_neighbours(
    model: Model, gallery: Store, probes: Store, views: np.ndarray, jobs: int | None
) -> np.ndarray:
    """The baseline: each person's nearest gallery scan, by the descriptors' mean cosine."""
    known = outputs(model.embed, gallery, gallery.first_views, jobs)
    seen = outputs(model.embed, probes, views, jobs)
    cosines = np.mean([seen[name] @ known[name].T for name in DESCRIPTORS], axis=0)
    return np.stack(
        [cosines[:, gallery.scan_labels == label].max(axis=1) for label in range(len(gallery.names))], axis=1
    )


def _report(
    results: Results, protocol: Protocol, probes: list[Entry], people: Sequence[str], scores: Features
) -> None:
    weights = protocol.weights or dict.fromkeys(DESCRIPTORS, 1.0)
    fusion = np.sum([weights.get(name, 0) * scores[name].astype(float) for name in DESCRIPTORS], axis=0)
    methods = {name: scores[name] for name in DESCRIPTORS} | {"fusion": fusion, "cosine": scores["cosine"]}
    curves = {
        name: cmc(places(values, probes, people), min(20, len(people))) for name, values in methods.items()
    }
    failed = int(np.isnan(fusion).all(axis=1).sum())
    for name in curves | dict.fromkeys(protocol.published):
        ours = float(curves[name][0]) if name in curves else None
        published = round(protocol.published[name] / 100, 6) if name in protocol.published else None
        results.add(
            "rank1", ours, published, protocol=protocol.name, probes=len(probes), failed=failed, method=name
        )
    results.figures[f"cmc-{protocol.name}"] = cmc_figure(curves, protocol.name)

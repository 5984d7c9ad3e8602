"""The 2019 paper's Figure 5: networks of one, two and three convolutions, trained from scratch."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from lbp3d.datasets import open_dataset
from lbp3d.datasets.protocols import load_protocol
from lbp3d.evaluation.outputs import write_json
from lbp3d.evaluation.plots import epochs_figure
from lbp3d.model.model import Model
from lbp3d.models.experiments.identification import (
    COMPACT_EPOCHS,
    PAPER_EPOCHS,
    members,
    outputs,
    places,
    training_options,
)
from lbp3d.models.experiments.results import Results
from lbp3d.models.experiments.settings import IDENTIFICATION, Settings
from lbp3d.models.experiments.workshop import Extraction, Training, Workshop, views_of
from lbp3d.recipe import RECIPES

_STREAM = "3dlbp"


class Ablation:
    """The probes are scored after every epoch for the figure alone: the result is that of the last epoch."""

    def __init__(self, settings: Settings) -> None:
        compact = settings.paper is False
        recipe = RECIPES["default" if compact else "paper"]
        epochs = settings.epochs or (COMPACT_EPOCHS if compact else PAPER_EPOCHS).from_scratch
        self.protocol = load_protocol((settings.protocols or IDENTIFICATION["ablation"])[-1])
        split = self.protocol.split(open_dataset(settings.dataset))
        self.gallery = Extraction("ablation.gallery", split.gallery, recipe, rotate=True)
        self.probes = Extraction("ablation.probes", members(self.protocol, split), recipe)
        self.trainings = [
            Training(
                name, self.gallery, replace(training_options(name, epochs, settings.seed), streams=(_STREAM,))
            )
            for name in (["compact"] if compact else ["paper-1conv", "paper-2conv", "paper"])
        ]
        self.steps: list[Extraction | Training] = [self.probes, self.gallery, *self.trainings]

    def run(self, workshop: Workshop) -> Results:
        failed = int(np.sum(views_of(workshop.extract(self.probes), self.probes.entries) < 0))
        labels: dict = {"protocol": self.protocol.name, "probes": len(self.probes.entries), "failed": failed}
        results, curves = Results(f"{_STREAM} images, trained from scratch on the gallery"), {}
        for training in self.trainings:
            curve = curves[training.name] = self._curve(training, workshop)
            results.add("rank1", curve[-1], **labels, method=training.name, epochs=len(curve))
        results.figures["ablation"] = epochs_figure(curves, self.protocol.name)
        return results

    def _curve(self, training: Training, workshop: Workshop) -> list[float]:
        probes, people = workshop.extract(self.probes), workshop.extract(self.gallery).names
        views = views_of(probes, self.probes.entries)
        # Kept beside the checkpoints, so that a resumed run has its earlier epochs.
        log = workshop.work / f"{training.name}.rank1.json"
        by_epoch = json.loads(log.read_text()) if log.exists() else {}

        def rank1(model: Model) -> float:
            scores = outputs(model.class_scores, probes, views, workshop.jobs)[_STREAM]
            return float(np.mean(places(scores, self.probes.entries, people) == 1))

        def on_epoch(stream: str, row: dict[str, Any], epochs: int, snapshot: Callable[[], Any]) -> None:
            workshop.watcher.epoch(stream, row, epochs, snapshot)
            if row["epoch"] < epochs:
                network, classifier = snapshot()
                model = Model(
                    probes.recipe, training.name, {stream: network}, classifiers={stream: classifier}
                )
                by_epoch[str(row["epoch"])] = rank1(model)
                write_json(log, by_epoch)

        model, rows = workshop.train(training, watcher=replace(workshop.watcher, epoch=on_epoch))
        by_epoch[str(len(rows[_STREAM]))] = rank1(model)
        write_json(log, by_epoch)
        return [by_epoch.get(str(row["epoch"]), np.nan) for row in rows[_STREAM]]

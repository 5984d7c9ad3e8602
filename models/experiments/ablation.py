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
from lbp3d.models.experiments import method2019 as method
from lbp3d.models.experiments.options import IDENTIFICATION, ExperimentOptions
from lbp3d.models.experiments.results import Results
from lbp3d.models.experiments.runner import Extraction, Runner, Step, Training, views_of
from lbp3d.recipe import RECIPES

_STREAM = "3dlbp"


class Ablation:
    """The probes are scored after every epoch for the figure alone: the result is that of the last epoch."""

    def __init__(self, options: ExperimentOptions) -> None:
        compact = options.paper is False
        recipe = RECIPES["default" if compact else "paper"]
        epochs = options.epochs or method.default_epochs("compact" if compact else "paper").from_scratch
        self.protocol = load_protocol((options.protocols or IDENTIFICATION["ablation"])[-1])
        split = self.protocol.split(open_dataset(options.dataset))
        self.gallery = Extraction("ablation.gallery", split.gallery, recipe, rotate=True)
        self.probes = Extraction("ablation.probes", method.closed_set_probes(self.protocol, *split), recipe)
        self.trainings = [
            Training(name, self.gallery, method.training_options(name, epochs, options.seed, (_STREAM,)))
            for name in (["compact"] if compact else ["paper-1conv", "paper-2conv", "paper"])
        ]
        self.steps: list[Step] = [self.probes, self.gallery, *self.trainings]

    def run(self, runner: Runner) -> Results:
        failed = int(np.sum(views_of(runner.extract(self.probes), self.probes.entries) < 0))
        labels: dict = {"protocol": self.protocol.name, "probes": len(self.probes.entries), "failed": failed}
        results, curves = Results(f"{_STREAM} images, trained from scratch on the gallery"), {}
        for training in self.trainings:
            curve = curves[training.name] = self._curve(training, runner)
            results.add("rank1", curve[-1], **labels, method=training.name, epochs=len(curve))
        results.figures["ablation"] = epochs_figure(curves, self.protocol.name)
        return results

    def _curve(self, training: Training, runner: Runner) -> list[float]:
        probes, people = runner.extract(self.probes), runner.extract(self.gallery).names
        views = views_of(probes, self.probes.entries)
        # Kept beside the checkpoints, so that a resumed run has its earlier epochs.
        log = runner.work / f"{training.name}.rank1.json"
        by_epoch = json.loads(log.read_text()) if log.exists() else {}

        def rank1(model: Model) -> float:
            scores = method.outputs(model.class_scores, probes, views, runner.jobs)[_STREAM]
            return float(np.mean(method.ranks_of(scores, self.probes.entries, people) == 1))

        def on_epoch(stream: str, row: dict[str, Any], epochs: int, snapshot: Callable[[], Any]) -> None:
            runner.watcher.epoch(stream, row, epochs, snapshot)
            if row["epoch"] < epochs:
                network, classifier = snapshot()
                model = Model(
                    probes.recipe, training.name, {stream: network}, classifiers={stream: classifier}
                )
                by_epoch[str(row["epoch"])] = rank1(model)
                write_json(log, by_epoch)

        model, rows = runner.train(training, watcher=replace(runner.watcher, epoch=on_epoch))
        by_epoch[str(len(rows[_STREAM]))] = rank1(model)
        write_json(log, by_epoch)
        return [by_epoch.get(str(row["epoch"]), np.nan) for row in rows[_STREAM]]

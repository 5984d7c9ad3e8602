"""The experiments of Cardia Neto et al. 2019: pre-train, fine-tune on a gallery, and classify its probes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lbp3d.datasets import Entry, open_dataset
from lbp3d.datasets.protocols import Protocol, load_protocol
from lbp3d.errors import InputError
from lbp3d.evaluation.metrics import cmc
from lbp3d.evaluation.plots import cmc_figure
from lbp3d.model.model import Model
from lbp3d.models.experiments import method2019 as method
from lbp3d.models.experiments.method2019 import DESCRIPTORS
from lbp3d.models.experiments.options import IDENTIFICATION, ExperimentOptions
from lbp3d.models.experiments.results import Results
from lbp3d.models.experiments.runner import Extraction, Runner, Step, Training, views_of
from lbp3d.recipe import RECIPES
from lbp3d.scoring.features import Features


class Identification:
    """Protocols with the same gallery share one fine-tuned model."""

    def __init__(self, options: ExperimentOptions) -> None:
        self.options = options
        self.base = _starting_model(options)
        architecture = self.base.architecture if self.base else "paper" if options.paper else "compact"
        recipe = self.base.recipe if self.base else RECIPES["paper" if options.paper else "default"]
        epochs = method.default_epochs(architecture)
        usual = epochs.finetuning if self.base or options.pretrain else epochs.from_scratch
        chosen = method.training_options(architecture, options.epochs or usual, options.seed)

        dataset = open_dataset(options.dataset)
        self.runs: list[tuple[Protocol, Training, list[Entry]]] = []
        galleries: dict[tuple[Entry, ...], Training] = {}
        for protocol in map(load_protocol, options.protocols or IDENTIFICATION[options.experiment]):
            split = protocol.split(dataset)
            gallery = Extraction(
                f"{protocol.name}.gallery", split.gallery, recipe, True, options.experiment == "bosphorus"
            )
            training = galleries.setdefault(tuple(split.gallery), Training(protocol.name, gallery, chosen))
            self.runs.append((protocol, training, method.closed_set_probes(protocol, *split)))
        self.probes = Extraction(
            "probes", list(dict.fromkeys(e for *_, probes in self.runs for e in probes)), recipe
        )
        self.pretraining = None
        if options.pretrain:
            scans = method.pretraining_scans(options.pretrain, recipe, self.probes.entries)
            self.pretraining = method.pretraining(scans, architecture, options)
        trainings = [*filter(None, [self.pretraining]), *galleries.values()]
        self.steps: list[Step] = [self.probes, *(t.on for t in trainings), *trainings]

    def run(self, runner: Runner) -> Results:
        for step in self.steps:  # Every file is read before the long training starts.
            if isinstance(step, Extraction):
                runner.extract(step)
        base, origin = self.base, f"from {self.options.start or 'the bundled model'}"
        if self.pretraining:
            base, curves = runner.train(self.pretraining)
            origin = f"pre-trained on {self.options.pretrain} for {len(curves[DESCRIPTORS[0]])} epochs"
        results, store = Results(""), runner.extract(self.probes)
        for training in {training.name: training for _, training, _ in self.runs}.values():
            model, curves = runner.train(training, base)
            results.setup = (
                f"{model.architecture} network, {origin if base else 'with no pre-training'}, "
                f"{len(curves[DESCRIPTORS[0]])} epochs on the gallery"
            )
            gallery, views = runner.extract(training.on), views_of(store, self.probes.entries)
            scores = method.outputs(model.class_scores, store, views, runner.jobs)
            scores["cosine"] = method.cosine_scores(base or model, gallery, store, views, runner.jobs)
            row_of = {entry: row for row, entry in enumerate(self.probes.entries)}
            for protocol, _, probes in (run for run in self.runs if run[1] is training):
                rows = [row_of[probe] for probe in probes]
                _report(
                    results, protocol, probes, gallery.names, {name: scores[name][rows] for name in scores}
                )
        return results


def _starting_model(options: ExperimentOptions) -> Model | None:
    if not options.start and (options.pretrain or options.scratch or options.paper):
        return None
    model = Model.load(options.start)
    if not set(DESCRIPTORS) <= set(model.networks):
        raise InputError(f"{options.start}: lacks a 3dlbp or a sigmoid network; start from a model with both")
    if options.paper is not None and options.paper == (model.architecture == "compact"):
        raise InputError(f"{options.start}: has the {model.architecture} network; leave out --arch")
    return replace(model, networks={name: model.networks[name] for name in DESCRIPTORS})


def _report(
    results: Results, protocol: Protocol, probes: list[Entry], people: Sequence[str], scores: Features
) -> None:
    fusion = method.fused(scores, protocol.weights or dict.fromkeys(DESCRIPTORS, 1.0))
    methods = {name: scores[name] for name in DESCRIPTORS} | {"fusion": fusion, "cosine": scores["cosine"]}
    curves = {
        name: cmc(method.ranks_of(values, probes, people), min(20, len(people)))
        for name, values in methods.items()
    }
    failed = int(np.isnan(fusion).all(axis=1).sum())
    for name in curves | dict.fromkeys(protocol.published):
        ours = float(curves[name][0]) if name in curves else None
        published = round(protocol.published[name] / 100, 6) if name in protocol.published else None
        results.add(
            "rank1", ours, published, protocol=protocol.name, probes=len(probes), failed=failed, method=name
        )
    results.figures[f"cmc-{protocol.name}"] = cmc_figure(curves, protocol.name)

"""The 2019 method from end to end on any gallery and probes, and a test of each of the paper's claims."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from lbp3d.datasets import open_dataset
from lbp3d.datasets.protocols import load_protocol
from lbp3d.errors import InputError
from lbp3d.evaluation.bootstrap import Bootstrap
from lbp3d.evaluation.metrics import cmc
from lbp3d.evaluation.plots import cmc_figure
from lbp3d.model.model import Model
from lbp3d.models.experiments import method2019 as method
from lbp3d.models.experiments.options import FRGC_PEOPLE, IDENTIFICATION, ExperimentOptions
from lbp3d.models.experiments.results import Results
from lbp3d.models.experiments.runner import Extraction, Runner, SimulatedScans, Step, Training, views_of
from lbp3d.recipe import RECIPES
from lbp3d.scoring.features import Features
from lbp3d.synthetic import FaceModel

# The paper's weights for Kinect scans, unless the protocol has its own.
_WEIGHTS = {"3dlbp": 0.6, "sigmoid": 0.4}
_THREE, _TWO, _ONE = (
    f"3dlbp from scratch, {n}" for n in ("3 convolutions", "2 convolutions", "1 convolution")
)
# For each network, its ablations and their rows. The paper's own network has three convolutions.
_ABLATIONS = {
    "paper": {"paper-2conv": _TWO, "paper-1conv": _ONE},
    "compact": {"compact-3conv": _THREE, "compact-2conv": _TWO, "compact-1conv": _ONE},
}
# For each claim, the method that should win, and those that it should beat.
CLAIMS = {
    "fusion beats each descriptor": ("fusion", method.DESCRIPTORS),
    "pre-training beats none": ("fusion", ("fusion from scratch",)),
    "softmax beats cosine": ("fusion", ("cosine",)),
    "three convolutions beat fewer": (_THREE, (_TWO, _ONE)),
}


class Claims:
    def __init__(self, options: ExperimentOptions) -> None:
        architecture = "compact" if options.paper is False else "paper"
        recipe = RECIPES["paper" if architecture == "paper" else "default"]
        self.protocol = load_protocol((options.protocols or IDENTIFICATION["claims"])[-1])
        gallery, probes = self.protocol.split(open_dataset(options.dataset))
        self.gallery = Extraction("gallery", gallery, recipe, rotate=True)
        self.probes = Extraction("probes", method.closed_set_probes(self.protocol, gallery, probes), recipe)

        scans: Extraction | SimulatedScans
        if options.pretrain:
            scans = method.pretraining_scans(options.pretrain, recipe, self.probes.entries)
            self.origin = str(options.pretrain)
        elif options.face_model:
            FaceModel.load(options.face_model)  # A wrong file is refused before any work.
            people = options.people or FRGC_PEOPLE
            scans = SimulatedScans("pretraining", options.face_model, people, recipe, options.seed)
            self.origin = f"simulated laser scans of {people:,} people"
        else:
            raise InputError("there is nothing to pre-train on; give --face-model, or --pretrain")

        def on_gallery(name: str, network: str, epochs: int, streams: tuple[str, ...]) -> Training:
            chosen = method.training_options(network, options.epochs or epochs, options.seed, streams)
            return Training(name, self.gallery, chosen)

        epochs = method.default_epochs(architecture)
        self.pretraining = method.pretraining(scans, architecture, options)
        self.finetuning = on_gallery("finetuned", architecture, epochs.finetuning, method.DESCRIPTORS)
        self.scratch = on_gallery("scratch", architecture, epochs.from_scratch, method.DESCRIPTORS)
        self.ablations = {
            row: on_gallery(name, name, epochs.from_scratch, ("3dlbp",))
            for name, row in _ABLATIONS[architecture].items()
        }
        trainings = [self.pretraining, self.finetuning, self.scratch, *self.ablations.values()]
        self.steps: list[Step] = [self.probes, self.gallery, scans, *trainings]

    def run(self, runner: Runner) -> Results:
        probes, people = self.probes.entries, runner.extract(self.gallery).names
        failed = int(np.sum(views_of(runner.extract(self.probes), probes) < 0))
        ranks = {
            name: method.ranks_of(scores, probes, people) for name, scores in self._scores(runner).items()
        }
        curves = {name: cmc(places, min(20, len(people))) for name, places in ranks.items()}
        before, after = self.pretraining.options, self.finetuning.options
        results = Results(
            f"{after.architecture} network, pre-trained on {self.origin} for {before.epochs} epochs, "
            f"fine-tuned for {after.epochs}"
        )
        for name, curve in curves.items():
            labels: dict = {"protocol": self.protocol.name, "probes": len(probes), "failed": failed}
            results.add("rank1", float(curve[0]), **labels, method=name)
        results.figures["cmc"] = cmc_figure(curves, self.protocol.name)
        hits = {name: places == 1 for name, places in ranks.items()}
        results.claims = list(judge(hits, [probe.person for probe in probes]))
        return results

    def _scores(self, runner: Runner) -> Features:
        """Each method's scores, (probes, people)."""
        store, gallery = runner.extract(self.probes), runner.extract(self.gallery)
        views, weights = views_of(store, self.probes.entries), self.protocol.weights or _WEIGHTS

        def softmax(training: Training, base: Model | None = None) -> Features:
            return method.outputs(runner.train(training, base).model.class_scores, store, views, runner.jobs)

        pretrained = runner.train(self.pretraining).model
        finetuned, scratch = softmax(self.finetuning, pretrained), softmax(self.scratch)
        return {
            **finetuned,
            "fusion": method.fused(finetuned, weights),
            "cosine": method.cosine_scores(pretrained, gallery, store, views, runner.jobs),
            **{f"{name} from scratch": scores for name, scores in scratch.items()},
            "fusion from scratch": method.fused(scratch, weights),
            _THREE: scratch["3dlbp"],  # Unless an ablation has that row.
            **{row: softmax(training)["3dlbp"] for row, training in self.ablations.items()},
        }


def judge(hits: Mapping[str, np.ndarray], persons: Sequence[str]) -> Iterator[dict[str, Any]]:
    """A verdict on each claim, from which probes each method got right, by a paired bootstrap over people.

    A claim holds if the 95% interval of the gain over every rival lies above 0, and fails if one lies below.
    """
    bootstrap, everyone = Bootstrap(np.array(persons)), np.ones(len(persons), bool)
    draws = {name: bootstrap.rates(right, everyone) for name, right in hits.items()}
    for claim, (winner, rivals) in CLAIMS.items():
        gains = {
            rival: {
                "gain": float(hits[winner].mean() - hits[rival].mean()),
                "interval": np.percentile(draws[winner] - draws[rival], [2.5, 97.5]).tolist(),
            }
            for rival in rivals
        }
        intervals = [gain["interval"] for gain in gains.values()]
        if all(low > 0 for low, _ in intervals):
            verdict = "holds"
        else:
            verdict = "fails" if any(high < 0 for _, high in intervals) else "undecided"
        yield {"claim": claim, "verdict": verdict, "method": winner, "against": gains}

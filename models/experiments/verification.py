"""The experiments of Lee et al. 2016 on LFW: ten-fold verification, and the study of image defects."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lbp3d._support.parallel import ordered_map
from lbp3d.color import OnnxEmbedder, describe_picture, recipe_for
from lbp3d.datasets import Dataset, Entry, open_dataset
from lbp3d.datasets.pairs import read_pairs
from lbp3d.errors import InputError
from lbp3d.evaluation.metrics import error_curve, fold_accuracies
from lbp3d.evaluation.plots import det_figure
from lbp3d.model.features import describe
from lbp3d.model.model import Model
from lbp3d.models.experiments import defects
from lbp3d.models.experiments.options import ExperimentOptions
from lbp3d.models.experiments.results import Results
from lbp3d.models.experiments.runner import Extraction, Runner, Step, Training, check_apart, views_of
from lbp3d.models.options import TrainingOptions
from lbp3d.recipe import RECIPES
from lbp3d.scoring.features import COLOR
from lbp3d.scoring.joint_bayesian import JointBayesian

_EPOCHS = 40
# Joint Bayesian is fitted on this much of the training set: ample for its 320 × 320 covariances.
_FITTED_PEOPLE, _FITTED_PHOTOS_EACH = 2000, 15
_PAIRS_AT_ONCE = 256

Embed = Callable[[Any], np.ndarray]  # From the FaceImage of a photograph.


class Verification:
    """Nothing but each fold's threshold is fitted to LFW, and that on the other folds."""

    def __init__(self, options: ExperimentOptions) -> None:
        self.options = options
        dataset = _photographs(options.dataset)
        self.pairs = read_pairs(options.pairs or _pairs_file(options.dataset), dataset)
        self.same = np.array([pair.same for pair in self.pairs])
        self.folds = np.array([pair.fold for pair in self.pairs])
        if self.same.all() or not self.same.any() or (options.experiment == "lfw" and not self.folds.any()):
            raise InputError(
                f"{options.pairs or dataset.path}: too few folds or kinds of pair; use pairs.txt"
            )
        self.model = Model.load(options.start) if options.start else None
        if self.model and COLOR not in self.model.networks:
            raise InputError(f"{options.start}: has no colour network; leave out --from, or give --pretrain")
        self.embedder = OnnxEmbedder(options.color_model) if options.color_model else None
        given = self.model or self.embedder
        trains = options.pretrain and not given
        recipe = self.model.recipe if self.model else RECIPES["deep"] if trains else recipe_for(self.embedder)

        photos = list(dict.fromkeys(entry for pair in self.pairs for entry in pair[:2]))
        self.photos = Extraction("lfw", photos, recipe)
        self.steps: list[Step] = [self.photos]
        self.known = self.training = None
        if options.pretrain:
            entries = _photographs(options.pretrain).entries
            check_apart(options.pretrain, entries, photos)
            self.known = Extraction("pretraining", _sample(entries) if given else entries, recipe)
            self.steps.append(self.known)
            if trains:
                epochs = options.pretrain_epochs or _EPOCHS
                chosen = TrainingOptions(
                    "deep", (COLOR,), epochs, embedding_only=True, seed=options.seed, paper_solver=True
                )
                self.training = Training("pretrained", self.known, chosen)
                self.steps.append(self.training)

    def run(self, runner: Runner) -> Results:
        runner.extract(self.photos)
        model = runner.train(self.training).model if self.training else self.model
        embed, features = self._embedding(model)
        matchers: dict[str, Callable] = {"cosine": lambda first, second: first @ second.T}
        if self.known:
            sample = self.known._replace(entries=_sample(self.known.entries))
            rows = _features(embed, sample, runner)
            usable = ~np.isnan(rows[:, 0])
            people = np.array([entry.person for entry in sample.entries])
            matchers["Joint Bayesian"] = JointBayesian.fit(rows[usable], people[usable]).scores
        elif model and (joint := model.scoring.stream(COLOR).joint):
            matchers["Joint Bayesian"] = joint.scores

        row_of = {entry: row for row, entry in enumerate(self.photos.entries)}
        first, second = np.array([[row_of[pair.first], row_of[pair.second]] for pair in self.pairs]).T
        clean, results = _features(embed, self.photos, runner), Results(features)
        if self.options.experiment == "lfw":
            scores = {name: _paired(match, clean[first], clean[second]) for name, match in matchers.items()}
            self._report_folds(results, scores)
            return results
        spoilt = _features(embed, self.photos, runner, self.options.seed)
        name, match = matchers.popitem()
        results.setup += f", {name} scores"
        for setting, (one, other) in zip(
            defects.PUBLISHED, [(clean, clean), (clean, spoilt), (spoilt, spoilt)], strict=True
        ):
            defects.report(results, setting, _paired(match, one[first], other[second]), self.same)
        return results

    def _embedding(self, model: Model | None) -> tuple[Embed, str]:
        if model:
            color = replace(model, networks={COLOR: model.networks[COLOR]})
            origin = f"from {self.options.start}" if self.model else f"trained on {self.options.pretrain}"
            return lambda image: describe(color, [image])[COLOR][0], f"{model.architecture} network {origin}"
        name = self.options.color_model or "built-in colour features"
        return lambda image: describe_picture(image.color, self.embedder), name

    def _report_folds(self, results: Results, matchers: dict[str, np.ndarray]) -> None:
        curves = {}
        for name, scores in matchers.items():
            accuracies = fold_accuracies(scores, self.same, self.folds)
            curves[name] = error_curve(scores[self.same], scores[~self.same])
            labels: dict = {"matcher": name, "pairs": len(scores), "failed": int(np.isnan(scores).sum())}
            results.add("accuracy", accuracies.mean(), **labels)
            results.add("standard_error", accuracies.std(ddof=1) / len(accuracies) ** 0.5, **labels)
            results.add(
                "accuracy_at_eer", 1 - curves[name].eer, defects.PUBLISHED["original"].accuracy, **labels
            )
        results.figures["det"] = det_figure(curves)


def _photographs(path: Path) -> Dataset:
    dataset = open_dataset(path)
    if not dataset.photos:
        raise InputError(
            f"{path}: is not a set of photographs; give LFW, CASIA-WebFace or a manifest of JPEGs"
        )
    return dataset


def _pairs_file(root: Path) -> Path:
    for path in (root / "pairs.txt", root.resolve().parent / "pairs.txt", *sorted(root.glob("*/pairs.txt"))):
        if path.is_file():
            return path
    raise InputError(f"{root}: has no pairs.txt in or beside it; give its path with --pairs")


def _sample(entries: Sequence[Entry]) -> list[Entry]:
    photos = defaultdict(list)
    for entry in entries:
        photos[entry.person].append(entry)
    richest = sorted(photos.values(), key=len, reverse=True)[:_FITTED_PEOPLE]
    return [entry for own in richest for entry in own[:_FITTED_PHOTOS_EACH]]


def _features(embed: Embed, step: Extraction, runner: Runner, defect_seed: int | None = None) -> np.ndarray:
    """A row for each photograph, with the defect if there is a seed for it; NaN for those that failed."""
    store = runner.extract(step)
    views = views_of(store, step.entries)

    def of_view(view: int) -> np.ndarray:
        image = store.images([view]).take(0)
        if defect_seed is not None and image.color is not None:
            image = image._replace(
                color=defects.spoil(image.color, np.random.default_rng([defect_seed, view]))
            )
        return embed(image)

    rows = []
    with runner.progress(len(views), f"Embedding {step.name}") as on_scan:
        for row in ordered_map(of_view, np.maximum(views, 0).tolist(), jobs=runner.jobs):
            rows.append(row)
            on_scan(None)
    return np.where(views[:, None] >= 0, rows, np.nan)


def _paired(match: Callable, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Row i against row i, from a matcher that compares all with all."""
    blocks = (slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(first), _PAIRS_AT_ONCE))
    return np.concatenate([np.diagonal(match(first[block], second[block])) for block in blocks]).astype(float)

"""The bundled model's accuracy, stream by stream, with colour, and with strangers.

python benchmarks/accuracy.py FOLDER ...    # each holds gallery/ with one scan a person, and probes/
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from faces import read_trial
from timing import print_table

import lbp3d
from lbp3d.evaluation.summary import rates
from lbp3d.face.surface import stack_images
from lbp3d.geometry.vectors import unit
from lbp3d.model.features import describe, describe_color
from lbp3d.scoring.features import Enrolled, take
from lbp3d.scoring.matcher import Matcher

NETWORKS = ("3dlbp", "sigmoid", "depth")
DEPTH = (*NETWORKS, "geometry")
SUBSETS = {
    **{name: (name,) for name in DEPTH},
    "3dlbp + sigmoid": NETWORKS[:2],
    "the three networks": NETWORKS,
    "depth + geometry": DEPTH[2:],
    "**all four (the default)**": DEPTH,
    "color": ("color",),
    "**all four + color**": (*DEPTH, "color"),
}


def only(features, streams):
    return {name: rows for name, rows in features.items() if name.split(".")[0] in streams}


def matcher(model, features, labels=None):
    labels = np.arange(len(next(iter(features.values())))) if labels is None else labels
    return Matcher(model.scoring, Enrolled([str(label) for label in np.unique(labels)], labels, features))


def summary(trial, scores):
    """A probe with no face is a miss."""
    scores = np.vstack([scores, np.full((trial.failed, scores.shape[1]), np.nan)])
    result = rates(scores, np.append(trial.truth, np.zeros(trial.failed, int)))
    return f"{100 * result['rank1']:.1f} / {100 * result['eer']:.1f}"


def closed_set(model, trial, gallery, probes):
    def fused(enrolled, asked, labels=None):
        return summary(trial, matcher(model, enrolled, labels).scores(asked).fused)

    column = {name: fused(only(gallery, streams), only(probes, streams)) for name, streams in SUBSETS.items()}
    rng = np.random.default_rng(0)
    for name, spoil in {
        "the same, probes' colour darkened to 3%": lambda color: color // 32,
        "the same, probes' colour replaced by noise": lambda color: rng.integers(
            1, 256, color.shape, np.uint8
        ),
    }.items():
        spoilt = [replace(face, color=spoil(face.color)) for face in trial.probes]
        column[name] = fused(gallery, probes | describe_color(model, spoilt))

    def embedded(faces, rotation=(0, 0, 0)):
        return model.embed(
            stack_images([replace(f, color=None).render(model.recipe, rotation) for f in faces])
        )

    gallery, probes = only(gallery, DEPTH), only(probes, DEPTH)
    column["all four, no mirrored views"] = fused(
        gallery | embedded(trial.gallery), probes | embedded(trial.probes)
    )
    turned = [embedded(trial.gallery, turn) for turn in ((5, 0, 0), (-5, 0, 0), (0, 5, 0), (0, -5, 0))]
    averaged = {name: unit(gallery[name] + sum(view[name] for view in turned)) for name in NETWORKS}
    column["all four, views turned by 5° at enrolment"] = fused(gallery | averaged, probes)
    weights = {name: model.scoring.stream(name).weight for name in DEPTH}
    plain = sum(
        w * model.scoring.similarity(name, probes[name], gallery[name]) for name, w in weights.items()
    )
    column["all four, scores not normalised by the gallery"] = summary(trial, plain)
    return column


def open_set(model, trial, gallery, probes):
    """Random galleries, for which everyone else is a stranger, at the default false-match rate."""
    rng, column, everyone = np.random.default_rng(0), {}, len(trial.gallery)
    gallery, probes = only(gallery, DEPTH), only(probes, DEPTH)
    for name, size in {
        "1 (verify)": 1,
        "3": 3,
        "10": 10,
        "half": everyone // 2,
        "all but 3": everyone - 3,
    }.items():
        members, strangers = [], []
        for _ in range(60):
            people = rng.choice(everyone, size, replace=False)
            match = matcher(model, take(gallery, people))
            named, known = match.decide(match.scores(probes)), np.isin(trial.truth, people)
            members += list((named >= 0)[known] & (people[named] == trial.truth)[known])
            strangers += list(named[~known] >= 0)
        found = trial.share(np.ones(len(trial.truth)))
        column[name] = f"{100 * found * np.mean(members):.1f} / {100 * np.mean(strangers):.1f}"
    return column


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("-m", "--model")
    arguments = parser.parse_args()
    model = lbp3d.Model.load(arguments.model)
    described = [
        (trial, describe(model, trial.gallery, color=True), describe(model, trial.probes, color=True))
        for trial in map(read_trial, arguments.folders)
    ]
    for title, measure in {
        "Rank-1 / EER, %": closed_set,
        "People enrolled: members / strangers named, %": open_set,
    }.items():
        columns = [measure(model, *parts) for parts in described]
        rows = ([name, *(column[name] for column in columns)] for name in columns[0])
        print_table([title, *(folder.name for folder in arguments.folders)], rows)

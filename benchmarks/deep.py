"""Rank-1 of depth networks alone, by cosine and by Joint Bayesian, as the 2016 paper matches.

python benchmarks/deep.py depth.h5 -m MODEL [-m MODEL ...] FOLDER ...

Joint Bayesian is fitted on the first scans of the store that the networks learnt from. Each FOLDER holds
gallery/ with one scan a person, and probes/. docs/accuracy.md has the commands that train the models.
"""

import argparse
from pathlib import Path

from faces import read_trial
from timing import print_table

import lbp3d
from lbp3d.model.features import describe
from lbp3d.scoring.joint_bayesian import JointBayesian

FITTED_SCANS = 2400


def cells(model, store, trials):
    views = store.first_views[:FITTED_SCANS]
    stacks = store.images(views, color=False)
    known = describe(model, [stacks.take(row) for row in range(len(views))])["depth"]
    joint_bayesian = JointBayesian.fit(known, store.labels[views])
    for trial in trials:
        gallery, probes = (describe(model, faces)["depth"] for faces in (trial.gallery, trial.probes))
        for scores in (probes @ gallery.T, joint_bayesian.scores(probes, gallery)):
            yield f"{100 * trial.rank1(scores):.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=lbp3d.Store)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("-m", "--model", action="append", required=True, type=Path)
    arguments = parser.parse_args()
    trials = [read_trial(folder) for folder in arguments.folders]
    columns = [f"{folder.name}, {matcher}" for folder in arguments.folders for matcher in ("cosine", "JB")]
    rows = ([path.stem, *cells(lbp3d.Model.load(path), arguments.store, trials)] for path in arguments.model)
    print_table(["Rank-1, %", *columns], rows)

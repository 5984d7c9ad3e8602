"""How well the bundled model ranks, stream by stream and with colour.

python benchmarks/accuracy.py FOLDER ...    # each holds gallery/ with one scan a person, and probes/
"""

import argparse
from pathlib import Path

import numpy as np
from faces import matcher, only, read_trial
from timing import print_table

import lbp3d
from lbp3d.evaluation.summary import rates
from lbp3d.model.features import describe

NETWORKS = ("3dlbp", "sigmoid", "depth")
DEPTH = (*NETWORKS, "geometry")
SUBSETS = {
    **{name: (name,) for name in DEPTH},
    "3dlbp + sigmoid": NETWORKS[:2],
    "the three networks": NETWORKS,
    "**networks and geometry (the default)**": DEPTH,
    "color": ("color",),
    "**networks, geometry and color**": (*DEPTH, "color"),
}


def column(model, trial):
    """A probe with no face is a miss."""
    gallery, probes = (describe(model, faces, color=True) for faces in (trial.gallery, trial.probes))
    for streams in SUBSETS.values():
        scores = matcher(model, only(gallery, streams)).scores(only(probes, streams)).fused
        scores = np.vstack([scores, np.full((trial.failed, scores.shape[1]), np.nan)])
        result = rates(scores, np.append(trial.truth, np.zeros(trial.failed, int)))
        yield f"{100 * result['rank1']:.1f} / {100 * result['eer']:.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("-m", "--model")
    arguments = parser.parse_args()
    model = lbp3d.Model.load(arguments.model)
    columns = [column(model, read_trial(folder)) for folder in arguments.folders]
    header = ["Rank-1 / EER, %", *(folder.name for folder in arguments.folders)]
    print_table(header, zip(SUBSETS, *columns, strict=True))

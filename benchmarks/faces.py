"""What the accuracy scripts share: the normalised faces of a folder with gallery/ and probes/."""

from typing import NamedTuple

import numpy as np

from lbp3d import Face
from lbp3d.face.loading import load_faces
from lbp3d.readers import scan_files
from lbp3d.readers.options import Reading
from lbp3d.scoring.features import Enrolled
from lbp3d.scoring.matcher import Matcher


class Trial(NamedTuple):
    """One gallery face a person. `truth` is each probe's place in it; `failed` probes showed no face."""

    gallery: list[Face]
    probes: list[Face]
    truth: np.ndarray
    failed: int

    def share(self, hits):
        return np.sum(hits) / (len(self.truth) + self.failed)

    def rank1(self, scores):
        return self.share(scores.argmax(axis=1) == self.truth)


def only(features, streams):
    return {name: rows for name, rows in features.items() if name.split(".")[0] in streams}


def matcher(model, features, labels=None):
    """Each person is named by their number. By default each row is a person."""
    labels = np.arange(len(next(iter(features.values())))) if labels is None else labels
    return Matcher(model.scoring, Enrolled([str(label) for label in np.unique(labels)], labels, features))


def read_trial(folder, change=lambda scan: scan):
    """`change` alters each scan before its face is found. Probes fail if their gallery scan does."""

    def read(part):
        paths = scan_files([folder / part])
        faces = load_faces(change(Reading(color=True).read(path)) for path in paths)
        found = [
            (path.parent.name, face)
            for path, face in zip(paths, faces, strict=True)
            if isinstance(face, Face)
        ]
        return *map(list, zip(*found, strict=True)), len(paths) - len(found)

    (names, gallery, _), (people, probes, failed) = read("gallery"), read("probes")
    kept = [place for place, person in enumerate(people) if person in names]
    truth = np.array([names.index(people[place]) for place in kept])
    return Trial(gallery, [probes[place] for place in kept], truth, failed + len(people) - len(kept))

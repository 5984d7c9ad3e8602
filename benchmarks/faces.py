"""What the accuracy scripts share: the normalised faces of a folder with gallery/ and probes/."""

from typing import NamedTuple

import numpy as np

from lbp3d import Face
from lbp3d.face.loading import load_faces
from lbp3d.readers import scan_files
from lbp3d.readers.options import Reading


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


def read_trial(folder):
    def read(part):
        paths = scan_files([folder / part])
        faces = load_faces(paths, Reading(color=True))
        found = [
            (path.parent.name, face)
            for path, face in zip(paths, faces, strict=True)
            if isinstance(face, Face)
        ]
        return *map(list, zip(*found, strict=True)), len(paths) - len(found)

    (names, gallery, _), (people, probes, failed) = read("gallery"), read("probes")
    return Trial(gallery, probes, np.array([names.index(person) for person in people]), failed)

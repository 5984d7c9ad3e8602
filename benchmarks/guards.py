"""How often enrolment refuses wrong scans, and honest ones, on sets of gallery/ and probes/.

python benchmarks/guards.py FOLDER...
"""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from timing import print_table

import lbp3d
from lbp3d._support.failures import attempt
from lbp3d.matching.describer import Describer
from lbp3d.readers import scan_files

NEAR_FRONTAL, FURTHER = 20, 30  # In degrees from facing the camera.


def faces_in(folder: Path) -> list[tuple[str, lbp3d.Face]]:
    found = ((scan.parent.name, attempt(lbp3d.normalize, scan)) for scan in scan_files(folder))
    return [(name, face) for name, face in found if isinstance(face, lbp3d.Face)]


def angle(face: lbp3d.Face) -> float:
    return float(np.degrees(np.arccos(face.viewpoint[2])))


def is_refused(gallery: lbp3d.Gallery, name: str, face: lbp3d.Face) -> bool:
    """The gallery is left as it was."""
    (outcome,) = gallery.enroll_many([(name, face)], jobs=1)
    if not isinstance(outcome, lbp3d.InputError):
        gallery.remove(scans=[outcome.scan_id])
    return isinstance(outcome, lbp3d.InputError)


def trials(folder: Path, scratch: Path) -> Iterator[tuple[str, list[bool]]]:
    """Each kind of trial, and whether each try was refused."""
    rng, describer = np.random.default_rng(0), Describer()
    fronts, probes = dict(faces_in(folder / "gallery")), faces_in(folder / "probes")
    frontal = [(name, face) for name, face in probes if angle(face) <= NEAR_FRONTAL]
    further = [(name, face) for name, face in probes if angle(face) <= FURTHER]

    def another(name: str) -> str:
        return str(rng.choice(sorted(fronts.keys() - {name})))

    def is_clip_refused(*frames: lbp3d.Face) -> bool:
        return isinstance(attempt(describer.fuse, frames), lbp3d.InputError)

    gallery = lbp3d.Gallery(scratch / f"{folder.name}.db")
    pairs = [(scan.parent.name, scan) for scan in scan_files(folder / "gallery")]
    yield "Honest first scans", [isinstance(one, lbp3d.InputError) for one in gallery.enroll_many(pairs)]
    gallery.enroll_many(pairs, force=True)
    yield "Honest further scans, to 30°", [is_refused(gallery, *probe) for probe in further]
    yield "Honest further scans, at any angle", [is_refused(gallery, *probe) for probe in probes]
    yield "A member's scan under a new name", [is_refused(gallery, "new", face) for _, face in frontal]
    yield "A member's scan as another's", [is_refused(gallery, another(name), face) for name, face in frontal]

    def is_refused_as_a_stranger(name: str, face: lbp3d.Face) -> bool:
        without = lbp3d.Gallery(shutil.copy(gallery.path, scratch / "without.db"))
        without.remove(name)
        return is_refused(without, another(name), face)

    yield "A stranger's scan as a member's", [is_refused_as_a_stranger(*probe) for probe in frontal]
    yield "Two people, a frame each", [is_clip_refused(fronts[another(name)], face) for name, face in frontal]
    clips = {
        name: [front, *(face for owner, face in probes if owner == name)] for name, front in fronts.items()
    }
    yield (
        "Two people, all their frames",
        [is_clip_refused(*clips[name], *clips[another(name)]) for name in clips],
    )
    yield "One person, two frames to 30°", [is_clip_refused(fronts[name], face) for name, face in further]
    yield "One person, all their frames", [is_clip_refused(*clip) for clip in clips.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    folders = parser.parse_args().folders
    with tempfile.TemporaryDirectory() as scratch:
        results = [dict(trials(folder, Path(scratch))) for folder in folders]
    rows = (
        (kind, *(f"{np.mean(one[kind]):.1%} ({sum(one[kind])} of {len(one[kind])})" for one in results))
        for kind in results[0]
    )
    print_table(("Refused", *(folder.name for folder in folders)), rows)


if __name__ == "__main__":
    main()

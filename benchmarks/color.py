"""How recognition fares when colour is zoomed, shifted or BGR, beside depth alone and good colour.

Each cell is rank-1 / members named / strangers named, in percent. A scan with no face counts as a miss.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from timing import best_time, print_table

import lbp3d
from lbp3d.color import describe, quality
from lbp3d.datasets import open_dataset
from lbp3d.evaluation.described import Scans
from lbp3d.evaluation.metrics import ranks
from lbp3d.evaluation.trial import FUSED, run_trial
from lbp3d.face.registration import color_on_face
from lbp3d.matching.describer import Describer


def zoomed(color: np.ndarray, factor: float = 1.45) -> np.ndarray:
    picture = Image.fromarray(color)
    margins = np.array(picture.size) * (1 - 1 / factor) / 2
    box = (*margins, *(picture.size - margins))
    return np.asarray(picture.resize(picture.size, Image.Resampling.BILINEAR, box))


FAULTS = {
    "zoomed 1.45x": zoomed,
    "shifted 7 pixels across": lambda color: np.roll(color, 7, axis=1),
    "shifted 7 pixels down": lambda color: np.roll(color, 7, axis=0),
    "BGR": lambda color: color[..., ::-1],
    "upside down": lambda color: color[::-1],
}


class Spoiled(Scans):
    """Scans whose colour has the fault that their "fault" tag names. Each is described only once."""

    faces: dict = {}  # noqa: RUF012
    described: dict = {}  # noqa: RUF012

    def face(self, entry):
        if entry.path not in self.faces:
            self.faces[entry.path] = super().face(entry)
        face = self.faces[entry.path]
        if "fault" not in entry.tags:
            return face
        scan = lbp3d.read_scan(entry.path, color=True)
        picture = FAULTS[entry.tags["fault"]](scan.color)
        return replace(
            face, color=color_on_face(picture, scan.camera, face.pose, face.radius, face.viewpoint)
        )

    def features(self, entry):
        key = entry.path, entry.label("fault"), self.describer.color
        if key not in self.described:
            if "fault" in entry.tags:
                clean = self.features(replace(entry, tags={}))
                self.described[key] = clean | self.describer.describe_color([self.face(entry)])
            else:
                self.described[key] = super().features(entry)
        return self.described[key]


def cell(gallery: list, probes: list, color: bool = True) -> str:
    scans = Spoiled(Describer(color=color), jobs=1)
    trial = run_trial(gallery, probes, scans)
    members = trial.truth >= 0
    first, named = ranks(trial.scores[FUSED], trial.truth) == 1, trial.named == trial.truth
    rates = first[members].mean(), named[members].mean(), np.nanmean(trial.decisions.as_stranger)
    return " / ".join(f"{100 * rate:.1f}" for rate in rates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, nargs="*", help="folders of depth frames, with gallery/ and probes/"
    )
    for folder in parser.parse_args().data or [Path(lbp3d.__file__).parent / "data" / "samples"]:
        gallery, probes = (open_dataset(folder / part).entries for part in ("gallery", "probes"))
        with_color = cell(gallery, probes)
        print(f"{folder.name}: depth alone {cell(gallery, probes, color=False)}; good colour {with_color}")
        rows = []
        for fault in FAULTS:
            bad_gallery, bad_probes = (
                [replace(entry, tags={"fault": fault}) for entry in side] for side in (gallery, probes)
            )
            pairs = (gallery, bad_probes), (bad_gallery, probes), (bad_gallery, bad_probes)
            rows.append([fault, *(cell(*pair) for pair in pairs)])
        print_table(["Colour", "In the probes", "In the gallery", "In both"], rows)

    scan = lbp3d.read_scan(gallery[0].path, color=True)
    face = lbp3d.normalize(scan)
    placing = scan.camera, face.pose, face.radius, face.viewpoint
    picture = zoomed(scan.color)
    steps = {
        "Check good colour": lambda: color_on_face(scan.color, *placing),
        "Mend zoomed colour": lambda: color_on_face(picture, *placing),
        "quality": lambda: quality(face),
        "describe": lambda: describe(face),
    }
    print_table(list(steps), [[f"{best_time(step) * 1000:.1f} ms" for step in steps.values()]])


if __name__ == "__main__":
    main()

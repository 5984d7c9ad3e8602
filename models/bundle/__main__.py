"""Make what lbp3d/data holds. Each part is built on those before it, as installed.

python -m lbp3d.models.bundle ict-light.npz WORK_FOLDER PART

PART is template, locator, signs, masks, model, refine or decision.
"""

import sys
from pathlib import Path

import numpy as np

from lbp3d.model import Model
from lbp3d.models.bundle.decision import with_ratio
from lbp3d.models.bundle.masks import learn_masks
from lbp3d.models.bundle.recognizer import learn_recognizer
from lbp3d.models.bundle.refinement import refine_recognizer
from lbp3d.models.bundle.signs import relearn_signs
from lbp3d.models.bundle.template import learn_template
from lbp3d.synthetic import FaceModel

PARTS = ("template", "locator", "signs", "masks", "model", "refine", "decision")


def main(face_model: Path, folder: Path, part: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if part == "model":
        learn_recognizer(face_model, folder).save(folder / "model.h5")
    elif part == "refine":
        refine_recognizer(Model.load(), face_model, folder).save(folder / "model.h5")
    elif part == "decision":
        with_ratio(Model.load(), FaceModel.load(face_model), folder).save(folder / "model.h5")
    else:
        from lbp3d.models.bundle.locator import learn_locator

        learners = {
            "template": learn_template,
            "locator": learn_locator,
            "signs": relearn_signs,
            "masks": learn_masks,
        }
        name = "locator" if part == "signs" else part
        np.savez_compressed(
            folder / f"{name}.npz", allow_pickle=False, **learners[part](FaceModel.load(face_model))
        )


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[3] not in PARTS:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])

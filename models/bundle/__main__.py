"""Make what lbp3d/data holds. Each part is built on the one before, as installed.

python -m lbp3d.models.bundle ict-light.npz WORK_FOLDER template | locator | model
"""

import sys
from pathlib import Path

import numpy as np

from lbp3d.synthetic import FaceModel


def main(face_model: Path, folder: Path, part: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if part == "model":
        from lbp3d.models.bundle.recognizer import learn_recognizer

        learn_recognizer(face_model, folder).save(folder / "model.h5")
        return
    from lbp3d.models.bundle.locator import learn_locator
    from lbp3d.models.bundle.template import learn_template

    learn = learn_template if part == "template" else learn_locator
    np.savez_compressed(folder / f"{part}.npz", allow_pickle=False, **learn(FaceModel.load(face_model)))


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[3] not in ("template", "locator", "model"):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])

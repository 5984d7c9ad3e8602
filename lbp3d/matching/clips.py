"""Checking that the frames of a clip show one person."""

from collections.abc import Sequence

import numpy as np

from lbp3d.errors import InputError
from lbp3d.face.surface import Face
from lbp3d.matching.comparison import not_them_threshold, one_person_matcher
from lbp3d.model.features import describe
from lbp3d.model.model import Model
from lbp3d.scoring.conditions import flaw_of
from lbp3d.scoring.features import take

_FRAMES_COMPARED = 16
# Fewer odd frames than this are taken for bad luck. Fusing outvotes them.
_SHARE_OF_ANOTHER_PERSON = 0.25


def require_one_person(model: Model, faces: Sequence[Face]) -> None:
    """Compare frames from all through the clip with the best one. Flawed frames show too little to count."""
    best = max(faces, key=lambda face: face.quality)
    others = [face for face in faces if face is not best]
    others = others[:: len(others) // _FRAMES_COMPARED + 1]
    features = describe(model, [best, *others])
    rows = [row for row in range(1, len(others) + 1) if flaw_of(features, row) is None]
    if not rows:
        return
    reference = take(features, [0])
    scores = one_person_matcher(model.scoring, reference).scores(take(features, rows)).fused[:, 0]
    if np.mean(scores < not_them_threshold(model.scoring, reference)) >= _SHARE_OF_ANOTHER_PERSON:
        odd = others[rows[scores.argmin()] - 1]
        raise InputError(
            f"{faces[0].source}: this clip shows more than one person "
            f"(compare {best.source} with {odd.source}); give each person's frames on their own"
        )

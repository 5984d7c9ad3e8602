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
# Fewer odd frames than this are taken for a grimace or a fault. Fusing outvotes them.
_SHARE_OF_ANOTHER_PERSON = 0.1


def require_one_person(model: Model, faces: Sequence[Face]) -> None:
    """Sort frames from all through the clip into two groups, and compare the groups.

    One group forms around the best frame, and one around the frame least like it. Flawed frames are left out.
    """
    best = max(faces, key=lambda face: face.quality)
    others = [face for face in faces if face is not best]
    frames = [best, *others[:: len(others) // _FRAMES_COMPARED + 1]]
    features = describe(model, frames)
    rows = np.array([row for row in range(1, len(frames)) if flaw_of(features, row) is None])
    if not len(rows):
        return

    def likeness_to(row: int) -> np.ndarray:
        return (
            one_person_matcher(model.scoring, take(features, [row])).scores(take(features, rows)).fused[:, 0]
        )

    to_best = likeness_to(0)
    odd = rows[to_best.argmin()]
    is_odd = (likeness_to(odd) > to_best) | (rows == odd)
    if is_odd.mean() < _SHARE_OF_ANOTHER_PERSON:
        return
    first, second = take(features, [0, *rows[~is_odd]]), take(features, rows[is_odd])
    if one_person_matcher(model.scoring, first).identify(second).score < not_them_threshold(
        model.scoring, first
    ):
        raise InputError(
            f"{faces[0].source}: this clip shows more than one person "
            f"(compare {best.source} with {frames[odd].source}); give each person's frames on their own"
        )

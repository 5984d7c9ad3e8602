"""Whether two scans show one person."""

from typing import Any, NamedTuple

import numpy as np

from lbp3d._support.files import PathLike
from lbp3d.matching.comparison import one_person_matcher
from lbp3d.matching.describer import Describer, Shot
from lbp3d.model.model import Model
from lbp3d.readers.cameras import CameraLike
from lbp3d.scoring.conditions import NO_MATCH, UNUSUAL, flaw_of
from lbp3d.scoring.features import Scores
from lbp3d.scoring.parameters import DEFAULT_FALSE_MATCH_RATE


class Verification(NamedTuple):
    """It is true if `same` is. Otherwise `reason` is "no match", or a flaw of one scan such as "covered"."""

    same: bool
    score: float
    threshold: float
    reason: str | None = None

    def __bool__(self) -> bool:
        return self.same


def verify(
    first: Shot,
    second: Shot,
    model: Model | PathLike | None = None,
    *,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    color: bool = False,
    color_model: Any = None,
    camera: CameraLike | None = None,
    depth_scale: float | None = None,
) -> Verification:
    """Compare two scans or clips, in either order. Each must show exactly one face.

    `false_match_rate` is the share of pairs of different people that may pass as one. The other arguments are
    those of `Gallery`.
    """
    describer = Describer(model, color=color, color_model=color_model, camera=camera, depth_scale=depth_scale)
    describer.require_faces()
    one, other = (describer.features(describer.face(shot, alone=True)) for shot in (first, second))
    matcher, reverse = (one_person_matcher(describer.model.scoring, side) for side in (one, other))
    there, back = matcher.scores(other), reverse.scores(one)
    streams = {name: (there.streams[name] + back.streams[name]) / 2 for name in there.streams}
    scores = Scores((there.fused + back.fused) / 2, streams, there.refused | back.refused)
    same = bool(matcher.decide(scores, false_match_rate)[0] == 0)
    flaw = UNUSUAL if np.any(scores.refused) else flaw_of(one) or flaw_of(other)
    reason = None if same else flaw or NO_MATCH
    return Verification(same, float(scores.fused[0, 0]), matcher.threshold(false_match_rate), reason)

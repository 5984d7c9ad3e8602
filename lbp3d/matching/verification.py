"""Whether two scans show one person."""

from typing import Any, NamedTuple

import numpy as np

from lbp3d._support.files import PathLike
from lbp3d.matching.describer import Describer, Shot
from lbp3d.model.model import Model
from lbp3d.scoring.features import Enrolled
from lbp3d.scoring.fusion import Scores
from lbp3d.scoring.matcher import Matcher
from lbp3d.scoring.parameters import DEFAULT_FALSE_MATCH_RATE


class Verification(NamedTuple):
    same: bool
    score: float
    threshold: float

    def __bool__(self) -> bool:
        return self.same


def verify(
    first: Shot,
    second: Shot,
    model: Model | PathLike | None = None,
    *,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    **options: Any,
) -> Verification:
    """Compare two scans, in either order. `model` and `options` are those of `Gallery`."""
    describer = Describer(model, **options)
    describer.require_faces()
    one, other = describer.features(first), describer.features(second)
    matchers = [
        Matcher(describer.model.scoring, Enrolled([""], np.zeros(1, int), side)) for side in (one, other)
    ]
    there, back = matchers[0].scores(other), matchers[1].scores(one)
    streams = {name: (there.streams[name] + back.streams[name]) / 2 for name in there.streams}
    scores = Scores((there.fused + back.fused) / 2, streams)
    same = matchers[0].decide(scores, false_match_rate)[0] == 0
    return Verification(bool(same), float(scores.fused[0, 0]), matchers[0].threshold(false_match_rate))

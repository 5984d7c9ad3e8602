"""Answers about faces, in the user's terms."""

from dataclasses import replace

import numpy as np

from lbp3d.face.surface import FaceSummary
from lbp3d.matching.describer import Describer, Shot
from lbp3d.scoring.answer import Identification
from lbp3d.scoring.matcher import Matcher


def identify_faces(
    describer: Describer,
    matcher: Matcher,
    shot: Shot,
    *,
    all_faces: bool,
    top: int,
    false_match_rate: float,
    scan_ids: np.ndarray | None = None,
) -> list[Identification]:
    """An answer for the nearest face, or for each. `scan_ids` has the id of each of the matcher's rows."""

    def answer(probe: Shot, seen: FaceSummary | None) -> Identification:
        found = matcher.identify(describer.features(probe), top=top, false_match_rate=false_match_rate)
        scan_id = None if scan_ids is None or found.scan_id is None else int(scan_ids[found.scan_id])
        return replace(found, scan_id=scan_id, face=seen)

    if describer.model.recipe.aligned:
        return [answer(shot, None)]
    faces = describer.faces(shot) if all_faces else [describer.face(shot)]
    return [answer(face, face.summary) for face in faces]

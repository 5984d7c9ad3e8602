"""Searching a scan whose unit and axes may be unknown, likeliest and cheapest ways first."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lbp3d.face.drawing import View
from lbp3d.face.evidence import strangeness
from lbp3d.face.locate import Detection, denoise, locate
from lbp3d.face.views import rescaled, views
from lbp3d.geometry.rotation import transformed
from lbp3d.scan import Scan

# Each further way of looking at a scan is one more chance of a false face, so it has to show more.
_FALLBACK_EVIDENCE = 3.0
_SURE_EVIDENCE = 6.0
# How many pixels a unit may search before the next one starts: about a head from all six sides.
_HEAD_START = 300_000


class Sighting(NamedTuple):
    """The faces in one view of a scan, nearest first."""

    scan: Scan
    view: View
    detections: list[Detection]

    @property
    def best(self) -> Detection:
        return max(self.detections, key=lambda detection: detection.evidence)


def search(scan: Scan) -> Sighting | None:
    """Try each unit and each way up, until one clearly shows a face.

    The unit that has had the fewest pixels searched goes next. One that is too large makes vast views, and
    would otherwise keep the right one waiting.
    """
    factors = (1.0, *scan.other_scales)
    looks = {factor: _looks(scan, factor) for factor in factors}
    spent = {factor: rank * _HEAD_START for rank, factor in enumerate(factors)}
    sightings: dict[float, Sighting] = {}
    while spent:
        factor = min(spent, key=spent.__getitem__)
        if (look := next(looks[factor], None)) is None:
            del spent[factor]
            continue
        spent[factor] += look.view.depth.size
        if not look.detections:
            continue
        if factor not in sightings or look.best.evidence > sightings[factor].best.evidence:
            sightings[factor] = look
        if look.best.evidence > (_FALLBACK_EVIDENCE if scan.points is None else _SURE_EVIDENCE):
            del spent[factor]
        if look.best.evidence > _SURE_EVIDENCE:
            # A unit near the one that worked may suit the face better still.
            spent = {other: pixels for other, pixels in spent.items() if 0.7 < other / factor < 1.45}
    return max(sightings.values(), key=_plausibility, default=None)


def _plausibility(sighting: Sighting) -> float:
    fit, evidence = sighting.best
    return evidence - strangeness(fit) / 4


def _looks(scan: Scan, factor: float) -> Iterator[Sighting]:
    """What each view shows in one unit, which may be nothing."""
    scan = rescaled(scan, factor)
    expected_views = 0 if factor != 1 else 1 if scan.points is None else 2
    for tried, view in enumerate(views(scan)):
        needed = 0.0 if tried < expected_views else _FALLBACK_EVIDENCE
        yield Sighting(scan, view, _detections(view, scan.landmarks.get("nose"), needed))


def _detections(view: View, nose: np.ndarray | None, needed: float) -> list[Detection]:
    if nose is not None:
        nose = transformed(nose, np.linalg.inv(view.to_scan))
        nose = nose if nose[2] < -50 else None
    found = [seen for seen in locate(denoise(view.depth), view.camera, nose) if seen.evidence > needed]
    # A doubtful lump must not pass for the nearest face when there is a clearer one.
    enough = min(max((seen.evidence for seen in found), default=0), _FALLBACK_EVIDENCE)
    marked = np.zeros(3) if nose is None else nose
    return sorted(
        (seen for seen in found if seen.evidence >= enough),
        key=lambda seen: float(np.linalg.norm(seen.fit.pose[:3, 3] - marked)),
    )

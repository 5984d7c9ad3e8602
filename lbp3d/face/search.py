"""Searching a scan whose unit and axes may be unknown, likeliest and cheapest ways first."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from lbp3d.face.drawing import View
from lbp3d.face.evidence import strangeness
from lbp3d.face.locate import QUICK, Detection, Effort, denoise, detect, locate
from lbp3d.face.patches import find_candidates
from lbp3d.face.views import rescaled, thinned, views
from lbp3d.geometry.camera import Camera
from lbp3d.geometry.rotation import transformed
from lbp3d.scan import Scan

Finder = Callable[[np.ndarray, Camera], list[Detection]]

# Each further way of looking at a scan is one more chance of a false face, so it has to show more.
_FALLBACK_EVIDENCE = 2.0
SURE_EVIDENCE = 5.0
# Work is counted in pixels searched, and not by the clock, so that the answer is the same on any machine.
_LOOK_OVERHEAD = 150_000
_HEAD_START = 1_200_000  # of a unit over the next: about a head from all six sides
_MOST_WORK = 10_000_000
_GLANCE = Effort(doubtful_places=12, doubtful_heads=0, hopeless=0.0)
_GLANCED_PLACES = 120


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
    thin = thinned(scan)
    looks = {factor: _looks(thin, factor) for factor in factors}
    spent = {factor: rank * _HEAD_START for rank, factor in enumerate(factors)}
    sightings: dict[float, Sighting] = {}
    work = 0
    while spent and work < _MOST_WORK:
        factor = min(spent, key=spent.__getitem__)
        if (look := next(looks[factor], None)) is None:
            del spent[factor]
            continue
        spent[factor] += (cost := look.view.depth.size + _LOOK_OVERHEAD)
        work += cost
        if not look.detections:
            continue
        if factor not in sightings or look.best.evidence > sightings[factor].best.evidence:
            sightings[factor] = look._replace(scan=rescaled(scan, factor))
        if look.best.evidence > SURE_EVIDENCE:
            break
    return max(sightings.values(), key=_plausibility, default=None)


def glance(clean: np.ndarray, camera: Camera, places: int = _GLANCED_PLACES) -> list[Detection]:
    """A quick `locate`, which finds only a clear face, and only among so many of the nearest places."""
    return detect(clean, camera, find_candidates(clean, camera)[:places], _GLANCE)


def _plausibility(sighting: Sighting) -> float:
    fit, evidence = sighting.best
    return evidence - strangeness(fit) / 4


def _looks(scan: Scan, factor: float) -> Iterator[Sighting]:
    """What each view shows in one unit, which may be nothing."""
    scan = rescaled(scan, factor)
    for (needed, preview), view in zip(_plan(scan.points is None, factor == 1), views(scan), strict=False):
        yield Sighting(scan, view, _detections(view, scan.landmarks.get("nose"), needed, preview))


def _plan(is_frame: bool, is_first_unit: bool) -> list[tuple[float, Finder | None]]:
    """The evidence that each of `views` must show, and the quick look that it must pass first."""
    expected, fallback = (0.0, None), (_FALLBACK_EVIDENCE, _locate_quickly)
    if is_frame:
        return [expected, *[(_FALLBACK_EVIDENCE, glance)] * 3] if is_first_unit else [fallback]
    return [*[expected if is_first_unit else fallback] * 2, *[fallback] * 4, *[(SURE_EVIDENCE, glance)] * 18]


def _locate_quickly(clean: np.ndarray, camera: Camera) -> list[Detection]:
    return detect(clean, camera, find_candidates(clean, camera), QUICK)


def _detections(
    view: View, nose: np.ndarray | None, needed: float, preview: Finder | None
) -> list[Detection]:
    if nose is not None:
        nose = transformed(nose, np.linalg.inv(view.to_scan))
        nose = nose if nose[2] < -50 else None
    clean = denoise(view.depth)
    # A quick look only says whether a full one is worth its time, so the way a scan lies changes no fit.
    if preview and nose is None and not any(seen.evidence > 0 for seen in preview(clean, view.camera)):
        return []
    found = [seen for seen in locate(clean, view.camera, nose) if seen.evidence > needed]
    # A doubtful lump must not pass for the nearest face when there is a clearer one.
    enough = min(max((seen.evidence for seen in found), default=0), _FALLBACK_EVIDENCE)
    marked = np.zeros(3) if nose is None else nose
    return sorted(
        (seen for seen in found if seen.evidence >= enough),
        key=lambda seen: float(np.linalg.norm(seen.fit.pose[:3, 3] - marked)),
    )

"""Why a scan shows no face, or one of impossible proportions: another unit or camera may show a clear one."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from lbp3d.face.drawing import View, finite_sample
from lbp3d.face.fit import Fit
from lbp3d.face.locate import denoise
from lbp3d.face.search import SURE_EVIDENCE, Sighting, glance
from lbp3d.face.template import template
from lbp3d.face.views import rescaled, thinned, upright_views
from lbp3d.geometry.camera import Camera
from lbp3d.readers.camera_models import NAMED
from lbp3d.readers.units import LENGTHS, SENSOR_COUNTS, extent_of, sample_of
from lbp3d.scan import Scan

_USUAL_SIZES = (0.88, 1.12)  # of an adult's face, against the template
_CHILD_TO_ADULT = 1.25
# The face finder copes with a fifth more or less, so these steps leave no gaps.
_SLIGHT_ERRORS, _GROSS_ERRORS = (1.3, 1 / 1.3, 1.6, 1 / 1.6), (1.6, 1 / 1.6, 2.3, 1 / 2.3)
_DISTANCES = (700.0, 480.0, 1000.0, 330.0)  # mm to the nearest thing in a frame
_EXTENTS = (240.0, 340.0, 170.0, 480.0)  # mm along a mesh's longest side
_NEAREST, _FARTHEST = 150.0, 1600.0  # mm; a unit that puts the nearest thing elsewhere is not tried
_CLEARER, _FAR_CLEARER, _BEYOND_DOUBT = 3.5, 6.0, 11.0  # evidence, in log odds
_PLACES_TRIED = 48  # of the nearest that could be a nose
_FINE_PIXEL = 4.2  # mm; pixels of this size still show a clear face
_FEWEST_POINTS = 500


class Change(NamedTuple):
    """Another reading of a scan. `advice` words it, given the size of the face that it shows."""

    depth: np.ndarray
    camera: Camera
    advice: Callable[[float], str]


def why_no_face(scan: Scan) -> str:
    """The cause and the remedy, for a scan in which the search found nothing."""
    values = scan.depth if scan.points is None else scan.points[:, 2]
    assert values is not None
    if np.isfinite(values).sum() < _FEWEST_POINTS:
        return "no face found, as it holds almost no depth; check that the sensor saw the person"
    changes = _frame_changes(scan) if scan.points is None else _cloud_changes(scan)
    if advice := _best_advice(changes, SURE_EVIDENCE):
        return f"no face found, but there is one {advice}"
    if scan.points is None:
        return "no face found; it needs one at least 25 pixels wide with the nose in view, so move closer"
    return "no face found from any side; it needs the nose and the eyes, with points under 10 mm apart"


def why_impossible(sighting: Sighting) -> str | None:
    """The cause and the remedy, if another focal length or scale makes a doubtful face a clear one.

    A child is let through: its face is small in depth too, which no focal length explains.
    """
    scan, view, _ = sighting
    size, evidence = _size(sighting.best.fit), sighting.best.evidence
    is_usual = evidence > SURE_EVIDENCE and _USUAL_SIZES[0] < size < _USUAL_SIZES[1]
    if is_usual or (scan.points is not None and not scan.provenance.is_guess):
        return None
    needed = evidence + _FAR_CLEARER
    if scan.points is None and size < 1:
        grown = glance(*_coarse(view.depth * np.float32(_CHILD_TO_ADULT), view.camera), _PLACES_TRIED)
        needed = max([needed, *(child.evidence + _CLEARER for child in grown)])
    change = _refocused if scan.points is None else _resized
    advice = _best_advice((change(scan, view, factor) for factor in _SLIGHT_ERRORS), needed)
    return advice and f"the head has impossible proportions, but would be right {advice}"


def _best_advice(changes: Iterable[Change], least_evidence: float) -> str | None:
    advice = None
    for depth, camera, word in changes:
        for fit, evidence in glance(*_coarse(depth, camera), _PLACES_TRIED):
            if evidence > least_evidence:
                least_evidence, advice = evidence, word(_size(fit))
        if advice and least_evidence > _BEYOND_DOUBT:
            break
    return advice


def _coarse(depth: np.ndarray, camera: Camera) -> tuple[np.ndarray, Camera]:
    """The denoised image, with only every second pixel where they are finer than the finder needs."""
    step = 2 if depth.size > 100_000 and 2 * _nearest(depth) < _FINE_PIXEL * camera.fx else 1
    coarse = np.ascontiguousarray(depth[::step, ::step], np.float32)
    fx, fy, cx, cy = (value / step for value in camera.intrinsics)
    return denoise(coarse), Camera(fx, fy, cx, cy)


def _nearest(depth: np.ndarray) -> float:
    values, _ = sample_of(depth)
    return values[len(values) // 50] if len(values) else np.inf


def _size(fit: Fit) -> float:
    """How large the fitted face is across the line of sight, against the template."""
    usual, fitted = (
        (points - points.mean(axis=0)) @ fit.pose[:2, :3].T for points in (template().points, fit.points)
    )
    return float(np.sum(usual * fitted) / np.sum(usual**2))


def _frame_changes(scan: Scan) -> Iterator[Change]:
    view = next(upright_views(scan))
    nearest = _nearest(view.depth)
    for unit in (*LENGTHS, *SENSOR_COUNTS):
        factor = unit / scan.provenance.unit
        if factor != 1 and _NEAREST < nearest * factor < _FARTHEST:
            yield Change(view.depth * np.float32(factor), view.camera, partial(_unit_advice, unit))
    if _NEAREST < nearest < _FARTHEST:
        yield from (_refocused(scan, view, factor) for factor in _GROSS_ERRORS)
    with np.errstate(all="ignore"):
        inverse = 1 / view.depth
        inverse /= np.float32(_nearest(inverse))
    for distance in _DISTANCES:
        yield Change(inverse * np.float32(distance), view.camera, _disparity_advice)


def _cloud_changes(scan: Scan) -> Iterator[Change]:
    assert scan.points is not None
    sample = finite_sample(scan.points)
    if not len(sample) or not (extent := extent_of(sample)) > 0:
        return
    scan = rescaled(thinned(scan), _EXTENTS[0] / extent)
    for view in upright_views(scan):
        yield from (_resized(scan, view, other / _EXTENTS[0]) for other in _EXTENTS)


def _refocused(scan: Scan, view: View, factor: float) -> Change:
    fx, fy, cx, cy = view.camera.intrinsics
    return Change(view.depth, Camera(fx * factor, fy * factor, cx, cy), partial(_focal_advice, scan, factor))


def _resized(scan: Scan, view: View, factor: float) -> Change:
    unit = scan.provenance.unit * factor
    return Change(
        view.depth * np.float32(factor),
        view.camera,
        lambda size: f"at another scale; pass the true --depth-scale, which is about {unit / size:.3g}",
    )


def _unit_advice(unit: float, _size: float) -> str:
    if unit in LENGTHS:
        return f"in {LENGTHS[unit]}; pass --depth-scale {unit:g}"
    close = [f"{other:g} ({source})" for other, source in SENSOR_COUNTS.items() if 0.7 < other / unit < 1.4]
    return f"in finer counts, which one head cannot tell apart; pass --depth-scale {' or '.join(close)}"


def _focal_advice(scan: Scan, factor: float, size: float) -> str:
    taken, (height, width) = scan.as_taken
    focal = taken.fx * factor * size
    cause = f"with a focal length near {focal:.0f} pixels, not {taken.fx:.0f}"
    name = scan.provenance.camera_name or ""
    sibling = name.removesuffix("-color") if name.endswith("-color") else f"{name}-color"
    cameras = (mode.at_size(width, height) for mode in NAMED.get(sibling, []))
    if any(camera and 0.8 < camera.fx / focal < 1.25 for camera in cameras):
        return f"{cause}; pass --camera {sibling}"
    return f"{cause}; check --camera and --depth-scale (depth aligned to colour needs the -color intrinsics)"


def _disparity_advice(_size: float) -> str:
    return "if its values are disparity; save distance instead: focal length × baseline / disparity"

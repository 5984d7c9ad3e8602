"""Matchers that compare faces directly: the baselines, and a user's own."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from lbp3d._support.parallel import ordered_map
from lbp3d._support.plugins import import_object
from lbp3d.datasets import Entry
from lbp3d.errors import InputError
from lbp3d.evaluation import baselines
from lbp3d.evaluation.described import Scans
from lbp3d.evaluation.icp import icp
from lbp3d.face.surface import Face

# It takes the gallery's faces, and returns a function that scores one probe against each of them.
FaceMatcher = Callable[[Sequence[Face]], Callable[[Face], ArrayLike]]

BASELINES: dict[str, FaceMatcher] = {"icp": icp, "lbp": baselines.lbp, "nearest": baselines.nearest}


def find_matchers(matchers: Sequence[str | FaceMatcher]) -> dict[str, FaceMatcher]:
    """Each matcher by its row's name, given a baseline's name, `module:name` or the matcher itself."""
    found = {}
    for matcher in matchers:
        if not isinstance(matcher, str):
            found[getattr(matcher, "__name__", type(matcher).__name__)] = matcher
        elif ":" in matcher:
            found[matcher.rpartition(":")[2]] = import_object(matcher)
        elif matcher in BASELINES:
            found[matcher] = BASELINES[matcher]
        else:
            raise InputError(f"{matcher}: no such matcher; give {', '.join(BASELINES)} or module:name")
    if len(found) < len(matchers):
        raise InputError("two matchers have the same name; give each once, or rename one")
    return found


def match_faces(
    matchers: Mapping[str, FaceMatcher],
    gallery: Sequence[Entry],
    probes: Sequence[Entry],
    people: Sequence[str],
    scans: Scans,
) -> tuple[dict[str, np.ndarray], dict[Path, InputError]]:
    """Each matcher's (probes, people) scores, and the failures. A person scores as their best scan does."""
    known = scans.process(scans.face, gallery, "gallery scans")
    seen = scans.process(scans.face, probes, "probes")
    columns = [people.index(gallery[row].person) for row in known.rows]
    scores = {}
    for name, matcher in matchers.items():
        scores[name] = np.full((len(probes), len(people)), np.nan, np.float32)
        # Not under `attempt`: a fault in a matcher is no fault of a scan, and keeps its traceback.
        scored = ordered_map(matcher(known.results), seen.results, jobs=scans.jobs)
        for row, values in zip(seen.rows, scored, strict=True):
            if np.shape(values) != (len(columns),):
                raise InputError(
                    f"{name}: gave scores of shape {np.shape(values)}; "
                    f"return one for each of the gallery's {len(columns):,} faces"
                )
            np.fmax.at(scores[name][row], columns, np.where(np.isfinite(values), values, np.nan))
    return scores, known.failures | seen.failures


def sum_of_z_scores(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Fuse (probes, people) scores of any scales, by standardising each probe's. One part stays as it is."""
    if len(parts) == 1:
        return parts[0]
    scores = np.ma.masked_invalid(parts)
    standardised = (scores - scores.mean(2, keepdims=True)) / (scores.std(2, keepdims=True) + 1e-9)
    return standardised.sum(0).filled(np.nan).astype(np.float32)

"""Every probe against a gallery, scored and decided as `identify` would."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lbp3d.datasets import Entry
from lbp3d.errors import InputError
from lbp3d.evaluation.described import Scans
from lbp3d.evaluation.matchers import FaceMatcher, find_matchers, match_faces, sum_of_z_scores
from lbp3d.evaluation.provenance import provenance_of
from lbp3d.limits import MAX_EVALUATED_PAIRS
from lbp3d.scoring.features import Enrolled, Features, concatenate, enrolled_as, take
from lbp3d.scoring.matcher import Matcher
from lbp3d.scoring.parameters import DEFAULT_FALSE_MATCH_RATE

FUSED = "fused"
_HELD_OUT_FOLDS = 10


class Decisions(NamedTuple):
    """The answers of `identify`.

    Attributes:
        named: for each probe the column that it was named as, or -1.
        as_stranger: for each probe, 1 if it was given a name by a gallery that lacked its person, 0 if it
            was not, and NaN if that was not tried.
    """

    named: np.ndarray
    as_stranger: np.ndarray
    threshold: float
    false_match_rate: float


@dataclass(frozen=True, eq=False)
class Trial:
    """Scores and decisions, from which every figure follows.

    Attributes:
        people: the columns, with those whose every gallery scan failed.
        scores: (probes, people) for the fusion and then each stream; NaN where a scan failed.
        decisions: None with a matcher of faces, since it has no calibrated threshold.
        gallery: the gallery's scans, unless it was already enrolled.
    """

    people: list[str]
    probes: Sequence[Entry]
    scores: dict[str, np.ndarray]
    decisions: Decisions | None
    gallery: Sequence[Entry] = ()
    failures: dict[Path, InputError] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def truth(self) -> np.ndarray:
        return columns_of((probe.person for probe in self.probes), self.people)

    @cached_property
    def named(self) -> np.ndarray:
        return self.decisions.named if self.decisions else np.full(len(self.probes), -1)

    @cached_property
    def failed(self) -> np.ndarray:
        return np.isnan(self.scores[FUSED]).all(axis=1)


def columns_of(persons: Iterable[str], people: Sequence[str]) -> np.ndarray:
    """Each person's place among the people, or -1 for a stranger."""
    column = {name: number for number, name in enumerate(people)}
    return np.array([column.get(person, -1) for person in persons], int)


def run_trial(
    gallery: Sequence[Entry] | Enrolled,
    probes: Sequence[Entry],
    scans: Scans,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    *,
    matchers: Sequence[str | FaceMatcher] = (),
) -> Trial:
    """Enrol the gallery, unless that is done, and identify the probes. Nothing is written.

    Every gallery scan with a face is enrolled, including those that `Gallery.enroll` would refuse.
    `matchers` take the place of the model, or are fused with it if `scans.streams` names any of its streams.
    """
    entries = () if isinstance(gallery, Enrolled) else gallery
    people = list(gallery.names) if isinstance(gallery, Enrolled) else sorted({e.person for e in entries})
    _check([probe.person for probe in probes], people)
    scans.check([*entries, *probes])
    found = find_matchers(matchers)
    if not found:
        trial = _model_trial(gallery, probes, people, scans, false_match_rate)
    elif isinstance(gallery, Enrolled) or scans.are_images:
        raise InputError(
            "a matcher compares faces, so give scans or stores, with no --aligned or gallery file"
        )
    else:
        trial = _matcher_trial(gallery, probes, people, scans, found)
    describer = scans.describer if scans.streams or not found else None
    return replace(trial, gallery=entries, provenance=provenance_of(describer, list(found), entries, probes))


def _matcher_trial(
    gallery: Sequence[Entry],
    probes: Sequence[Entry],
    people: list[str],
    scans: Scans,
    matchers: dict[str, FaceMatcher],
) -> Trial:
    if taken := matchers.keys() & {FUSED, *scans.streams}:
        raise InputError(f"{taken.pop()}: a matcher cannot have the name of another row; rename it")
    scores, failures = match_faces(matchers, gallery, probes, people, scans)
    parts = list(scores.values())
    if scans.streams:
        quiet = replace(scans, on_scan=lambda error: None)  # Each scan has been reported once.
        of_model = _model_trial(gallery, probes, people, quiet, DEFAULT_FALSE_MATCH_RATE).scores
        parts.append(of_model.pop(FUSED))
        scores |= of_model
    return Trial(people, probes, {FUSED: sum_of_z_scores(parts)} | scores, None, failures=failures)


def _model_trial(
    gallery: Sequence[Entry] | Enrolled,
    probes: Sequence[Entry],
    people: list[str],
    scans: Scans,
    false_match_rate: float,
) -> Trial:
    enrolled, failures = (gallery, {}) if isinstance(gallery, Enrolled) else _enroll(gallery, scans)
    seen = scans.process(scans.features, probes, "probes")
    features = concatenate(seen.results)
    # A gallery that was enrolled before has every stream, whichever were chosen.
    enrolled = replace(
        enrolled, features={name: rows for name, rows in enrolled.features.items() if name in features}
    )

    matcher = Matcher(scans.describer.model.scoring, enrolled)
    found, columns = matcher.scores(features), columns_of(enrolled.names, people)
    scores = {}
    for name, values in ({FUSED: found.fused} | found.streams).items():
        scores[name] = np.full((len(probes), len(people)), np.nan, np.float32)
        scores[name][np.ix_(seen.rows, columns)] = values
    named = np.full(len(probes), -1)
    named[seen.rows] = np.append(columns, -1)[matcher.decide(found, false_match_rate)]

    persons = [probe.person for probe in probes]
    as_stranger = np.full(len(probes), np.nan)
    if (is_stranger := columns_of(persons, people) < 0).any():
        tried = seen.rows[is_stranger[seen.rows]]
        as_stranger[tried] = named[tried] >= 0
    else:
        own = columns_of(persons, enrolled.names)[seen.rows]
        as_stranger[seen.rows] = _named_when_held_out(matcher, features, own, false_match_rate)
    decisions = Decisions(named, as_stranger, matcher.threshold(false_match_rate), false_match_rate)
    return Trial(people, probes, scores, decisions, failures=failures | seen.failures)


def _enroll(entries: Sequence[Entry], scans: Scans) -> tuple[Enrolled, dict[Path, InputError]]:
    features, rows, failures = scans.process(scans.features, entries, "gallery scans")
    return enrolled_as([entries[row].person for row in rows], concatenate(features)), failures


def _check(probes: Sequence[str], people: Sequence[str]) -> None:
    if len(probes) * len(people) > MAX_EVALUATED_PAIRS:
        raise InputError(
            f"{len(probes):,} probes × {len(people):,} people is past the limit of {MAX_EVALUATED_PAIRS:,} "
            "pairs; evaluate the probes in parts"
        )
    if not set(probes) & set(people):
        example = f" (such as {probes[0]!r} and {people[0]!r})" if probes and people else ""
        raise InputError(f"the probes and the gallery have no person in common{example}; name them alike")


def _named_when_held_out(
    whole: Matcher, probes: Features, own: np.ndarray, false_match_rate: float
) -> np.ndarray:
    """Make strangers by taking a tenth of the people at a time out of the gallery.

    They are scored anew, since scores and threshold both depend on who is enrolled.
    """
    enrolled, named = whole.enrolled, np.full(len(own), np.nan)
    for fold in range(_HELD_OUT_FOLDS):
        kept, tried = enrolled.labels % _HELD_OUT_FOLDS != fold, (own >= 0) & (own % _HELD_OUT_FOLDS == fold)
        if kept.any() and tried.any():
            others, labels = np.unique(enrolled.labels[kept], return_inverse=True)
            names = [enrolled.names[label] for label in others]
            matcher = Matcher(whole.scoring, Enrolled(names, labels, take(enrolled.features, kept)))
            named[tried] = matcher.decide(matcher.scores(take(probes, tried)), false_match_rate) >= 0
    return named

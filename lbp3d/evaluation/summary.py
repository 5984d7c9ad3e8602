"""The figures of a trial, as `evaluate --json` prints them and as tables."""

from typing import Any, NamedTuple

import numpy as np

from lbp3d.evaluation.bootstrap import Bootstrap, interval
from lbp3d.evaluation.metrics import error_curve, ranks, split_scores
from lbp3d.evaluation.trial import FUSED, Decisions, Trial
from lbp3d.scoring.features import GEOMETRY

RANKS = {"rank1": 1, "rank5": 5, "rank10": 10}
FARS = {"tar_at_far_0.01": 0.01, "tar_at_far_0.001": 0.001}

TITLES = {key: f"Rank-{rank}" for key, rank in RANKS.items()} | {"eer": "EER"}
TITLES |= {key: f"TAR@{100 * far:g}%FAR" for key, far in FARS.items()}
_DECISIONS = {
    "members_named": "Members named rightly",
    "members_misnamed": "Members named as another",
    "members_unknown": "Members unknown or failed",
    "strangers_named": "Strangers named",
}


class TextTable(NamedTuple):
    header: list[str]
    rows: list[list[str]]


def rates(scores: np.ndarray, truth: np.ndarray) -> dict[str, float | None]:
    """Ranks over the members' probes, and verification over all pairs. None: too few pairs to tell."""
    places = ranks(scores, truth)[truth >= 0]
    genuine, impostor = split_scores(scores, truth)
    curve, pairs = error_curve(genuine, impostor), np.isfinite(impostor).sum()
    return {
        **{key: float(np.mean(places <= rank)) for key, rank in RANKS.items()},
        "eer": curve.eer if pairs else None,
        **{key: curve.tar_at(far) if pairs * far >= 1 else None for key, far in FARS.items()},
    }


def summarize(trial: Trial, by: str = "") -> dict[str, Any]:
    """Rates are fractions. `by` is a tag, for each of whose values rank-1 is given too."""
    bootstrap = Bootstrap(np.array([probe.person for probe in trial.probes]))
    rows = {name: _with_intervals(scores, trial.truth, bootstrap) for name, scores in trial.scores.items()}
    summary: dict[str, Any] = {
        "probes": len(trial.probes),
        "failed": int(trial.failed.sum()),
        **rows.pop(FUSED),
        "people": len(trial.people),
        "strangers": int(np.sum(trial.truth < 0)),
        "gallery_failed": sum(entry.path in trial.failures for entry in trial.gallery),
        "open_set": None,
        "streams": rows,
    }
    if trial.decisions:
        summary["open_set"], intervals = _open_set(trial.decisions, trial.truth, bootstrap)
        summary["intervals"] |= intervals
    if by:
        summary["by"] = _breakdown(trial, by, bootstrap)
    return summary | {"provenance": trial.provenance}


def _with_intervals(scores: np.ndarray, truth: np.ndarray, bootstrap: Bootstrap) -> dict[str, Any]:
    figures, places, curves = rates(scores, truth), ranks(scores, truth), bootstrap.curves(scores, truth)
    draws: dict[str, Any] = {key: bootstrap.rates(places <= rank, truth >= 0) for key, rank in RANKS.items()}
    draws["eer"] = [curve.eer for curve in curves]
    draws |= {
        key: [curve.tar_at(far) for curve in curves] for key, far in FARS.items() if figures[key] is not None
    }
    return figures | {"intervals": {key: interval(values) for key, values in draws.items()}}


def _open_set(
    decisions: Decisions, truth: np.ndarray, bootstrap: Bootstrap
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The rates of each kind of answer, and their intervals."""
    members, right, unknown = truth >= 0, decisions.named == truth, decisions.named < 0
    answers = {
        "members_named": (right, members),
        "members_misnamed": (~right & ~unknown, members),
        "members_unknown": (unknown, members),
        "strangers_named": (decisions.as_stranger == 1, np.isfinite(decisions.as_stranger)),
    }
    figures = {
        "false_match_rate": decisions.false_match_rate,
        "threshold": decisions.threshold,
        **{key: float(hit[among].mean()) if among.any() else None for key, (hit, among) in answers.items()},
        "strangers_held_out": bool(members.all()),
    }
    return figures, {key: interval(bootstrap.rates(*counted)) for key, counted in answers.items()}


def _breakdown(trial: Trial, tag: str, bootstrap: Bootstrap) -> dict[str, Any]:
    members, hits = trial.truth >= 0, ranks(trial.scores[FUSED], trial.truth) == 1
    values = np.array([probe.label(tag) for probe in trial.probes])
    groups = {value: members & (values == value) for value in np.unique(values[members]).tolist()}
    return {
        value: {
            "probes": int(among.sum()),
            "rank1": float(hits[among].mean()),
            "intervals": {"rank1": interval(bootstrap.rates(hits, among))},
        }
        for value, among in groups.items()
    }


def percent(rate: float | None) -> str:
    return "–" if rate is None else f"{rate:.1%}"


def percent_range(bounds: list[float] | None) -> str:
    return "–" if bounds is None else f"{100 * bounds[0]:.1f}–{bounds[1]:.1%}"


def headline(summary: dict[str, Any]) -> str:
    return (
        "Probes: {probes:,} (failed: {failed:,}, strangers: {strangers:,}). "
        "People in the gallery: {people:,} (failed scans: {gallery_failed:,})."
    ).format_map(summary)


def fusion_note(summary: dict[str, Any]) -> str:
    """What the fused row is made of; empty if there is one row alone."""
    if len(streams := summary["streams"]) < 2:
        return ""
    note = f"The fused row combines {', '.join(streams)}."
    return (
        f"{note} Geometry uses no network, so judge a network by its own row."
        if GEOMETRY in streams
        else note
    )


def tables(summary: dict[str, Any], by: str = "") -> list[TextTable]:
    rows = dict(summary["streams"])
    if len(rows) > 1:
        rows[f"{FUSED}, with {GEOMETRY}" if GEOMETRY in rows else FUSED] = summary
    lines = []
    for name, figures in rows.items():
        lines.append([name, *(percent(figures[key]) for key in TITLES)])
        lines.append(["  95% interval", *(percent_range(figures["intervals"].get(key)) for key in TITLES)])
    result = [TextTable(["Stream", *TITLES.values()], lines)]
    if open_set := summary["open_set"]:
        lines = [
            [title, percent(open_set[key]), percent_range(summary["intervals"][key])]
            for key, title in _DECISIONS.items()
        ]
        if open_set["strangers_held_out"]:
            lines[-1][0] += " (members held out)"
        asked = f"{100 * open_set['false_match_rate']:g}% false matches"
        title = f"At threshold {open_set['threshold']:.2f} ({asked})"
        result.append(TextTable([title, "Rate", "95% interval"], lines))
    if by:
        lines = [
            [value, f"{part['probes']:,}", percent(part["rank1"]), percent_range(part["intervals"]["rank1"])]
            for value, part in summary["by"].items()
        ]
        result.append(TextTable([by.capitalize(), "Probes", "Rank-1", "95% interval"], lines))
    return result

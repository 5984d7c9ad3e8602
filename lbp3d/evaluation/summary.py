"""The figures of a trial, as `evaluate --json` prints them and as tables."""

from typing import Any, NamedTuple

import numpy as np

from lbp3d.evaluation.bootstrap import Bootstrap, interval
from lbp3d.evaluation.metrics import error_curve, ranks, split_scores
from lbp3d.evaluation.trial import FUSED, Trial

RANKS = {"rank1": 1, "rank5": 5, "rank10": 10}
FARS = {"tar_at_far_0.01": 0.01, "tar_at_far_0.001": 0.001}

_TITLES = {key: f"Rank-{rank}" for key, rank in RANKS.items()} | {"eer": "EER"}
_TITLES |= {key: f"TAR@{100 * far:g}%FAR" for key, far in FARS.items()}
_DECISIONS = {
    "members_named": "Members named rightly",
    "members_misnamed": "Members named as another",
    "members_unknown": "Members unknown or failed",
    "strangers_named": "Strangers named",
}


class Table(NamedTuple):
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
    truth, fused = trial.truth, trial.scores[FUSED]
    members, places = truth >= 0, ranks(fused, truth)
    fusion = rates(fused, truth)
    right, unknown, tried = trial.named == truth, trial.named < 0, np.isfinite(trial.as_stranger)
    decisions = {
        "members_named": (right, members),
        "members_misnamed": (~right & ~unknown, members),
        "members_unknown": (unknown, members),
        "strangers_named": (trial.as_stranger == 1, tried),
    }

    bootstrap = Bootstrap(np.array([probe.person for probe in trial.probes]))
    curves = bootstrap.curves(fused, truth)
    draws: dict[str, Any] = {key: bootstrap.rates(places <= rank, members) for key, rank in RANKS.items()}
    draws["eer"] = [curve.eer for curve in curves]
    draws |= {
        key: [curve.tar_at(far) for curve in curves] for key, far in FARS.items() if fusion[key] is not None
    }
    draws |= {key: bootstrap.rates(*counted) for key, counted in decisions.items()}

    summary: dict[str, Any] = {
        "probes": len(truth),
        "failed": int(trial.failed.sum()),
        **fusion,
        "people": len(trial.people),
        "strangers": int(np.sum(~members)),
        "gallery_failed": sum(entry.path in trial.failures for entry in trial.gallery),
        "open_set": {
            "false_match_rate": trial.false_match_rate,
            "threshold": trial.threshold,
            **{
                key: float(hit[among].mean()) if among.any() else None
                for key, (hit, among) in decisions.items()
            },
            "strangers_held_out": bool(members.all()),
        },
        "intervals": {key: interval(values) for key, values in draws.items()},
        "streams": {name: rates(scores, truth) for name, scores in trial.scores.items() if name != FUSED},
    }
    if by:
        groups: dict[str, list[bool]] = {}
        for row in np.flatnonzero(members).tolist():
            groups.setdefault(trial.probes[row].label(by), []).append(places[row] == 1)
        summary["by"] = {
            value: {"probes": len(hits), "rank1": float(np.mean(hits))}
            for value, hits in sorted(groups.items())
        }
    return summary


def percent(rate: float | None) -> str:
    return "–" if rate is None else f"{rate:.1%}"


def _between(bounds: list[float] | None) -> str:
    return "–" if bounds is None else f"{100 * bounds[0]:.1f}–{bounds[1]:.1%}"


def headline(summary: dict[str, Any]) -> str:
    return (
        "Probes: {probes:,} (failed: {failed:,}, strangers: {strangers:,}). "
        "People in the gallery: {people:,} (failed scans: {gallery_failed:,})."
    ).format_map(summary)


def tables(summary: dict[str, Any], by: str = "") -> list[Table]:
    intervals, open_set = summary["intervals"], summary["open_set"]
    streams = summary["streams"] | {FUSED: summary}
    closed = [[name, *(percent(figures[key]) for key in _TITLES)] for name, figures in streams.items()]
    closed.append(["95% interval", *(_between(intervals.get(key)) for key in _TITLES)])
    decided = [[title, percent(open_set[key]), _between(intervals[key])] for key, title in _DECISIONS.items()]
    if open_set["strangers_held_out"]:
        decided[-1][0] += " (members held out)"
    operating = (
        f"At threshold {open_set['threshold']:.2f} ({100 * open_set['false_match_rate']:g}% false matches)"
    )
    result = [
        Table(["Stream", *_TITLES.values()], closed),
        Table([operating, "Rate", "95% interval"], decided),
    ]
    if by:
        rows = [
            [value, f"{part['probes']:,}", percent(part["rank1"])] for value, part in summary["by"].items()
        ]
        result.append(Table([by.capitalize(), "Probes", "Rank-1"], rows))
    return result

"""Several evaluations side by side: the mean and spread over seeds, and a paired bootstrap."""

import csv
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lbp3d._support.files import PathLike
from lbp3d.errors import InputError
from lbp3d.evaluation.bootstrap import Bootstrap, interval
from lbp3d.evaluation.summary import TITLES

FIGURES = {key: TITLES[key] for key in ("rank1", "rank5", "eer", "tar_at_far_0.01")}
FIGURES["members_named"] = "Members named"


class Row(NamedTuple):
    """One method on one set of data. Rates are fractions, and None is a figure that cannot be given.

    Attributes:
        mean, spread: each of `FIGURES` over the runs. The spread is the sample standard deviation.
        rank1_interval: 95%, from redrawing the probes' people.
        difference: the rank-1 of this row minus that of the first row on the same scans.
        difference_interval, p_value: from redrawing the same people for both rows. The p-value is two-sided.
    """

    name: str
    streams: list[str]
    data: str
    runs: int
    mean: dict[str, float | None]
    spread: dict[str, float | None]
    rank1_interval: list[float] | None
    difference: float | None = None
    difference_interval: list[float] | None = None
    p_value: float | None = None


class _Run(NamedTuple):
    """`method` is equal for the seeds of one row, and `scans` for runs that can be paired."""

    name: str
    streams: list[str]
    data: str
    method: str
    scans: str
    figures: dict[str, float | None]
    persons: np.ndarray
    hits: np.ndarray


def compare(results: Iterable[PathLike]) -> list[Row]:
    """A row for each method, from the folders that `evaluate -o` wrote, or from folders of those."""
    groups: dict[tuple[str, str], list[_Run]] = {}
    for run in map(_read_run, _result_folders(results)):
        groups.setdefault((run.method, run.scans), []).append(run)
    rows = []
    first_hits: dict[str, np.ndarray] = {}
    for (_, scans), runs in groups.items():
        hits = np.mean([run.hits for run in runs], axis=0)
        rows.append(_row(runs, hits, first_hits.get(scans)))
        first_hits.setdefault(scans, hits)
    return rows


def _row(runs: list[_Run], hits: np.ndarray, reference: np.ndarray | None) -> Row:
    first, everyone = runs[0], np.ones(len(hits), bool)
    known = {key: [run.figures[key] for run in runs if run.figures[key] is not None] for key in FIGURES}
    mean = {key: float(np.mean(np.array(values))) if values else None for key, values in known.items()}
    spread = {
        key: float(np.std(np.array(values), ddof=1)) if len(values) > 1 else None
        for key, values in known.items()
    }
    bootstrap = Bootstrap(first.persons)
    row = Row(
        first.name,
        first.streams,
        first.data,
        len(runs),
        mean,
        spread,
        interval(bootstrap.rates(hits, everyone)),
    )
    if reference is None:
        return row
    draws = bootstrap.rates(hits - reference, everyone).round(12)
    against = min(np.sum(draws <= 0), np.sum(draws >= 0))
    return row._replace(
        difference=float(np.mean(hits - reference)),
        difference_interval=interval(draws),
        p_value=min(1.0, float(2 * (against + 1) / (len(draws) + 1))),
    )


def _result_folders(results: Iterable[PathLike]) -> list[Path]:
    """Each folder once, however it was named."""
    return list(
        {folder.resolve(): folder for result in results for folder in _folders_at(Path(result))}.values()
    )


def _folders_at(path: Path) -> Iterator[Path]:
    summaries = [path] if path.name == "summary.json" else [path / "summary.json"]
    if not summaries[0].is_file() and not (summaries := sorted(path.glob("*/summary.json"))):
        raise InputError(f"{path}: holds no results; give a folder that `lbp3d evaluate -o` wrote")
    return (summary.parent for summary in summaries)


def _read_run(folder: Path) -> _Run:
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
        with (folder / "probes.csv").open(newline="", encoding="utf-8-sig") as file:
            members = [probe for probe in csv.DictReader(file) if int(probe["member"])]
        if len(members) != summary["probes"] - summary["strangers"]:
            raise ValueError("probes.csv has lost or gained rows")
        members.sort(key=lambda probe: (probe["person"], Path(probe["probe"]).parts[::-1]))
        figures = {"members_named": None} | summary | (summary["open_set"] or {})
        made, data = summary["provenance"], summary["provenance"]["data"]
        return _Run(
            made["name"] or _default_name(made),
            list(summary["streams"]),
            ", ".join(data["probes"]),
            json.dumps([made["name"] or _method_of(summary), data["gallery"], data["probes"]]),
            json.dumps([data["gallery_digest"] or data["gallery"], data["probes_digest"], len(members)]),
            {key: None if figures[key] is None else float(figures[key]) for key in FIGURES},
            np.array([probe["person"] for probe in members]),
            np.array([probe["rank"] == "1" for probe in members], float),
        )
    except (FileNotFoundError, KeyError, TypeError, ValueError, csv.Error) as error:
        raise InputError(
            f"{folder}: is incomplete, changed or from an earlier release; run `lbp3d evaluate` again"
        ) from error


def _default_name(provenance: dict[str, Any]) -> str:
    model = provenance["model"]
    return " + ".join(provenance["matchers"] + ([model["file"].removesuffix(".h5")] if model else []))


def _method_of(summary: dict[str, Any]) -> list[Any]:
    """Everything but the seed. A model that does not say how it was trained is a method of its own."""
    made, open_set = summary["provenance"], summary["open_set"] or {}
    model = made["model"]
    if model and model["training"]:
        model = model | {"file": None, "fingerprint": None}
    return [
        model,
        made["recipe"],
        made["matchers"],
        list(summary["streams"]),
        open_set.get("false_match_rate"),
    ]

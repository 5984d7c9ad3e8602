"""The files that `evaluate -o` writes."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lbp3d._support.files import refuse_to_overwrite, replacing
from lbp3d.errors import InputError
from lbp3d.evaluation import report
from lbp3d.evaluation.described import Scans
from lbp3d.evaluation.metrics import ranks
from lbp3d.evaluation.trial import FUSED, Trial

FILES = ("report.html", "cmc.png", "scores.csv", "probes.csv", "summary.json")


def check_folder(folder: Path, names: Iterable[str], overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file; name a folder for the results")
    for name in names:
        refuse_to_overwrite(folder / name, overwrite)


def result_folders(folder: Path | None, models: Sequence[Path], overwrite: bool) -> Sequence[Path | None]:
    """Check and return where each model's files will go. Several models get a subfolder each."""
    if folder is None:
        return [None] * max(len(models), 1)
    several = [folder / f"{number}-{model.stem}" for number, model in enumerate(models, 1)]
    places = several if len(several) > 1 else [folder]
    check_folder(folder, (), overwrite)
    for place in places:
        check_folder(place, FILES, overwrite)
    return places


def as_text(text: object) -> str:
    """A cell that no spreadsheet will run as a formula."""
    cell = str(text)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell[:1] in ("\t", "\r") else cell


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with (
        replacing(path, private=True) as scratch,
        scratch.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file,
    ):
        # Quoted, so that a spreadsheet which splits at semicolons cannot find a formula inside a name.
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)


def write_json(path: Path, record: dict[str, Any]) -> None:
    with replacing(path, private=True) as scratch:
        scratch.write_text(json.dumps(record, indent=1) + "\n")


def write_outputs(folder: Path, trial: Trial, summary: dict[str, Any], by: str, scans: Scans) -> None:
    """Write `FILES`. Only the plot holds no name or face, so the others are private."""
    write_json(folder / "summary.json", summary)
    write_csv(folder / "scores.csv", _score_rows(trial))
    write_csv(folder / "probes.csv", _probe_rows(trial))
    cmc_png = report.cmc_png_of(trial)
    with replacing(folder / "cmc.png") as scratch:
        scratch.write_bytes(cmc_png)
    with replacing(folder / "report.html", private=True) as scratch:
        scratch.write_text(report.render(trial, summary, by, scans, cmc_png), "utf-8", "backslashreplace")


def _score_rows(trial: Trial) -> Iterator[list[object]]:
    yield ["probe", "person", "candidate", "genuine", *map(as_text, trial.scores)]
    candidates = list(map(as_text, trial.people))
    for row, probe in enumerate(trial.probes):
        labels, truth = (as_text(probe.path), as_text(probe.person)), int(trial.truth[row])
        values = np.stack([scores[row] for scores in trial.scores.values()], axis=1).astype(float).round(6)
        for column, scores in enumerate(np.where(np.isnan(values), np.array(None), values).tolist()):
            yield [*labels, candidates[column], int(column == truth), *scores]


def _probe_rows(trial: Trial) -> Iterator[list[object]]:
    yield ["probe", "person", "rank", "best", "score", "named", "error", "member"]
    fused = trial.scores[FUSED]
    for row, (probe, rank) in enumerate(zip(trial.probes, ranks(fused, trial.truth), strict=True)):
        labels, member = (as_text(probe.path), as_text(probe.person)), int(trial.truth[row] >= 0)
        if trial.failed[row]:
            yield [*labels, "", "", "", "", as_text(trial.failures.get(probe.path, "no score")), member]
            continue
        best, named = np.nanargmax(fused[row]), trial.named[row]
        yield [
            *labels,
            int(rank) if np.isfinite(rank) else "",
            as_text(trial.people[best]),
            round(float(fused[row, best]), 6),
            as_text(trial.people[named]) if named >= 0 else "",
            "",
            member,
        ]

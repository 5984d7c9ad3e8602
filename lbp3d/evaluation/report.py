"""A trial as one HTML file, with no script and nothing fetched from elsewhere."""

import base64
import io
import json
from pathlib import Path
from typing import Any

import numpy as np

from lbp3d import __version__
from lbp3d._support.failures import attempt
from lbp3d._support.parallel import ordered_map
from lbp3d.datasets import Entry
from lbp3d.evaluation import plots
from lbp3d.evaluation.described import Scans
from lbp3d.evaluation.metrics import cmc, error_curve, ranks, split_scores
from lbp3d.evaluation.summary import fusion_note, headline, tables
from lbp3d.evaluation.trial import FUSED, Trial
from lbp3d.face.stages import lit
from lbp3d.face.surface import FaceImage
from lbp3d.recipe import Recipe

CMC_LENGTH = 20
_TEMPLATE = Path(__file__).parents[1] / "data" / "report.html"
_PICTURE = Recipe(112, 1.6)
_MOST_ERRORS, _MOST_FAILURES = 12, 200


def cmc_png_of(trial: Trial) -> bytes:
    members, length = trial.truth >= 0, min(CMC_LENGTH, len(trial.people))
    curves = {name: cmc(ranks(scores, trial.truth)[members], length) for name, scores in trial.scores.items()}
    return plots.encoded(plots.cmc_figure(curves), "png")


def render(trial: Trial, summary: dict[str, Any], by: str, scans: Scans, cmc_png: bytes) -> str:
    from jinja2 import Environment, StrictUndefined

    curves = {name: error_curve(*split_scores(scores, trial.truth)) for name, scores in trial.scores.items()}
    figures = {
        "DET curves": plots.det_figure(curves),
        "Score distributions": plots.distribution_figure(
            *split_scores(trial.scores[FUSED], trial.truth),
            trial.decisions.threshold if trial.decisions else None,
        ),
    }
    enrolled = {entry.person: entry for entry in reversed(trial.gallery) if entry.path not in trial.failures}

    def picture(entry: Entry) -> str | None:
        image = attempt(lambda _path: scans.image(entry, _PICTURE), entry.path)
        return _address(_png(image.depth), "png") if isinstance(image, FaceImage) else None

    errors = worst_errors(trial)[:_MOST_ERRORS]
    people = {person for error in errors for person in (error["rival"], error["probe"].person)}
    shown = {error["probe"] for error in errors} | {enrolled[name] for name in people & enrolled.keys()}
    pictures = dict(zip(shown, ordered_map(picture, shown, jobs=scans.jobs), strict=True))
    drawings = {name: _address(plots.encoded(figure, "svg"), "svg+xml") for name, figure in figures.items()}
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(
        _TEMPLATE.read_text("utf-8")
    )
    return template.render(
        version=__version__,
        protocol=summary.get("protocol"),
        headline=headline(summary),
        tables=tables(summary, by),
        fusion_note=fusion_note(summary),
        provenance=json.dumps(summary["provenance"], indent=1, ensure_ascii=False),
        figures={"CMC curves": _address(cmc_png, "png"), **drawings},
        errors=errors,
        picture=pictures.get,
        enrolled=enrolled,
        failures=list(trial.failures.values())[:_MOST_FAILURES],
        failure_count=len(trial.failures),
    )


def worst_errors(trial: Trial) -> list[dict[str, Any]]:
    """Probes that were given a wrong name, then those ranked wrongly; the surest mistakes first."""
    fused, truth = trial.scores[FUSED], trial.truth
    places = ranks(fused, truth)
    misnamed = (trial.named >= 0) & (trial.named != truth)
    errors = []
    for row in np.flatnonzero(misnamed | (np.isfinite(places) & (places > 1))).tolist():
        rival = np.nanargmax(np.where(np.arange(fused.shape[1]) == truth[row], np.nan, fused[row]))
        ranked = np.isfinite(places[row])
        errors.append(
            {
                "probe": trial.probes[row],
                "named": bool(misnamed[row]),
                "rank": int(places[row]) if ranked else None,
                "own_score": float(fused[row, truth[row]]) if ranked else None,
                "rival": trial.people[rival],
                "rival_score": float(fused[row, rival]),
            }
        )
    return sorted(
        errors, key=lambda error: (not error["named"], (error["own_score"] or 0) - error["rival_score"])
    )


def _address(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _png(depth: np.ndarray) -> bytes:
    from PIL import Image

    Image.fromarray(lit(depth, _PICTURE)).convert("L").save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()

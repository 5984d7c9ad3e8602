"""Fitting a model's thresholds to the scans of one's own sensor and people."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from lbp3d._support.files import PathLike
from lbp3d.errors import InputError
from lbp3d.matching.describer import Describer, Shot
from lbp3d.model import Model
from lbp3d.scoring.calibration import fit_scoring
from lbp3d.scoring.features import concatenate


def calibrate(
    scans: Iterable[tuple[str, Shot]],
    model: Model | PathLike | None = None,
    *,
    color: bool = False,
    color_model: Any = None,
    camera: Any = None,
    depth_scale: float | None = None,
    jobs: int | None = None,
    on_scan: Callable[[InputError | None], object] = lambda error: None,
) -> Model:
    """A copy of a model, with its thresholds, fusion weights and bias by pose fitted to these scans.

    Args:
        scans: (name, scan) pairs of five people or more, with several scans each, whom the model was not
            trained on. A scan that cannot be used is left out.
        model: a Model or its file. The default is the bundled one.
        color, color_model, camera, depth_scale: as for `Gallery`.
        jobs: the number of threads. The default is one for each core.
        on_scan: called after each scan, with the reason if it could not be used.
    """
    pairs = list(scans)
    describer = Describer(model, color=color, color_model=color_model, camera=camera, depth_scale=depth_scale)
    results = describer.features_of_each((shot for _, shot in pairs), jobs, on_scan)
    names, rows = [], []
    for (name, _), result in zip(pairs, results, strict=True):
        if not isinstance(result, InputError):
            names.append(name)
            rows.append(result)
    if not rows:
        raise InputError("calibration got no usable scan; give five people or more, with several scans each")
    scoring = fit_scoring(concatenate(rows), np.array(names), base=describer.model.scoring)
    return replace(
        describer.model, scoring=scoring, training=describer.model.training | {"calibration_scans": len(rows)}
    )

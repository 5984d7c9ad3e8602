"""`lbp3d calibrate`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from lbp3d._support.failures import attempt
from lbp3d._support.files import refuse_to_overwrite
from lbp3d._support.parallel import ordered_map
from lbp3d.cli import output
from lbp3d.cli.inputs import named_shots
from lbp3d.cli.options import PATH, jobs_option, overwrite_option
from lbp3d.cli.recognition import describer_options
from lbp3d.errors import InputError
from lbp3d.matching.describer import Describer
from lbp3d.scoring.calibration import fit_scoring
from lbp3d.scoring.features import concatenate


@click.command()
@click.argument("folders", nargs=-1, required=True, type=PATH, metavar="FOLDER...")
@click.option("-o", "--output", "path", type=PATH, required=True, help="The model to write.")
@describer_options
@jobs_option
@overwrite_option
def command(
    folders: tuple[Path, ...], path: Path, options: dict[str, Any], jobs: int | None, overwrite: bool
) -> None:
    """Fit a model's fusion weights and thresholds to FOLDER/<person>/<scans>, and write a new model.

    Give five people or more, with several scans each, whom the model was not trained on.
    """
    import numpy as np

    refuse_to_overwrite(path, overwrite)
    names, scans = zip(*named_shots(folders, None, False, output.note), strict=True)
    describer = Describer(**options).loaded()
    described = ordered_map(partial(attempt, describer.features), scans, jobs=jobs)
    labels, rows = [], []
    for name, features in zip(names, output.progress(described, len(scans), "Reading"), strict=True):
        if isinstance(features, InputError):
            output.failure(features)
        else:
            labels.append(name)
            rows.append(features)
    if not rows:
        raise InputError(f"{folders[0]}: no scan could be used; see the lines above")
    scoring = fit_scoring(concatenate(rows), np.array(labels), base=describer.model.scoring)
    replace(describer.model, scoring=scoring).save(path)
    output.table(
        [(name, f"{stream.weight:.2f}") for name, stream in scoring.streams.items()], ("stream", "weight")
    )
    people = output.count(len(set(labels)), "person", "people")
    output.say(f"Calibrated on {output.count(len(rows), 'scan')} of {people}. Use it with -m {path}")
    output.finish(len(rows) < len(scans))

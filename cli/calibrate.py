"""`lbp3d calibrate`."""

from pathlib import Path
from typing import Any

import click

from lbp3d._support.files import refuse_to_overwrite
from lbp3d.cli import output
from lbp3d.cli.inputs import named_shots
from lbp3d.cli.options import PATH, jobs_option, overwrite_option
from lbp3d.cli.progress import scan_progress
from lbp3d.cli.recognition import describer_options
from lbp3d.matching.calibrate import calibrate


@click.command()
@click.argument("folders", nargs=-1, required=True, type=PATH, metavar="FOLDER...")
@click.option("-o", "--output", "path", type=PATH, required=True, help="The model to write.")
@describer_options
@jobs_option
@overwrite_option
def command(
    folders: tuple[Path, ...], path: Path, options: dict[str, Any], jobs: int | None, overwrite: bool
) -> None:
    """Fit a model's thresholds and pose bias to FOLDER/<person>/<scans>, and write a new model.

    Give five people or more, with several scans each, whom the model was not trained on.
    """
    refuse_to_overwrite(path, overwrite)
    scans = named_shots(folders, None, False, output.note)
    with scan_progress(len(scans), "Reading") as on_scan:
        model = calibrate(scans, jobs=jobs, on_scan=on_scan, **options)
    model.save(path)
    used = model.training["calibration_scans"]
    output.say(f"Calibrated on {output.count(used, 'scan')}. Use it with -m {path}")
    output.finish(used < len(scans))

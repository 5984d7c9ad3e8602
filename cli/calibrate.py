"""`lbp3d calibrate`."""

from pathlib import Path
from typing import Any

import click

from lbp3d._support.files import refuse_to_overwrite
from lbp3d.cli import output
from lbp3d.cli.inputs import named_shots
from lbp3d.cli.options import PATH, jobs_option, overwrite_option
from lbp3d.cli.recognition import describer_options
from lbp3d.errors import InputError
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
    """Fit a model's thresholds to FOLDER/<person>/<scans>, and write a new model.

    Give five people or more, with several scans each, whom the model was not trained on.
    """
    refuse_to_overwrite(path, overwrite)
    scans, failures = named_shots(folders, None, False, output.note), []
    with output.progress_bar(len(scans), "Reading") as advance:

        def report(error: InputError | None) -> None:
            advance(1)
            if error:
                failures.append(error)
                output.failure(error)

        model = calibrate(scans, jobs=jobs, on_scan=report, **options)
    model.save(path)
    output.say(f"Calibrated on {output.count(len(scans) - len(failures), 'scan')}. Use it with -m {path}")
    output.finish(failures)

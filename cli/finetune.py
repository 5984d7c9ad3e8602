"""`lbp3d finetune`."""

from pathlib import Path
from typing import Any

import click

from lbp3d.cli.options import PATH, descriptor_option
from lbp3d.cli.training import WATCHER, report, training_options
from lbp3d.models.training import TrainingOptions, finetune


@click.command("finetune")
@click.option(
    "--from", "base", type=PATH, metavar="MODEL", help="Where to start.  [default: the bundled model]"
)
@click.option(
    "--arch",
    "architecture",
    default="compact",
    metavar="MODULE:NAME",
    help="Your own network, if the starting model has one.",
)
@descriptor_option
@training_options
@click.option("--freeze", type=click.IntRange(0), metavar="N", help="Keep the first N layers as they are.")
def command(stores: tuple[Path, ...], path: Path, base: Path | None, as_json: bool, **options: Any) -> None:
    """Teach a trained model the people of one or more stores, with a new classifier.

    A run that was stopped resumes from its checkpoints when the command is repeated.
    """
    report(finetune(stores, path, TrainingOptions(**options), WATCHER, base=base), path, as_json)

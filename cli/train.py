"""`lbp3d train`."""

from pathlib import Path
from typing import Any

import click

from lbp3d.cli.training import report, training_options, watcher
from lbp3d.models.options import ARCHITECTURES, TrainingOptions


@click.command("train")
@click.option(
    "--arch",
    "architecture",
    type=click.Choice(ARCHITECTURES),
    default="compact",
    help="The network.  [default: compact]",
)
@training_options
@click.option(
    "--transfer/--no-transfer",
    default=True,
    help="Start the deep network's depth stream from its colour stream.  [default: transfer]",
)
def command(stores: tuple[Path, ...], path: Path, as_json: bool, **options: Any) -> None:
    """Train a model from scratch on one or more stores.

    A run that was stopped goes on from its checkpoints when the command is repeated.
    """
    from lbp3d.models.training.api import train

    report(train(stores, path, TrainingOptions(**options), watcher()), path, as_json)

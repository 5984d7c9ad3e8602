"""`lbp3d train`."""

from pathlib import Path
from typing import Any

import click

from lbp3d.cli.training import WATCHER, ChoiceOrOwn, report, training_options
from lbp3d.models.options import ARCHITECTURES
from lbp3d.models.training import TrainingOptions, train


@click.command("train")
@click.option(
    "--arch",
    "architecture",
    type=ChoiceOrOwn(ARCHITECTURES),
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

    A run that was stopped resumes from its checkpoints when the command is repeated.
    """
    report(train(stores, path, TrainingOptions(**options), WATCHER), path, as_json)

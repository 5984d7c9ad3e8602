"""What the commands that compare faces share."""

import functools
from collections.abc import Callable
from typing import Any

import click

from lbp3d.cli import output
from lbp3d.cli.options import PATH, model_option, reading_options
from lbp3d.matching.describer import Describer
from lbp3d.scoring.features import Enrolled


def gallery_option(*, required: bool) -> Callable[..., Any]:
    default = "" if required else "  [default: the model's own classes]"
    return click.option(
        "-g", "--gallery", "gallery_path", type=PATH, required=required, help=f"The gallery file.{default}"
    )


rate_option = click.option(
    "--false-match-rate",
    type=click.FloatRange(1e-12, 1, max_open=True),
    default=0.01,
    show_default=True,
    metavar="RATE",
    help="The share of strangers' scans that may be taken for someone.",
)
color_model_option = click.option(
    "--color-model",
    metavar="MODEL",
    help="An ONNX face embedder for colour: a file, a folder or a hub name. Implies --color.",
)


def describer_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the model and the reading options, and pass them on as `options`: the arguments of `Gallery`."""

    @model_option
    @reading_options
    @color_model_option
    @functools.wraps(command)
    def with_options(*args: Any, model_path: Any, reading: Any, color_model: str | None, **rest: Any) -> Any:
        options = {"model": model_path, "color_model": color_model, **vars(reading)}
        return command(*args, options=options, **rest)

    return with_options


def note_missing_color(describer: Describer, enrolled: Enrolled) -> None:
    if describer.color and "color" not in enrolled.features:
        output.note("Nobody was enrolled with colour, so depth alone is used; enrol a gallery with --color.")

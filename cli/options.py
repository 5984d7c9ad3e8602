"""Options that several commands share."""

import functools
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from lbp3d.cli.output import announce_compiling
from lbp3d.readers import scan_files
from lbp3d.readers.cameras import check_camera
from lbp3d.readers.options import Reading
from lbp3d.streams import register_descriptor

# Whether a path can be read is left to the readers: a missing input is exit status 1, not wrong usage.
PATH = click.Path(path_type=Path, readable=False)

jobs_option = click.option(
    "-j", "--jobs", type=click.IntRange(1, 1024), metavar="N", help="Threads to use.  [default: every core]"
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace the output if it exists.")
descriptor_option = click.option(
    "--descriptor",
    multiple=True,
    expose_value=False,
    callback=lambda _context, _parameter, references: list(map(register_descriptor, references)),
    metavar="MODULE:NAME",
    help="Your own descriptor, if the model was trained with one.",
)
aligned_option = click.option(
    "--aligned", is_flag=True, help="The inputs are depth images that are already normalised."
)
recipe_option = click.option(
    "--recipe",
    "recipe_name",
    metavar="RECIPE",
    default="default",
    show_default=True,
    help="The size, crop and descriptor settings: default, paper, deep, or a YAML or JSON file.",
)


def model_option(command: Callable[..., Any]) -> Callable[..., Any]:
    text = "A trained model.  [default: the bundled one]"
    return click.option("-m", "--model", "model_path", type=PATH, help=text)(descriptor_option(command))


def _positive(_context: click.Context, _parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise click.BadParameter(f"must be a positive number, not {value}")
    return value


def without_companions(paths: Sequence[Path]) -> list[Path]:
    """Drop the colour, camera and landmark files that a wildcard catches beside scans."""
    kept = set(scan_files(path for path in paths if path.is_file()))
    return [path for path in paths if path in kept or not path.is_file()]


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --camera, --depth-scale and --color, and pass them on as one argument, `reading`."""

    @click.option(
        "--camera",
        metavar="CAMERA",
        help="Intrinsics: a file, fx,fy,cx,cy or a camera's name.  [default: the nearest camera.json]",
    )
    @click.option(
        "--depth-scale",
        type=float,
        callback=_positive,
        metavar="MM",
        help="Millimetres in one unit of the files.  [default: the camera's own, mm or metres]",
    )
    @click.option("--color", is_flag=True, help="Use colour as well as depth.")
    @functools.wraps(command)
    def with_reading(
        *args: Any, camera: str | None, depth_scale: float | None, color: bool, **rest: Any
    ) -> Any:
        if camera is not None:
            check_camera(camera)
        announce_compiling()
        return command(*args, reading=Reading(camera, depth_scale, color), **rest)

    return with_reading

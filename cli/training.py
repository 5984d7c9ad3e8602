"""What `train` and `finetune` share: their options, and how a run is shown."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from lbp3d.cli import output
from lbp3d.cli.options import PATH, jobs_option, json_option, overwrite_option
from lbp3d.models.options import AUGMENTATIONS, LOSSES, MAX_BATCH, is_own
from lbp3d.models.training import Trained, Watcher, work_folder
from lbp3d.streams import STREAMS

_POSITIVE = click.IntRange(1)
_MOST_EPOCH_LINES = 10


class ChoiceOrOwn(click.Choice):
    """One of the choices, or the `module:name` of the user's own code."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value if is_own(value) else super().convert(value, param, ctx)

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return f"[{'|'.join([*self.choices, 'MODULE:NAME'])}]"


def _streams(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> tuple | None:
    names = (name.strip() for value in values for name in value.split(","))
    return tuple(ChoiceOrOwn(STREAMS, False).convert(name, parameter, context) for name in names) or None


_OPTIONS = [
    click.argument("stores", nargs=-1, required=True, type=PATH, metavar="STORE..."),
    click.option(
        "-o", "--output", "path", type=PATH, required=True, metavar="MODEL", help="The file to write."
    ),
    click.option(
        "--streams",
        multiple=True,
        callback=_streams,
        metavar="A,B",
        help=f"Some of {', '.join(STREAMS)}, and your own descriptors as MODULE:NAME.",
    ),
    click.option("--loss", type=ChoiceOrOwn(LOSSES), help="The loss.  [default: that of the architecture]"),
    click.option(
        "--epochs",
        type=_POSITIVE,
        metavar="N",
        help="Passes over the stores, for each stream.  [default: until a small store is learnt]",
    ),
    click.option("--steps", type=_POSITIVE, metavar="N", help="Batches in an epoch.  [default: one pass]"),
    click.option("--batch-size", type=click.IntRange(2, MAX_BATCH), metavar="N", help="Images in a batch."),
    click.option(
        "--learning-rate", type=click.FloatRange(1e-9, 10), metavar="RATE", help="The highest rate."
    ),
    click.option(
        "--augment",
        type=click.Choice(AUGMENTATIONS),
        help="How much to vary each image.  [default: strong for small stores]",
    ),
    click.option(
        "--validation",
        type=click.FloatRange(0, 0.5),
        default=0.1,
        show_default=True,
        metavar="SHARE",
        help="The share of the scans, or of the people, to hold out.",
    ),
    click.option(
        "--embedding-only/--classes",
        default=None,
        help="Keep no people in the model, or keep them.  [default: keep fewer than 1,000]",
    ),
    click.option(
        "--turned-views/--frontal-views",
        default=None,
        help="Also train on the views of `extract --rotate`.  [default: only where they help]",
    ),
    click.option("--paper-solver", is_flag=True, help="Train the deep network with its paper's SGD."),
    click.option("--separate-people", is_flag=True, help="One name in two stores is two people."),
    click.option(
        "--seed",
        type=click.IntRange(0, 2**32 - 1),
        default=0,
        metavar="N",
        help="Seeds the weights and batches.  [default: 0]",
    ),
    click.option(
        "--resume", is_flag=True, help="Resume from the checkpoints, also to more epochs or streams."
    ),
    overwrite_option,
    jobs_option,
    json_option,
]


def training_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def _print_epoch(stream: str, row: dict[str, Any], epochs: int, _snapshot: object) -> None:
    # Short epochs would flood the screen; long ones are each worth a line.
    if row["epoch"] == epochs or row["epoch"] % max(1, epochs // _MOST_EPOCH_LINES) == 0:
        held_out = "" if row["validation_rank1"] is None else f", held out {row['validation_rank1']:.1%}"
        output.note(
            f"{stream} {row['epoch']}/{epochs}: loss {row['loss']:.3f}, accuracy {row['accuracy']:.1%}"
            f"{held_out}, {row['images_per_second']:,.0f} images/s"
        )


WATCHER = Watcher(output.note, output.progress_bar, _print_epoch)


def report(trained: Trained, path: Path, as_json: bool) -> None:
    model, curves = trained
    people = len(model.classes.names) if model.classes else 0
    if as_json:
        last = {stream: rows[-1] for stream, rows in curves.items()}
        output.json_line(
            {"model": path, "architecture": model.architecture, "people": people, "streams": last}
        )
        return
    knows = output.count(people, "person", "people") if people else "embedding only"
    output.say(f"Saved {path}: {model.architecture} networks for {', '.join(curves)}; {knows}")
    output.say(f"Curves and checkpoints are in {work_folder(path)}")

"""What the commands that compare faces share."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import click

from lbp3d.cli import output
from lbp3d.cli.options import PATH, model_option, reading_options
from lbp3d.errors import InputError
from lbp3d.matching.describer import Describer
from lbp3d.matching.enrolment import Outcome
from lbp3d.matching.gallery import Gallery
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
force_option = click.option(
    "--force",
    is_flag=True,
    help="Take scans that seem to be someone else's, show several faces, or are unfit.",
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


def note_outdated(gallery: Gallery) -> None:
    if gallery.is_outdated:
        color = " --color" if gallery.describer.color else ""
        output.note(
            f"{gallery.path} is from another model or release, so each start describes its faces again. "
            f"Run `lbp3d gallery update{color}` with this model to save that work."
        )


def report_enrolments(gallery: Gallery, outcomes: Iterable[tuple[str, Outcome]], as_json: bool) -> None:
    """Print what became of each scan, and end with status 1 if any failed."""
    tally: Counter[str] = Counter()
    without_color = []
    for scan, outcome in outcomes:
        if isinstance(outcome, InputError):
            tally["failed"] += 1
            output.failure(outcome)
        else:
            tally[outcome.outcome] += 1
            without_color += [] if outcome.color else [scan]
        if as_json:
            output.json_line(
                {"scan": scan, "error": str(outcome)}
                if isinstance(outcome, InputError)
                else outcome.to_dict()
            )
    if gallery.describer.color and without_color:
        output.note(
            f"No colour was found for {output.count(len(without_color), 'scan')}, such as "
            f"{without_color[0]}, so depth alone is enrolled. Save each picture beside its frame as "
            "NAME.color.png, and enrol again."
        )
    if not as_json:
        counts = gallery.scan_counts
        done = ", ".join(f"{number:,} {outcome}" for outcome, number in sorted(tally.items())) or "none"
        holds = (
            f"{output.count(sum(counts.values()), 'scan')} of {output.count(len(counts), 'person', 'people')}"
        )
        output.say(f"Scans: {done}. {gallery.path} holds {holds}." if counts else f"Scans: {done}.")
    output.finish(tally["failed"])

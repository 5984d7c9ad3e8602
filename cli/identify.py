"""`lbp3d identify`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from lbp3d._support.failures import attempt
from lbp3d._support.parallel import ordered_map
from lbp3d.cli import output
from lbp3d.cli.inputs import shots_in
from lbp3d.cli.options import PATH, jobs_option, json_option
from lbp3d.cli.recognition import describer_options, gallery_option, note_missing_color, rate_option
from lbp3d.errors import InputError
from lbp3d.matching.describer import Describer, shot_name
from lbp3d.matching.gallery import Gallery
from lbp3d.scoring.answer import Identification
from lbp3d.scoring.matcher import Matcher


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="SCAN...")
@gallery_option(required=False)
@click.option(
    "--top",
    type=click.IntRange(1),
    default=5,
    show_default=True,
    metavar="N",
    help="How many candidates to list.",
)
@rate_option
@click.option("--clip", is_flag=True, help="Fuse the frames that share a folder into one face.")
@describer_options
@jobs_option
@json_option
def command(
    paths: tuple[Path, ...],
    gallery_path: Path | None,
    top: int,
    false_match_rate: float,
    clip: bool,
    options: dict[str, Any],
    jobs: int | None,
    as_json: bool,
) -> None:
    """Name the person in each scan, or say unknown. A folder stands for the scans in it."""
    if gallery_path is None and options["model"] is None:
        raise click.UsageError("Give a gallery with -g, or with -m a model that has classes of its own.")
    shots = shots_in(paths, clip)
    describer, matcher = _known_people(gallery_path, options)
    note_missing_color(describer, matcher.enrolled)

    def identify(shot: Any) -> Identification:
        return matcher.identify(describer.features(shot), top=top, false_match_rate=false_match_rate)

    failed = False
    answers = output.progress(
        ordered_map(partial(attempt, identify), shots, jobs=jobs), len(shots), "Identifying"
    )
    for scan, answer in zip(map(shot_name, shots), answers, strict=True):
        if isinstance(answer, InputError):
            failed = True
            output.failure(answer)
            if as_json:
                output.json_line({"scan": scan, "error": str(answer)})
        elif as_json:
            record = {"scan": scan, "identity": answer.identity, "threshold": answer.threshold}
            output.json_line(
                record | {"candidates": [candidate._asdict() for candidate in answer.candidates]}
            )
        else:
            ranked = ", ".join(f"{name} {score:z.1f}" for name, score in answer.candidates)
            output.say(
                f"{scan}: {answer.identity or 'unknown'}  (threshold {answer.threshold:.1f}; {ranked})"
            )
    output.finish(failed)


def _known_people(gallery_path: Path | None, options: dict[str, Any]) -> tuple[Describer, Matcher]:
    if gallery_path is None:
        describer = Describer(**options).loaded()
        if describer.model.classes is None:
            raise InputError(f"{options['model']}: has no classes of its own; give a gallery with -g")
        return describer, Matcher(describer.model.scoring, describer.model.classes)
    gallery = Gallery(gallery_path, **options)
    if gallery.is_outdated:
        color = " --color" if gallery.describer.color else ""
        output.note(
            f"{gallery_path} was made by another model or release; "
            f"`lbp3d gallery update{color}` with this model saves embedding it again."
        )
    return gallery.describer, gallery.matcher()

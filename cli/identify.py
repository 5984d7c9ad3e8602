"""`lbp3d identify`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from lbp3d._support.failures import attempt
from lbp3d._support.parallel import ordered_map
from lbp3d.cli import output
from lbp3d.cli.inputs import shots_in
from lbp3d.cli.options import PATH, jobs_option, json_option
from lbp3d.cli.recognition import (
    describer_options,
    gallery_option,
    note_missing_color,
    note_outdated,
    rate_option,
)
from lbp3d.errors import InputError
from lbp3d.matching.describer import Describer, shot_name
from lbp3d.matching.gallery import Gallery
from lbp3d.matching.identification import identify_faces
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
@click.option("--all-faces", is_flag=True, help="Answer for every face in a scan, and not only the nearest.")
@describer_options
@jobs_option
@json_option
def command(
    paths: tuple[Path, ...],
    gallery_path: Path | None,
    top: int,
    false_match_rate: float,
    clip: bool,
    all_faces: bool,
    options: dict[str, Any],
    jobs: int | None,
    as_json: bool,
) -> None:
    """Name the person in each scan, or say unknown. A folder stands for the scans in it."""
    if gallery_path is None and options["model"] is None:
        raise click.UsageError("Give a gallery with -g, or with -m a model that has classes of its own.")
    if clip and all_faces:
        raise click.UsageError(
            "--all-faces takes single frames; follow people through several with `lbp3d watch`."
        )
    shots = shots_in(paths, clip)
    search = partial(_search_in(gallery_path, options, all_faces), top=top, false_match_rate=false_match_rate)
    outcomes = output.progress(
        ordered_map(partial(attempt, search), shots, jobs=jobs), len(shots), "Identifying"
    )
    failed = False
    for scan, answers in zip(map(shot_name, shots), outcomes, strict=True):
        if isinstance(answers, InputError):
            failed = True
            output.failure(answers)
            if as_json:
                output.json_line({"scan": scan, "error": str(answers)})
            continue
        for answer in answers:
            if as_json:
                output.json_line({"scan": scan, **answer.to_dict()})
            else:
                output.say(f"{scan}: {_in_words(answer)}")
    output.finish(failed)


def _search_in(
    gallery_path: Path | None, options: dict[str, Any], all_faces: bool
) -> Callable[..., list[Identification]]:
    """The people are loaded now, so that a fault in them is not blamed on every scan."""
    if gallery_path is None:
        describer = Describer(**options).loaded()
        if describer.model.classes is None:
            raise InputError(f"{options['model']}: has no classes of its own; give a gallery with -g")
        matcher = Matcher(describer.model.scoring, describer.model.classes)
        note_missing_color(describer, matcher.enrolled)
        return partial(identify_faces, describer, matcher, all_faces=all_faces)
    gallery = Gallery(gallery_path, create=False, **options)
    note_outdated(gallery)
    note_missing_color(gallery.describer, gallery.matcher().enrolled)
    return (
        gallery.identify_all if all_faces else lambda shot, **settings: [gallery.identify(shot, **settings)]
    )


def _in_words(answer: Identification) -> str:
    verdict = answer.identity or f"unknown ({answer.reason})"
    ranked = ", ".join(f"{name} {score:z.1f}" for name, score in answer.candidates)
    text = f"{verdict}  (threshold {answer.threshold:.1f}; {ranked})"
    if (face := answer.face) is None:
        return text
    place = (
        "" if face.box is None else "box {},{},{},{}, ".format(*face.box) + f"{face.distance / 1000:.2f} m, "
    )
    return f"{text}  [{place}yaw {face.yaw:z.0f}, pitch {face.pitch:z.0f}, quality {face.quality:.2f}]"

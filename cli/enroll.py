"""`lbp3d enroll`."""

from pathlib import Path
from typing import Any

import click

from lbp3d._support.files import refuse_read_only
from lbp3d.cli import output
from lbp3d.cli.inputs import named_shots
from lbp3d.cli.options import PATH, jobs_option, json_option
from lbp3d.cli.recognition import describer_options, force_option, gallery_option, report_enrolments
from lbp3d.errors import InputError
from lbp3d.face.surface import Face
from lbp3d.live.guide import EnrolmentGuide
from lbp3d.matching.describer import Shot, shot_name
from lbp3d.matching.gallery import Gallery
from lbp3d.matching.names import clean_name
from lbp3d.readers.options import Reading
from lbp3d.readers.recordings import open_source


@click.command()
@click.argument(
    "paths", nargs=-1, type=PATH, metavar="FOLDER... | --name NAME SCAN... | --name NAME --from SOURCE"
)
@gallery_option(required=True)
@click.option("--name", help="Enrol all the scans as this one person.")
@click.option(
    "--from",
    "source",
    metavar="SOURCE",
    help="Guide the person to a few good views, from a camera, a recording or a folder of frames.",
)
@click.option("--clip", is_flag=True, help="Fuse each person's frames into one face.")
@click.option(
    "--replace", is_flag=True, help="Remove each person's earlier scans once their new ones are saved."
)
@force_option
@describer_options
@jobs_option
@json_option
def command(
    paths: tuple[Path, ...],
    gallery_path: Path,
    name: str | None,
    source: str | None,
    clip: bool,
    replace: bool,
    force: bool,
    options: dict[str, Any],
    jobs: int | None,
    as_json: bool,
) -> None:
    """Add people to a gallery, from FOLDER/<person>/<scans> or by name. No training is needed."""
    if source is None and not paths:
        raise click.UsageError("Give a folder of people, or --name with scans or with --from.")
    if source is not None and (name is None or paths or clip):
        raise click.UsageError("--from needs --name, and takes no scans and no --clip.")
    gallery = Gallery(gallery_path, **options)
    if source is not None and name is not None:
        name = clean_name(name)
        refuse_read_only(gallery_path)
        shots: list[tuple[str, Shot]] = [
            (name, face) for face in _guided_views(source, gallery.describer.loaded().reading)
        ]
    else:
        shots = named_shots(paths, name, clip, output.note)
    if gallery.is_outdated:
        output.note(f"{gallery_path} was made by another model or release; describing its faces again.")
    outcomes = output.progress(
        gallery.enrolling(shots, jobs=jobs, force=force, replace=replace), len(shots), "Enrolling"
    )
    report_enrolments(gallery, zip((shot_name(shot) for _, shot in shots), outcomes, strict=True), as_json)


def _guided_views(source: str, reading: Reading) -> list[Face]:
    guide, shown = EnrolmentGuide(reading), None
    with open_source(source, reading) as frames:
        for frame in frames:
            if (hint := guide.update(frame.scan, time=frame.time)) != shown:
                output.note(hint)
                shown = hint
            if guide.is_done:
                break
    if not guide.faces:
        raise InputError(f"{source}: ended before a good view from the front; the last hint was to {shown}")
    return guide.faces

"""`lbp3d enroll`."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from lbp3d.cli import output
from lbp3d.cli.inputs import named_shots
from lbp3d.cli.options import PATH, jobs_option, json_option
from lbp3d.cli.recognition import describer_options, gallery_option
from lbp3d.errors import InputError
from lbp3d.matching.describer import shot_name
from lbp3d.matching.gallery import Gallery


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="FOLDER... | --name NAME SCAN...")
@gallery_option(required=True)
@click.option("--name", help="Enrol all the scans as this one person.")
@click.option("--clip", is_flag=True, help="Fuse each person's frames into one face.")
@describer_options
@jobs_option
@json_option
def command(
    paths: tuple[Path, ...],
    gallery_path: Path,
    name: str | None,
    clip: bool,
    options: dict[str, Any],
    jobs: int | None,
    as_json: bool,
) -> None:
    """Add people to a gallery, from FOLDER/<person>/<scans> or by name. No training is needed."""
    shots = named_shots(paths, name, clip, output.note)
    gallery = Gallery(gallery_path, **options)
    if gallery.is_outdated:
        output.note(f"{gallery_path} was made by another model or release; embedding its faces again.")
    tally: Counter[str] = Counter()
    outcomes = output.progress(gallery.enrolling(shots, jobs=jobs), len(shots), "Enrolling")
    for (_, shot), outcome in zip(shots, outcomes, strict=True):
        if isinstance(outcome, InputError):
            tally["failed"] += 1
            output.failure(outcome)
            record = {"error": str(outcome)}
        else:
            tally[outcome.outcome] += 1
            record = {"name": outcome.name, "outcome": outcome.outcome}
            if outcome.outcome == "updated":
                output.note(f"{outcome.source} has changed; it replaces the earlier scan of {outcome.name}.")
        if as_json:
            output.json_line({"scan": shot_name(shot), **record})
    if not as_json:
        counts = gallery.scan_counts
        done = ", ".join(f"{number:,} {outcome}" for outcome, number in sorted(tally.items()))
        holds = (
            f"{output.count(sum(counts.values()), 'scan')} of {output.count(len(counts), 'person', 'people')}"
        )
        output.say(f"Scans: {done}. {gallery_path} holds {holds}." if counts else f"Scans: {done}.")
    output.finish(tally["failed"])

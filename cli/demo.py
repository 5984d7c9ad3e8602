"""`lbp3d demo`."""

import shlex
from pathlib import Path

import click

from lbp3d import demo
from lbp3d.cli import output
from lbp3d.cli.options import PATH, overwrite_option


@click.command()
@click.option(
    "-o",
    "--output",
    "folder",
    type=PATH,
    default="lbp3d-demo",
    show_default=True,
    help="The folder for the scans and results.",
)
@overwrite_option
def command(folder: Path, overwrite: bool) -> None:
    """Enrol simulated people from one scan each, identify them and some strangers, and draw the result."""

    demo.copy_samples(folder, overwrite)
    output.note(f"Enrolling the people in {folder / 'gallery'}")
    output.announce_compiling()
    gallery = demo.enroll_members(folder)
    output.note(f"Identifying the scans in {folder / 'probes'} and {folder / 'strangers'}")
    visits = demo.receive_visitors(folder, gallery)
    output.table(
        [
            (
                visit.scan,
                visit.truth or "a stranger",
                visit.answer.identity or "unknown",
                f"{visit.answer.score:z.1f}",
            )
            for visit in visits
        ],
        ("scan", "truth", "answer", "score"),
    )
    members = [visit.is_right for visit in visits if visit.truth]
    strangers = [visit.is_right for visit in visits if not visit.truth]
    output.say("")
    output.say(f"Named {sum(members)} of {len(members)} scans of {len(gallery)} enrolled people correctly.")
    output.say(f"Said unknown to {sum(strangers)} of {len(strangers)} strangers.")
    demo.draw(visits, folder / demo.PICTURE)
    output.say(f"Picture: {folder / demo.PICTURE}")
    output.say(f"Try: {shlex.join(['lbp3d', 'identify', str(visits[0].scan), '-g', str(gallery.path)])}")

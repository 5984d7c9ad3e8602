"""`lbp3d demo`."""

import shlex
from pathlib import Path

import click

from lbp3d import demo
from lbp3d.cli import output
from lbp3d.cli.options import PATH, overwrite_option
from lbp3d.live.tracker import Tracker
from lbp3d.live.watch import watch
from lbp3d.matching.gallery import Gallery
from lbp3d.readers.recordings import open_source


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
@click.option("--live", is_flag=True, help="Watch a simulated recording, in place of single scans.")
@overwrite_option
def command(folder: Path, live: bool, overwrite: bool) -> None:
    """Enrol simulated people from one scan each, identify them and some strangers, and draw the result."""
    demo.copy_samples(folder, overwrite)
    output.note(f"Enrolling the people in {folder / 'gallery'}")
    output.announce_compiling()
    gallery = demo.enroll_members(folder)
    try_next = _watch(folder, gallery, overwrite) if live else _identify(folder, gallery)
    output.say(f"Try: {shlex.join(['lbp3d', *try_next, '-g', str(gallery.path)])}")


def _watch(folder: Path, gallery: Gallery, overwrite: bool) -> list[str]:
    output.note(f"Simulating a recording in {folder / demo.WALK}")
    walk = demo.record_walk(folder, overwrite)
    output.say(demo.WALK_STORY)
    with open_source(walk) as source:
        for step in watch(source, Tracker(gallery)):
            if step.error:
                raise step.error
            for event in step.events:
                output.say(event)
    return ["watch", str(walk), "--json"]


def _identify(folder: Path, gallery: Gallery) -> list[str]:
    output.note(f"Identifying the scans in {folder / 'probes'} and {folder / 'strangers'}")
    probes = demo.identify_probes(folder, gallery)
    rows = [
        (scan, truth or "a stranger", answer.identity or "unknown", f"{answer.score:z.1f}")
        for scan, truth, _, answer in probes
    ]
    output.table(rows, ("scan", "truth", "answer", "score"))
    members = [probe.is_right for probe in probes if probe.truth]
    strangers = [probe.is_right for probe in probes if not probe.truth]
    output.say("")
    output.say(f"Named {sum(members)} of {len(members)} scans of {len(gallery)} enrolled people correctly.")
    output.say(f"Said unknown to {sum(strangers)} of {len(strangers)} strangers.")
    demo.draw(probes, folder / demo.PICTURE)
    output.say(f"Picture: {folder / demo.PICTURE}")
    return ["identify", str(probes[0].scan)]

"""`lbp3d watch`."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event
from typing import Any

import click

from lbp3d._support.files import refuse_to_overwrite
from lbp3d.cli import output
from lbp3d.cli.options import PATH, json_option, overwrite_option
from lbp3d.cli.recognition import describer_options, gallery_option, rate_option
from lbp3d.live.tracker import Tracker
from lbp3d.live.video import video_writer
from lbp3d.live.watch import watch
from lbp3d.matching.gallery import Gallery
from lbp3d.readers.recordings import open_source

_MOST_ERRORS_IN_A_ROW = 3

topic_option = click.option(
    "--topic", metavar="TOPIC", help="The depth topic of a ROS bag.  [default: the one that is found]"
)


@click.command()
@click.argument("source_name", metavar="SOURCE")
@gallery_option(required=True)
@rate_option
@click.option("--video", type=PATH, help="Write the frames, with boxes and names, to this .mp4 file.")
@overwrite_option
@topic_option
@describer_options
@json_option
def command(
    source_name: str,
    gallery_path: Path,
    false_match_rate: float,
    video: Path | None,
    overwrite: bool,
    topic: str | None,
    options: dict[str, Any],
    as_json: bool,
) -> None:
    """Print one line when a visitor is named, and one when they leave.

    SOURCE is a folder of frames, a recording (.bag, .db3, .mcap, .mkv or .r3d), or `realsense` for a camera.
    The false-match rate is for each visit, however long.
    """
    gallery = Gallery(gallery_path, create=False, **options)
    tracker = Tracker(gallery, false_match_rate=false_match_rate)
    failures = errors_in_a_row = 0
    with ExitStack() as stack:
        source = stack.enter_context(open_source(source_name, gallery.describer.reading, topic=topic))
        if video:
            refuse_to_overwrite(video, overwrite)
            add_to_video = stack.enter_context(video_writer(video))
        stop = stack.enter_context(_stopping_in_order())
        for step in watch(source, tracker, stop):
            for event in step.events:
                output.json_line(event.to_dict()) if as_json else output.say(event)
            if step.frame and video:
                add_to_video(step.frame, step.visits)
            errors_in_a_row = errors_in_a_row + 1 if step.error else 0
            failures += bool(step.error)
            if 0 < errors_in_a_row <= (1 if source.is_live else _MOST_ERRORS_IN_A_ROW):
                output.failure(step.error)
    if failures > _MOST_ERRORS_IN_A_ROW and not source.is_live:
        output.note(f"{output.count(failures, 'frame')} could not be used.")
    if stop.is_set() and not source.is_live:
        raise click.exceptions.Exit(128 + signal.SIGINT)
    output.finish(failures and not source.is_live)


@contextmanager
def _stopping_in_order() -> Iterator[Event]:
    """Make the first Ctrl-C or SIGTERM only set a flag, so that visits end and the video is kept."""
    stop = Event()
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def ask_to_stop(*_: object) -> None:
        stop.set()
        restore()

    for number in before:
        signal.signal(number, ask_to_stop)
    try:
        yield stop
    finally:
        restore()

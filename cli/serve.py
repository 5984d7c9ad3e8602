"""`lbp3d serve`."""

import os
import secrets
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from lbp3d._support.extras import require_extra
from lbp3d.cli import output
from lbp3d.cli.recognition import describer_options, gallery_option, rate_option
from lbp3d.cli.watch import topic_option
from lbp3d.matching.gallery import Gallery
from lbp3d.readers.recordings import open_source
from lbp3d.server.live_view import LiveView


@click.command()
@gallery_option(required=True)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    metavar="N",
    help="The port on 127.0.0.1, or 0 for any free one.",
)
@click.option(
    "--source",
    metavar="SOURCE",
    help="Watch this camera, recording or folder of frames, and serve its events and a page.",
)
@topic_option
@rate_option
@describer_options
def command(
    gallery_path: Path,
    port: int,
    source: str | None,
    topic: str | None,
    false_match_rate: float,
    options: dict[str, Any],
) -> None:
    """Offer identify, verify, enrol, list and remove over HTTP, on 127.0.0.1.

    Clients send `Authorization: Bearer TOKEN`. The token is LBP3D_TOKEN, or else is made and printed.
    """
    require_extra("serve", "lbp3d serve", "fastapi", "python_multipart", "uvicorn")
    from lbp3d.server.app import create_app
    from lbp3d.server.run import listening_socket, run

    gallery = Gallery(gallery_path, **options)
    gallery.describer.require_faces()
    given_token = os.environ.get("LBP3D_TOKEN", "").strip()
    token = given_token or secrets.token_urlsafe(24)
    with listening_socket(port) as listener:
        open_frames = partial(open_source, source, gallery.describer.reading, topic=topic) if source else None
        view = LiveView(open_frames, gallery, false_match_rate) if open_frames else None
        address = "http://{}:{}".format(*listener.getsockname())
        output.say(f"Listening on {address}")
        if not given_token:  # One that was given may be kept for long, so it stays out of logs.
            output.say(f"Token: {token}")
        if view:
            output.say(f"Page: {address}/" + ("" if given_token else f"#token={quote(token)}"))
        if not gallery_path.exists():
            output.note(f"{gallery_path} does not exist yet; the first enrolment makes it.")
        run(create_app(gallery, token, false_match_rate, view), listener, view)

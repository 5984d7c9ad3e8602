"""`lbp3d embed`."""

from pathlib import Path
from typing import Any

import click

from lbp3d._support.files import refuse_to_overwrite
from lbp3d.cli import output
from lbp3d.cli.inputs import shots_in
from lbp3d.cli.options import PATH, jobs_option, overwrite_option
from lbp3d.cli.progress import scan_progress
from lbp3d.cli.recognition import describer_options
from lbp3d.matching.embedding import embed


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="SCAN...")
@click.option("-o", "--output", "target", type=PATH, required=True, help="The .npz file to write.")
@describer_options
@jobs_option
@overwrite_option
def command(
    paths: tuple[Path, ...], target: Path, options: dict[str, Any], jobs: int | None, overwrite: bool
) -> None:
    """Save each stream's features of the scans, and their paths. A folder stands for the scans in it."""
    refuse_to_overwrite(target, overwrite)
    shots = shots_in(paths, False)
    with scan_progress(len(shots), "Embedding") as on_scan:
        embeddings = embed(shots, **options, jobs=jobs, on_scan=on_scan)
    embeddings.save(target)
    saved = output.count(len(shots) - len(embeddings.failures), "scan")
    output.say(f"Wrote the features of {saved} to {target}: {', '.join(embeddings)}")
    output.finish(embeddings.failures)

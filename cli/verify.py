"""`lbp3d verify`."""

from pathlib import Path
from typing import Any

import click

from lbp3d.cli import output
from lbp3d.cli.options import PATH, json_option, without_companions
from lbp3d.cli.recognition import describer_options, rate_option
from lbp3d.matching.verification import verify
from lbp3d.scoring.conditions import NO_MATCH


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="SCAN SCAN")
@rate_option
@describer_options
@json_option
def command(paths: tuple[Path, ...], false_match_rate: float, options: dict[str, Any], as_json: bool) -> None:
    """Say whether two scans show the same person. The exit status is 0 for either answer."""
    # Two paths are tried whatever they are, so that the reader can say what is wrong with one.
    scans = without_companions(paths) if len(paths) > 2 else list(paths)
    if len(scans) != 2:
        raise click.UsageError(f"Give two scans, not {len(scans)}.")
    answer = verify(scans[0], scans[1], false_match_rate=false_match_rate, **options)
    if as_json:
        output.json_line({"scans": scans, **answer._asdict()})
    else:
        verdict = (
            "same person"
            if answer.same
            else "different people"
            if answer.reason == NO_MATCH
            else f"no match, {answer.reason}"
        )
        output.say(f"{verdict}  (score {answer.score:z.1f}, threshold {answer.threshold:.1f})")

"""`lbp3d verify`."""

from pathlib import Path
from typing import Any

import click

from lbp3d.cli import output
from lbp3d.cli.options import PATH, json_option
from lbp3d.cli.recognition import describer_options, rate_option


@click.command()
@click.argument("first", type=PATH)
@click.argument("second", type=PATH)
@rate_option
@describer_options
@json_option
def command(
    first: Path, second: Path, false_match_rate: float, options: dict[str, Any], as_json: bool
) -> None:
    """Say whether two scans show the same person. The exit status is 0 for either answer."""
    from lbp3d.matching.verification import verify

    answer = verify(first, second, false_match_rate=false_match_rate, **options)
    if as_json:
        output.json_line({"scans": [first, second], **answer._asdict()})
    else:
        verdict = "same person" if answer.same else "different people"
        output.say(f"{verdict}  (score {answer.score:.1f}, threshold {answer.threshold:.1f})")

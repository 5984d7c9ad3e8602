"""`lbp3d compare`."""

from pathlib import Path

import click

from lbp3d._support.files import refuse_to_overwrite, replacing
from lbp3d.cli import output
from lbp3d.cli.options import PATH, overwrite_option
from lbp3d.evaluation.comparison import compare
from lbp3d.evaluation.markup import FORMATS

_SUFFIXES = {".csv": "csv", ".tex": "latex"}


@click.command()
@click.argument("results", nargs=-1, required=True, type=PATH, metavar="RESULT...")
@click.option(
    "--format",
    "kind",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="The kind of table.  [default: csv for -o FILE.csv, latex for FILE.tex, else markdown]",
)
@click.option("-o", "--output", "target", type=PATH, help="Write the table to a file instead of printing it.")
@overwrite_option
def command(results: tuple[Path, ...], kind: str | None, target: Path | None, overwrite: bool) -> None:
    """Set the results of several evaluations side by side. Each is a folder that `evaluate -o` wrote.

    Runs that differ only in their seed share a row. Each row's rank-1 is tested against that of the first
    row on the same scans, by a paired bootstrap.
    """
    kind = kind or _SUFFIXES.get(target.suffix.lower() if target else "", "markdown")
    table = FORMATS[kind](compare(results))
    if target is None:
        for line in table.splitlines():
            output.say(line)
        return
    refuse_to_overwrite(target, overwrite)
    with replacing(target) as scratch:
        scratch.write_text(table, "utf-8")

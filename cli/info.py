"""`lbp3d info`."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import click

from lbp3d._support.failures import attempt
from lbp3d.cli import options, output
from lbp3d.cli.facts import facts_about
from lbp3d.errors import InputError
from lbp3d.readers.options import Reading

_MOST_LISTED, _MOST_EXAMPLES = 30, 3


@click.command()
@click.argument("paths", nargs=-1, required=True, type=options.PATH)
@options.reading_options
@options.json_option
def command(paths: tuple[Path, ...], reading: Reading, as_json: bool) -> None:
    """Describe datasets, scans, stores, galleries and models.

    A store is also checked for damage. Long lists are cut short, but not with --json.
    """
    failed = False
    for path in options.without_companions(paths):
        facts = attempt(partial(facts_about, reading=reading), path)
        if isinstance(facts, InputError):
            failed = True
            output.failure(facts)
            facts = {"error": str(facts)}
        elif not as_json:
            output.say(f"{path}: {facts.pop('kind')}")
            output.table((f"  {label}", text) for label, text in _rows(facts))
        if as_json:
            output.json_line({"path": path, **facts})
    output.finish(failed)


def _rows(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in facts.items():
        if key == "variations":
            yield from ((f"by {tag}", _text(counts)) for tag, counts in value.items())
        elif key == "skipped":
            yield from (("skipped", line) for line in _by_reason(value) or ["0"])
        elif key == "notes":
            yield from (("note", line) for line in value)
        elif key == "faces":
            yield from (("face", _text(face)) for face in value or ["none found"])
        else:
            yield key.replace("_", " "), _text(value)


def _by_reason(skipped: list[dict[str, str]]) -> list[str]:
    paths = defaultdict(list)
    for file in skipped:
        paths[file["reason"]].append(file["path"])
    return [f"{len(some):,} ({reason}): {_text(some, _MOST_EXAMPLES)}" for reason, some in paths.items()]


def _text(value: Any, most: int = _MOST_LISTED) -> str:
    if isinstance(value, dict):
        value = [
            f"{key} ({_text(part)})" if isinstance(part, dict | list) else f"{key} {_text(part)}"
            for key, part in value.items()
        ]
    if isinstance(value, list):
        more = f" and {len(value) - most:,} more" if len(value) > most else ""
        return ", ".join(map(_text, value[:most])) + more or "none"
    if isinstance(value, bool) or value is None:
        return {True: "yes", False: "no", None: "none"}[value]
    return (
        f"{value:,}" if isinstance(value, int) else f"{value:g}" if isinstance(value, float) else str(value)
    )

"""`lbp3d gallery`."""

from pathlib import Path
from typing import Any

import click

from lbp3d.cli import output
from lbp3d.cli.options import PATH, json_option, model_option
from lbp3d.cli.recognition import color_model_option
from lbp3d.matching.gallery import Gallery

_file_option = click.option("-g", "--gallery", "path", type=PATH, help="The gallery, in place of GALLERY.")


def _open(path: Path | None, words: tuple[str, ...], **options: Any) -> tuple[Gallery, tuple[str, ...]]:
    """The gallery and the remaining words. It comes first, or after -g as in the other commands."""
    if path is None:
        if not words:
            raise click.UsageError("Missing argument 'GALLERY'.")
        path, words = Path(words[0]), words[1:]
    return Gallery(path, create=False, **options), words


def _expect(usable: object, usage: str) -> None:
    if not usable:
        raise click.UsageError(f"Expected {usage}.")


@click.group()
def command() -> None:
    """List, rename or remove the people of a gallery."""


@command.command("list")
@click.argument("words", nargs=-1, metavar="GALLERY")
@_file_option
@json_option
def list_people(words: tuple[str, ...], path: Path | None, as_json: bool) -> None:
    """Show each person and their number of scans."""
    gallery, extra = _open(path, words)
    _expect(not extra, "one gallery")
    if not as_json:
        output.table(gallery.scan_counts.items(), ("name", "scans"))
        return
    for name, scans in gallery.scan_counts.items():
        output.json_line({"name": name, "scans": scans})


@command.command()
@click.argument("words", nargs=-1, metavar="GALLERY OLD NEW")
@_file_option
@click.option("--merge", is_flag=True, help="If NEW is enrolled too, make the two one person.")
def rename(words: tuple[str, ...], path: Path | None, merge: bool) -> None:
    """Give a person another name."""
    gallery, names = _open(path, words)
    _expect(len(names) == 2, "the old name and the new one")
    gallery.rename(*names, merge=merge)
    output.say(f"Renamed {names[0]} to {names[1]}.")


@command.command()
@click.argument("words", nargs=-1, metavar="GALLERY NAME...")
@_file_option
def remove(words: tuple[str, ...], path: Path | None) -> None:
    """Take people, and all their data, out of the file."""
    gallery, names = _open(path, words)
    _expect(names, "at least one name")
    gallery.remove(*names)
    output.say(f"Removed {', '.join(names)}.")


@command.command()
@click.argument("words", nargs=-1, metavar="GALLERY")
@_file_option
@model_option
@click.option("--color", is_flag=True, help="Describe the saved colour again too.")
@color_model_option
def update(
    words: tuple[str, ...], path: Path | None, model_path: Path | None, color: bool, color_model: str | None
) -> None:
    """Embed the saved faces again, for another model or release."""
    gallery, extra = _open(path, words, model=model_path, color=color, color_model=color_model)
    _expect(not extra, "one gallery")
    output.say(f"Updated {gallery.path}." if gallery.update() else f"{gallery.path} is up to date.")

"""`lbp3d gallery`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from lbp3d.cli import output
from lbp3d.cli.options import PATH, json_option, model_option
from lbp3d.cli.recognition import color_model_option, force_option, note_outdated, report_enrolments
from lbp3d.face.stages import check_picture_name
from lbp3d.matching.contact_sheet import MAX_FINDINGS_DRAWN, save_contact_sheet
from lbp3d.matching.gallery import Gallery
from lbp3d.matching.tables import EnrolledScan

Words = tuple[str, ...]


@click.group()
def command() -> None:
    """List, check, rename, remove or move the people of a gallery."""


def _subcommand(name: str, usage: str = "") -> Callable[[Callable[..., None]], click.Command]:
    """A command whose gallery comes first among its `words`, or after -g as in the other commands."""
    words = click.argument("words", nargs=-1, metavar=f"GALLERY {usage}".strip())
    path = click.option("-g", "--gallery", "path", type=PATH, help="The gallery, in place of GALLERY.")
    return lambda function: command.command(name)(words(path(function)))


def _open(path: Path | None, words: Words, create: bool = False, **options: Any) -> tuple[Gallery, Words]:
    """The gallery and the remaining words."""
    if path is None:
        if not words:
            raise click.UsageError("Missing argument 'GALLERY'.")
        path, words = Path(words[0]), words[1:]
    return Gallery(path, create=create, **options), words


def _expect(usable: object, usage: str) -> None:
    if not usable:
        raise click.UsageError(f"Expected {usage}.")


@_subcommand("list")
@click.option("--scans", "by_scan", is_flag=True, help="Show each scan, with its id.")
@json_option
def list_people(words: Words, path: Path | None, by_scan: bool, as_json: bool) -> None:
    """Show each person, with their number of scans and their fields."""
    gallery, extra = _open(path, words)
    _expect(not extra, "one gallery")
    if as_json:
        for record in [scan._asdict() for scan in gallery.scans()] if by_scan else gallery.people():
            output.json_line(record)
    elif by_scan:
        output.table(map(_scan_row, gallery.scans()), EnrolledScan._fields)
    else:
        people = gallery.people()
        keys = sorted({key for person in people for key in person.get("fields", ())})
        output.table(
            (
                [one["name"], one["scans"], *(one.get("fields", {}).get(key, "") for key in keys)]
                for one in people
            ),
            ("name", "scans", *map(output.printable, keys)),
        )


def _scan_row(scan: EnrolledScan) -> tuple[object, ...]:
    seen = f"{scan.quality:.2f}", *(f"{angle:z.0f}" for angle in (scan.yaw, scan.pitch, scan.roll))
    return scan.id, scan.name, scan.date or "-", scan.file or "-", *seen, "yes" if scan.color else "no"


@_subcommand("rename", "OLD NEW")
@click.option("--merge", is_flag=True, help="If NEW is enrolled too, make the two one person.")
def rename(words: Words, path: Path | None, merge: bool) -> None:
    """Give a person another name."""
    gallery, names = _open(path, words)
    _expect(len(names) == 2, "the old name and the new one")
    gallery.rename(*names, merge=merge)
    output.say(f"Renamed {names[0]} to {names[1]}.")


@_subcommand("set", "NAME FIELD=VALUE...")
def set_fields(words: Words, path: Path | None) -> None:
    """Note fields of your own about a person. An empty value removes a field."""
    gallery, words = _open(path, words)
    _expect(len(words) > 1 and all("=" in word for word in words[1:]), "a name, and then FIELD=VALUE")
    gallery.set_fields(words[0], dict(word.split("=", 1) for word in words[1:]))
    output.say(f"{words[0]} has {output.count(len(gallery.fields(words[0])), 'field')}.")


@_subcommand("remove", "[NAME]...")
@click.option("--scan", "scans", type=int, multiple=True, metavar="ID", help="Remove this one scan.")
def remove(words: Words, path: Path | None, scans: tuple[int, ...]) -> None:
    """Erase people, or single scans, from the file."""
    gallery, names = _open(path, words)
    _expect(names or scans, "at least one name, or --scan")
    gallery.remove(*names, scans=scans)
    output.say(f"Removed {', '.join([*names, *(f'scan {scan}' for scan in scans)])}.")


@_subcommand("update")
@model_option
@click.option("--color", is_flag=True, help="Describe the saved colour again too.")
@color_model_option
def update(
    words: Words, path: Path | None, model_path: Path | None, color: bool, color_model: str | None
) -> None:
    """Describe the saved faces again, for another model or release."""
    gallery, extra = _open(path, words, model=model_path, color=color, color_model=color_model)
    _expect(not extra, "one gallery")
    output.say(f"Updated {gallery.path}." if gallery.update() else f"{gallery.path} is up to date.")


@_subcommand("check")
@click.option("--sheet", type=PATH, metavar="PICTURE", help="Draw the doubtful scans in this file.")
@model_option
@json_option
def check(
    words: Words, path: Path | None, sheet: Path | None, model_path: Path | None, as_json: bool
) -> None:
    """List likely duplicates, and mislabelled and poor scans."""
    gallery, extra = _open(path, words, model=model_path)
    _expect(not extra, "one gallery")
    if sheet:
        check_picture_name(sheet)
    note_outdated(gallery)
    findings = gallery.check()
    if as_json:
        for finding in findings:
            output.json_line(finding._asdict())
    elif findings:
        rows = ((found.problem, found.name, found.scan_id, found.detail) for found in findings)
        output.table(rows, ("problem", "name", "scan", "detail"))
        output.note("Mend these with `lbp3d gallery remove --scan ID` or `lbp3d gallery rename --merge`.")
    else:
        output.say(f"{gallery.path}: no doubtful scans.")
    if sheet and findings:
        save_contact_sheet(gallery, findings, sheet)
        output.note(f"Drew {min(len(findings), MAX_FINDINGS_DRAWN)} of {len(findings):,} in {sheet}.")


@_subcommand("export", "[NAME]...")
@click.option("-o", "--output", "target", type=PATH, required=True, help="The new gallery.")
@model_option
def export(words: Words, path: Path | None, target: Path, model_path: Path | None) -> None:
    """Copy some people, or everyone, to a new gallery."""
    gallery, names = _open(path, words, model=model_path)
    copied = gallery.export(target, *names)
    people = output.count(len({scan.name for scan in copied}), "person", "people")
    output.say(f"Copied {output.count(len(copied), 'scan')} of {people} to {target}.")


@_subcommand("import", "OTHER [NAME]...")
@force_option
@model_option
@json_option
def import_people(
    words: Words, path: Path | None, force: bool, model_path: Path | None, as_json: bool
) -> None:
    """Enrol some people, or everyone, from the gallery OTHER."""
    gallery, words = _open(path, words, create=True, model=model_path)
    _expect(words, "the gallery to import from")
    outcomes = gallery.import_from(*words, force=force)
    report_enrolments(
        gallery, ((getattr(outcome, "source", words[0]), outcome) for outcome in outcomes), as_json
    )

"""From a path to a dataset: which layout it has, and who is in each file."""

import re
from pathlib import Path

from lbp3d._support.files import PathLike
from lbp3d.datasets.dataset import Dataset, Entry, Skipped
from lbp3d.datasets.folders import NOT_A_SCAN, by_folder
from lbp3d.datasets.layouts import LAYOUTS, FileNaming
from lbp3d.datasets.manifest import read_manifest
from lbp3d.errors import InputError
from lbp3d.readers.folders import is_scan_file, walk

_MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt")
_ARRANGE = "arrange scans as FOLDER/<person>/<scan files>, or list them in a CSV manifest"


class NoScansError(InputError):
    """A folder in which no scan lies in a person's folder."""


def is_dataset(path: Path) -> bool:
    """Whether a path is a folder, or is named as a manifest is."""
    return path.is_dir() or path.suffix.lower() in _MANIFEST_SUFFIXES


def open_dataset(path: PathLike) -> Dataset:
    """List the scans of a folder, in whichever layout it has, or of a CSV manifest. No scan is read."""
    root = Path(path)
    if not root.exists():
        raise InputError(f"{root}: no such folder or file; check the path")
    if not is_dataset(root):
        raise InputError(f"{root}: is not a dataset; {_ARRANGE}")
    if not root.is_dir():
        return read_manifest(root)
    if (root / "manifest.csv").is_file():
        return read_manifest(root / "manifest.csv")

    unreadable: list[Skipped] = []
    files = list(walk(root, lambda folder, reason: unreadable.append(Skipped(folder, reason))))
    own_name = root.resolve().name
    names = ["/".join((own_name, *file.parts[len(root.parts) :])[-2:]) for file in files]
    known = (_as_layout(root, files, names, layout) for layout in LAYOUTS)
    dataset = next(filter(None, known), None) or by_folder(root, files)
    dataset.skipped[:] = sorted(dataset.skipped + unreadable)
    if not dataset.entries:
        telling = next((file for file in dataset.skipped if file.reason != NOT_A_SCAN), None)
        cause = f" that can be used ({telling.path.name}: {telling.reason})" if telling else ""
        raise NoScansError(f"{root}: holds no scans{cause}; {_ARRANGE}")
    return dataset


def _as_layout(root: Path, paths: list[Path], names: list[str], layout: FileNaming) -> Dataset | None:
    """The dataset, if more than half of the folder's scans are named as `layout` names them.

    `names` has the "folder/name" of each path.
    """
    scan, companion = (re.compile(pattern, re.IGNORECASE) for pattern in (layout.scan, layout.companion))
    if not any(map(scan.fullmatch, names)):
        return None
    files = dict(zip(paths, names, strict=True))
    matches = {file: match for file, name in files.items() if (match := scan.fullmatch(name))}
    others = [file for file, name in files.items() if file not in matches and not companion.fullmatch(name)]
    if sum(map(is_scan_file, others)) > (0 if layout.photos else len(matches) - 1):
        return None

    skipped = [Skipped(file, f"not named as a scan of {layout.name}") for file in others]
    captures: dict[tuple[str, ...], Entry] = {}
    # EURECOM has each capture as text and as OBJ, and Texas both raw and prepared: take the first of each.
    for file in sorted(
        matches, key=lambda file: (file.suffix.lower() == ".obj", "raw" in files[file].lower())
    ):
        tags = {tag: value for tag, value in matches[file].groupdict().items() if value}
        key = tuple(value.lower() for value in tags.values())
        person = tags.pop("person")
        kept = captures.setdefault(key, Entry(file, person if layout.by_folder else person.lower(), tags))
        if kept.path != file:
            skipped.append(Skipped(file, "another copy of a listed scan"))
    entries = sorted(captures.values(), key=lambda entry: entry.person)
    if not layout.by_folder:
        entries = _named_as_sorted(root, entries)
    return layout.finish(Dataset(root, layout.name, entries, skipped, photos=layout.photos))


def _named_as_sorted(root: Path, entries: list[Entry]) -> list[Entry]:
    """Where someone has sorted a dataset's files into FOLDER/<person>/, their names for the people win."""
    places = [entry.path.parent.relative_to(root).parts for entry in entries]
    if not all(place and entry.person not in place for place, entry in zip(places, entries, strict=True)):
        return entries
    named = [Entry(entry.path, place[0], entry.tags) for place, entry in zip(places, entries, strict=True)]
    pairs = {(new.person, old.person) for new, old in zip(named, entries, strict=True)}
    folders, people = map(set, zip(*pairs, strict=True))
    return named if len(pairs) == len(folders) == len(people) > 1 else entries

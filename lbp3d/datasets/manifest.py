"""A CSV file that lists scans and their people, for datasets in any other layout."""

import os
from pathlib import Path

from lbp3d.datasets.dataset import PHOTOGRAPHS, Dataset, Entry, Skipped
from lbp3d.datasets.tables import read_table
from lbp3d.errors import InputError

_COLUMNS = {
    "path": ("path", "file", "filename", "file_name", "file_path", "scan"),
    "person": ("person", "subject", "identity", "name", "label", "id"),
}


def read_manifest(manifest: Path) -> Dataset:
    """Paths are relative to the manifest, and every other column is a tag.

    A listed file that is missing stays an entry, so that it counts as a failure instead of vanishing.
    """
    entries: dict[Path, Entry] = {}
    skipped = []
    for line, cells in read_table(manifest, _COLUMNS):
        path = Path(os.path.normpath(manifest.parent / cells.pop("path").replace("\\", "/")))
        entry = Entry(path, " ".join(cells.pop("person").split()), cells)
        earlier = entries.setdefault(path, entry)
        if earlier != entry:
            raise InputError(f"{manifest}, line {line}: lists {path.name} again with other labels; keep one")
        if earlier is not entry:
            skipped.append(Skipped(path, f"listed again on line {line}"))
    if not entries:
        raise InputError(f"{manifest}: lists no scans; add a line for each, with its path and person")
    listed = sorted(entries.values(), key=lambda entry: entry.person)
    photos = all(path.suffix.lower() in PHOTOGRAPHS for path in entries)
    return Dataset(manifest, "manifest", listed, skipped, photos=photos)

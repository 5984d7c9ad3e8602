"""What a dataset is, whatever its layout on disk."""

import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

PHOTOGRAPHS = (".jpg", ".jpeg")


@dataclass(frozen=True)
class Entry:
    """One scan of one person. Protocols choose entries by their tags, such as {"session": "1"}."""

    path: Path
    person: str
    tags: dict[str, str] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        # macOS spells accents in folder names otherwise than a keyboard does.
        object.__setattr__(self, "person", unicodedata.normalize("NFC", self.person))

    def label(self, tag: str) -> str:
        """The value of a tag, of which "person" is one; empty if it has none."""
        return self.person if tag == "person" else self.tags.get(tag, "")


class Skipped(NamedTuple):
    path: Path
    reason: str


@dataclass(frozen=True)
class Dataset:
    """The scans found in a folder or listed in a manifest.

    Attributes:
        entries: person by person, each person's scans in the order of their capture where that is known.
        skipped: the files that were left out, but for the colour, camera and landmark files of the scans.
        notes: what a user should know before trusting the labels.
        photos: the entries are colour photographs, with no depth.
        camera: the name of the camera to assume, for a known dataset whose files do not tell.
    """

    path: Path
    layout: str
    entries: list[Entry]
    skipped: list[Skipped] = field(default_factory=list)
    notes: tuple[str, ...] = ()
    photos: bool = False
    camera: str | None = None

    @property
    def people(self) -> list[str]:
        return list(dict.fromkeys(entry.person for entry in self.entries))

    @property
    def variations(self) -> dict[str, Counter[str]]:
        """For each tag, how many scans have each value."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for entry in self.entries:
            for tag, value in entry.tags.items():
                counts[tag][value] += 1
        return dict(counts)

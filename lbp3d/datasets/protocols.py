"""Protocols: YAML files that say which of a dataset's scans are enrolled, and which are probes."""

import unicodedata
from dataclasses import dataclass, field, fields
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from lbp3d._support.files import PathLike
from lbp3d.datasets.dataset import Dataset, Entry
from lbp3d.datasets.tables import read_text
from lbp3d.errors import InputError
from lbp3d.limits import MAX_SIDECAR_BYTES

BUNDLED = Path(__file__).parents[1] / "data" / "protocols"

# A scan is chosen if, for every tag named, it has one of the values.
Selection = dict[str, set[str]]


class GalleryAndProbes(NamedTuple):
    gallery: list[Entry]
    probes: list[Entry]


@dataclass(frozen=True)
class Protocol:
    """The keys of a protocol file, and its name.

    Attributes:
        gallery, probes: a scan belongs if any of the selections chooses it. No gallery scan is a probe.
        enroll: "all" the chosen gallery scans, or each person's "first".
        by: a tag for whose values the results are also given.
        weights: a paper's fusion weights, and `published` its rank-1 percentages, for `reproduce`.
    """

    name: str
    gallery: list[Selection]
    probes: list[Selection]
    description: str = ""
    enroll: str = "all"
    by: str = ""
    weights: dict[str, float] = field(default_factory=dict)
    published: dict[str, float] = field(default_factory=dict)

    def split(self, dataset: Dataset) -> GalleryAndProbes:
        gallery = self._choose(dataset, dataset.entries, "gallery")
        if self.enroll == "first":
            gallery = list({entry.person: entry for entry in reversed(gallery)}.values())[::-1]
        enrolled = {entry.path for entry in gallery}
        rest = [entry for entry in dataset.entries if entry.path not in enrolled]
        return GalleryAndProbes(gallery, self._choose(dataset, rest, "probes"))

    def _choose(self, dataset: Dataset, entries: list[Entry], role: str) -> list[Entry]:
        selections: list[Selection] = getattr(self, role)
        chosen = [entry for entry in entries if any(_fits(entry, selection) for selection in selections)]
        if chosen:
            return chosen
        absent = sorted(
            {tag for selection in selections for tag in selection} - {"person", *dataset.variations}
        )
        cause = (
            f"its scans (layout: {dataset.layout}) have no tag {absent[0]!r}" if absent else "no scan fits"
        )
        remedy = dataset.notes[0] if dataset.notes else "see `lbp3d info` for what it holds"
        raise InputError(f"{dataset.path}: has no {role} for protocol {self.name}, as {cause}; {remedy}")


def _fits(entry: Entry, selection: Selection) -> bool:
    return all(_comparable(entry.label(tag)) in values for tag, values in selection.items())


@lru_cache(maxsize=4096)
def _comparable(value: str) -> str:
    """Letter case does not count, nor how a spreadsheet wrote a number: 1, 01 and 1.0 are one value."""
    try:
        return str(Decimal(value).normalize())
    except ArithmeticError:
        return unicodedata.normalize("NFKC", value).casefold()


def protocol_names() -> list[str]:
    return sorted(file.stem for file in BUNDLED.glob("*.yaml"))


def load_protocol(name: PathLike) -> Protocol:
    """A bundled protocol by its name, or the user's own by its path."""
    bundled = str(name).lower() in protocol_names()
    path = BUNDLED / f"{str(name).lower()}.yaml" if bundled else Path(name)
    if not path.is_file():
        raise InputError(
            f"{name}: no such protocol; give a YAML file, or one of {', '.join(protocol_names())}"
        )
    text = read_text(path, MAX_SIDECAR_BYTES)
    try:
        # This loader makes only text, so that 007 and NO stay as they were typed.
        return _parse(path.stem, yaml.load(text, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{path}: {cause}; see the protocols in {BUNDLED} for the form") from None


def _parse(name: str, keys: Any) -> Protocol:
    known = [part.name for part in fields(Protocol)[1:]]
    if not isinstance(keys, dict) or not {"gallery", "probes"} <= set(keys):
        raise ValueError("needs the keys gallery and probes")
    if unknown := set(keys) - set(known):
        raise ValueError(f"has the key {min(unknown)!r}, which is none of {', '.join(known)}")
    parsed: dict[str, Any] = {}
    for key, value in keys.items():
        if key in ("gallery", "probes"):
            parsed[key] = [_selection(key, part) for part in _listed(value)]
        elif key in ("weights", "published"):
            if not isinstance(value, dict):
                raise ValueError(f"{key} must map names to numbers")
            parsed[key] = {stream: float(_text(key, number)) for stream, number in value.items()}
        else:
            parsed[key] = _text(key, value)
    if parsed.get("enroll", "all") not in ("all", "first"):
        raise ValueError(f"enroll must be all or first, not {parsed['enroll']!r}")
    return Protocol(name, **parsed)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _text(key: str, value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{key} holds a list or a map where one value belongs")
    return value


def _selection(role: str, tags: Any) -> Selection:
    if not isinstance(tags, dict):
        raise ValueError(f"{role} must map tags to values, as in {{session: 1}}")
    return {
        tag.casefold(): {_comparable(_text(role, value)) for value in _listed(values)}
        for tag, values in tags.items()
    }

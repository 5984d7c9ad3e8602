"""What is compared: one row of numbers a face for each stream."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

# Each stream's (N, D) rows under its name. A name with a dot holds a note on the stream before the dot.
Features = dict[str, np.ndarray]

GEOMETRY = "geometry"
DETAIL = "geometry.detail"
CONDITIONS = "geometry.conditions"
COLOR = "color"
COLOR_QUALITY = "color.quality"
COLOR_KIND = "color.kind"


@dataclass(frozen=True, eq=False)
class Enrolled:
    """Known people: row i of each feature is a scan of `names[labels[i]]`.

    `faces` may hold each scan's `FACE_RECORD`, from which a later release can describe it again.
    """

    names: Sequence[str]
    labels: np.ndarray
    features: Features
    faces: np.ndarray | None = None

    @cached_property
    def rows_by_person(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows in the order of their people, and where each person's start, with the end last."""
        order = np.argsort(self.labels, kind="stable")
        return order, np.searchsorted(self.labels[order], np.arange(len(self.names) + 1))

    @property
    def scan_counts(self) -> np.ndarray:
        """How many scans each person has."""
        return np.diff(self.rows_by_person[1])

    def rows_of(self, person: int) -> np.ndarray:
        order, starts = self.rows_by_person
        return order[starts[person] : starts[person + 1]]


def enrolled_as(names: Sequence[str], features: Features) -> Enrolled:
    """Scans that have these names, one for each row of the features."""
    labels = {name: label for label, name in enumerate(sorted(set(names)))}
    return Enrolled(list(labels), np.array([labels[name] for name in names]), features)


class Scores(NamedTuple):
    """(probes, people) scores, fused and for each stream. `refused` marks probes that must not be named."""

    fused: np.ndarray
    streams: dict[str, np.ndarray]
    refused: np.ndarray | bool = False

    @staticmethod
    def stacked(parts: Sequence["Scores"]) -> "Scores":
        return Scores(np.concatenate([part.fused for part in parts]), concatenate([p.streams for p in parts]))


def streams_of(features: Features) -> list[str]:
    return [name for name in features if "." not in name]


def networks_of(features: Features) -> list[str]:
    """The streams that networks made from depth."""
    return [name for name in streams_of(features) if name not in (GEOMETRY, COLOR)]


def depth_only(features: Features) -> Features:
    """Without colour and its notes."""
    return {name: values for name, values in features.items() if name.partition(".")[0] != COLOR}


def take(features: Features, rows: Any) -> Features:
    return {name: values[rows] for name, values in features.items()}


def concatenate(parts: Sequence[Features]) -> Features:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def color_kind_of(features: Features) -> int:
    return int(features[COLOR_KIND].max()) if COLOR_KIND in features else 0

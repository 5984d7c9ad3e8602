"""What is compared: one row of numbers a face for each stream."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

# Each stream's (N, D) rows under its name. A name with a dot holds a note on the stream before the dot.
Features = dict[str, np.ndarray]

GEOMETRY = "geometry"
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


def streams_of(features: Features) -> list[str]:
    return [name for name in features if "." not in name]


def take(features: Features, rows: Any) -> Features:
    return {name: values[rows] for name, values in features.items()}


def concatenate(parts: Sequence[Features]) -> Features:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def color_kind_of(features: Features) -> int:
    return int(features[COLOR_KIND].max()) if COLOR_KIND in features else 0


def color_quality_of(features: Features) -> np.ndarray:
    """(N,). Aligned images come with no such note, and are taken as good."""
    return features.get(COLOR_QUALITY, np.ones((len(features[COLOR]), 1), np.float32))[:, 0]

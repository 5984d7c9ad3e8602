"""How well a face was seen, and the reasons for answering "unknown"."""

from typing import NamedTuple

from lbp3d.scoring.features import Features

CONDITIONS = "geometry.conditions"

NO_MATCH = "no match"
AMBIGUOUS = "ambiguous"
TOO_FAR = "too far"
TURNED_AWAY = "turned away"
COVERED = "covered"
UNUSUAL = "unusual size or shape"

_TURNED_DEGREES = 50.0


class Conditions(NamedTuple):
    """`angle` is between the face's front and the way to the sensor, in degrees."""

    angle: float


def flaw_of(features: Features, row: int = 0) -> str | None:
    """What plainly keeps a scan from showing who it is, as one of the reasons above; None for a good scan."""
    if CONDITIONS not in features:
        return None
    return TURNED_AWAY if Conditions(*features[CONDITIONS][row]).angle > _TURNED_DEGREES else None

"""What a model knows about scores: how to compare each stream, its weight, and how high strangers reach."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from lbp3d.errors import InputError
from lbp3d.scoring.features import COLOR, DETAIL, GEOMETRY, Features, streams_of
from lbp3d.scoring.geometry import log_ratios
from lbp3d.scoring.joint_bayesian import JointBayesian
from lbp3d.scoring.normalization import warped
from lbp3d.scoring.pose_bias import PoseBias
from lbp3d.scoring.ratio import LikelihoodRatio

DEFAULT_FALSE_MATCH_RATE = 0.01
# Against geometry's 1. On a simulated gallery, networks that knew no other people helped from 0.25 to 0.5.
_NEW_NETWORKS_WEIGHT = 0.25
_SAVED = ("weight", "strangers", "warp")
_RATIO, _POSE_BIAS = "likelihood ratio", "pose bias"
_CONFIRMS = "witness"  # The key that model files have for it.


def check_false_match_rate(rate: float) -> None:
    if not 1e-12 <= rate < 1:
        raise InputError(f"a false-match rate of {rate} is out of range; give 1e-12 to below 1")


@dataclass(frozen=True, eq=False)
class StreamScoring:
    """How one stream is scored.

    Attributes:
        weight: its share of the fused score.
        warp: quantiles of strangers' raw scores, by which all scores are reshaped.
        strangers: the mean and spread of strangers' warped scores. None: uncalibrated.
        joint: a `JointBayesian`, which takes the place of the cosine.
    """

    weight: float = 1.0
    strangers: tuple[float, float] | None = None
    joint: JointBayesian | None = None
    warp: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Scoring:
    """Fusion and calibration. `Scoring()` is uncalibrated: it knows only what the gallery's people show.

    Attributes:
        streams: by name. A stream that is not here is uncalibrated, with a weight of 1.
        correlation: between two depth streams' scores for strangers.
        tail: (a, b) such that strangers' fused scores exceed a + b·z as often as a normal deviate exceeds z.
        confirming_stream: one that must pass the threshold by itself too, because the others cannot be
            trusted with strangers. Empty for none.
        color_kind: which colour features the colour stream was calibrated on.
        ratio: turns the streams into a log likelihood ratio, in place of the fusion above. None for networks
            that it was not fitted on.
        pose_bias: of the sensor that it was calibrated on. The ratio's scans have it taken out.
    """

    streams: dict[str, StreamScoring] = field(default_factory=dict)
    correlation: float = 1.0
    tail: tuple[float, float] = (0.0, 1.0)
    confirming_stream: str = ""
    color_kind: int = 0
    ratio: LikelihoodRatio | None = None
    pose_bias: PoseBias = field(default_factory=PoseBias)

    def stream(self, name: str) -> StreamScoring:
        return self.streams.get(name, StreamScoring())

    def has_ratio_for(self, features: Features) -> bool:
        """Whether there is a likelihood ratio, and the features have all that it was fitted on."""
        has_all = DETAIL in features and {*streams_of(features), COLOR} == {*self.streams, COLOR}
        return self.ratio is not None and has_all

    def similarity(self, name: str, probes: np.ndarray, enrolled: np.ndarray) -> np.ndarray:
        """(Q, N) scores of one stream, warped if it is calibrated; higher is more alike."""
        if probes.shape[1:] != enrolled.shape[1:]:
            raise InputError(f"the {name} features that were saved are of another size; enrol or train again")
        probes, enrolled = (np.ascontiguousarray(rows, np.float32) for rows in (probes, enrolled))
        stream = self.stream(name)
        if name == GEOMETRY:
            scores = np.stack([log_ratios(probe, enrolled) for probe in probes])
        else:
            scores = probes @ enrolled.T if stream.joint is None else stream.joint.scores(probes, enrolled)
        return scores if stream.warp is None else warped(scores, stream.warp)

    def threshold(self, false_match_rate: float, comparisons: int = 1) -> float:
        """The standardised score that a stranger reaches at the given rate, in any of so many comparisons."""
        return self.tail[0] - self.tail[1] * NormalDist().inv_cdf(false_match_rate / comparisons)

    def for_new_networks(self, streams: Iterable[str]) -> "Scoring":
        """A scoring for networks that were trained with no people held out.

        Such networks take every stranger for one of their classes, so they help to rank, but a name also
        needs geometry alone to pass. Its calibration, taken from this scoring, owes them nothing.
        """
        names = list(streams)
        networks = {name: StreamScoring(_NEW_NETWORKS_WEIGHT / len(names)) for name in names}
        geometry = replace(self.stream(GEOMETRY), weight=1.0)
        return Scoring(
            networks | {GEOMETRY: geometry}, self.correlation, self.tail, confirming_stream=GEOMETRY
        )

    def for_color(self, kind: int) -> "Scoring":
        """Without the colour stream's calibration, if that was for other features than this kind."""
        if kind == self.color_kind:
            return self
        return replace(self, streams={name: self.streams[name] for name in self.streams if name != COLOR})

    def to_arrays(self) -> dict[str, np.ndarray]:
        """A flat dict of numeric arrays; `from_arrays` undoes it."""
        arrays: dict[str, Any] = {"correlation": self.correlation, "tail": self.tail}
        arrays["color_kind"] = self.color_kind
        for name, stream in self.streams.items():
            arrays |= {f"{name}.{key}": getattr(stream, key) for key in _SAVED}
            arrays[f"{name}.{_CONFIRMS}"] = 1 if name == self.confirming_stream else None
            arrays |= _flattened(stream.joint, f"{name}.joint")
        arrays |= _flattened(self.ratio, _RATIO)
        arrays |= {f"{_POSE_BIAS}.{name}": slopes for name, slopes in self.pose_bias.slopes.items()}
        return {key: np.asarray(value) for key, value in arrays.items() if value is not None}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Scoring":
        names = [key.removesuffix(".weight") for key in arrays if key.endswith(".weight")]
        return cls(
            {name: _stream_from_arrays(_under(arrays, name)) for name in names},
            float(arrays["correlation"]),
            _pair(arrays["tail"]),
            next((name for name in names if f"{name}.{_CONFIRMS}" in arrays), ""),
            int(arrays.get("color_kind", 0)),
            LikelihoodRatio(**ratio) if (ratio := _under(arrays, _RATIO)) else None,
            PoseBias(_under(arrays, _POSE_BIAS)),
        )


def _flattened(part: JointBayesian | LikelihoodRatio | None, prefix: str) -> dict[str, np.ndarray]:
    return {} if part is None else {f"{prefix}.{key}": value for key, value in vars(part).items()}


def _under(arrays: Mapping[str, np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    return {key[len(prefix) + 1 :]: arrays[key] for key in arrays if key.startswith(f"{prefix}.")}


def _pair(values: np.ndarray) -> tuple[float, float]:
    first, second = values.tolist()
    return first, second


def _stream_from_arrays(arrays: Mapping[str, np.ndarray]) -> StreamScoring:
    joint = None
    if joint_arrays := _under(arrays, "joint"):
        joint = JointBayesian(**joint_arrays)
    strangers = _pair(arrays["strangers"]) if "strangers" in arrays else None
    return StreamScoring(float(arrays["weight"]), strangers, joint, arrays.get("warp"))

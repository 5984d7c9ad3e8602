"""What identification answers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from lbp3d.face.surface import FaceSummary


class Candidate(NamedTuple):
    name: str
    score: float


@dataclass(frozen=True)
class Identification:
    """A name or "unknown", with what it rests on.

    Attributes:
        identity: the name, or None for unknown.
        candidates: the likeliest people, best first.
        threshold: the score that a name needs.
        reason: why there is no name; None with a name.
        scan_id: the best candidate's scan that is most like the probe. From a `Matcher` it is the scan's row.
        face: where and how the face was seen.
    """

    identity: str | None
    candidates: list[Candidate]
    threshold: float
    reason: str | None = None
    scan_id: int | None = None
    face: FaceSummary | None = None

    @property
    def score(self) -> float:
        """The best candidate's score."""
        return self.candidates[0].score

    def to_dict(self) -> dict[str, Any]:
        """The answer as plain JSON values."""
        return {
            "identity": self.identity,
            "reason": self.reason,
            "score": self.score,
            "threshold": self.threshold,
            "scan_id": self.scan_id,
            "candidates": [candidate._asdict() for candidate in self.candidates],
            "face": None if self.face is None else self.face._asdict(),
        }

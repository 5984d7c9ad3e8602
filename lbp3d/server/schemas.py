"""The answers' shapes, for the OpenAPI document. The answers themselves come from `Gallery`."""

from typing import Literal

from pydantic import BaseModel


class Error(BaseModel):
    """One line, with the cause and the remedy."""

    error: str


class Candidate(BaseModel):
    name: str
    score: float | None


class Face(BaseModel):
    """The box is left, top, right and bottom in pixels. Angles are in degrees, and the distance in mm."""

    box: tuple[int, int, int, int] | None
    yaw: float
    pitch: float
    roll: float
    distance: float | None
    quality: float


class Identification(BaseModel):
    """Without an identity, `reason` says why."""

    scan: str
    identity: str | None
    reason: str | None
    score: float | None
    threshold: float
    scan_id: int | None
    candidates: list[Candidate]
    face: Face | None


class Verification(BaseModel):
    scans: list[str]
    same: bool
    score: float | None
    threshold: float
    reason: str | None


class Person(BaseModel):
    name: str
    scans: int
    fields: dict[str, str] = {}


class Enrolment(BaseModel):
    scan: str
    name: str
    outcome: Literal["added", "updated", "unchanged"]
    id: int
    color: bool

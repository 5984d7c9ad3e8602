"""What a simulation may contain."""

from dataclasses import asdict, dataclass
from typing import Any

from lbp3d.errors import InputError
from lbp3d.geometry.camera import Camera

# Each sensor, and its share of the scans when all are used.
SENSORS = {"tof": 0.52, "structured-light": 0.14, "active-stereo": 0.11, "stereo-mesh": 0.14, "laser": 0.09}
_OPTIONAL = ("population", "family", "masks", "focal_error", "unit_error", "variety", "multipath")
_LIMITS = {
    "device": (0, 10**9),
    "population": (0, 10**9),
    "family": (0, 10**9),
    "masks": (0, 1),
    "focal_error": (-0.5, 0.5),
    "unit_error": (-0.5, 0.5),
    "variety": (0, 1),
    "multipath": (0, 1),
    "yaw": (0, 90),
    "pitch": (0, 60),
    "roll": (0, 180),
    "expressions": (0, 1),
    "occlusion": (0, 1),
    "glasses": (0, 1),
    "same_hair": (0, 1),
    "background": (0, 1),
    "clutter": (0, 50),
    "distance": (350, 4000),
    "frame": (32, 2048),
    "focal": (100, 4000),
}


@dataclass(frozen=True)
class Settings:
    """The ranges from which each scan is drawn.

    Attributes:
        sensors: the names to draw from.
        device: the seed of one device that takes every scan; None draws a new one for each.
        yaw, pitch, roll: the largest turns away from facing the camera, in degrees.
        expressions: the share of scans that may have an expression; about half of those are neutral.
        occlusion: the share of scans with a hand or paper over the face.
        glasses: the share of people who usually wear glasses.
        same_hair: the share of scans in which a person has their usual hairstyle.
        background: the share of scans whose background is in range.
        clutter: the most objects about the person, nearer and farther.
        distance: the nearest and farthest nose tip in millimetres; None suits each sensor.
        frame: the width and height of whole frames, which all share `camera`. None gives a quick
            crop about the head, with a camera of its own.
        focal: the focal length of whole frames in pixels; None is 365, or 0.89 widths from 600 pixels.
        color: also render registered colour.
        enrolment: scan 0 of each person is near-frontal, neutral and not occluded.
        population: the seed of a group, such as one ancestry or age, to which everyone belongs. None
            draws the morphable model's own adults.
        masks: the share of scans with a surgical mask.
        focal_error: the share by which the stated focal length is too long, which makes faces narrow.
        unit_error: the share by which all lengths read too large.
        variety: the share of people who lie well outside the morphable model: children, heads of any size
            and breadth, and features that the model never puts together.
        multipath: the share of time-of-flight devices for which the light that bounces about the face is
            traced. For the others it is imitated, which is quicker.
        family: the seed of a few founders from whom everyone descends. None draws unrelated people.
    """

    sensors: tuple[str, ...] = tuple(SENSORS)
    device: int | None = None
    yaw: float = 90
    pitch: float = 45
    roll: float = 20
    expressions: float = 1
    occlusion: float = 0.08
    glasses: float = 0.2
    same_hair: float = 0.35
    background: float = 0.5
    clutter: int = 0
    distance: tuple[float, float] | None = None
    frame: tuple[int, int] | None = None
    focal: float | None = None
    color: bool = False
    enrolment: bool = True
    population: int | None = None
    masks: float = 0
    focal_error: float = 0
    unit_error: float = 0
    variety: float = 0
    multipath: float = 0
    family: int | None = None

    def __post_init__(self) -> None:
        if not self.sensors or not set(self.sensors) <= set(SENSORS):
            raise InputError(f"sensors: got {self.sensors}; choose from {', '.join(SENSORS)}")
        for name, (low, high) in _LIMITS.items():
            value = getattr(self, name)
            parts = value if isinstance(value, tuple) else [value]
            if value is not None and not all(low <= part <= high for part in parts):
                raise InputError(f"{name}: got {value}; keep it between {low} and {high}")
        if self.distance and self.distance[0] > self.distance[1]:
            raise InputError(f"distance: got {self.distance}; give the nearer one first")
        if self.focal and not self.frame:
            raise InputError("focal: applies to whole frames only; give a frame size too")

    def to_dict(self) -> dict[str, Any]:
        """The fields, as a store or a folder records them. Those of `_OPTIONAL` are left out when unused."""
        unused = {name for name in _OPTIONAL if getattr(self, name) == getattr(Settings, name)}
        return {name: value for name, value in asdict(self).items() if name not in unused}

    @property
    def camera(self) -> Camera | None:
        if self.frame is None:
            return None
        width, height = self.frame
        focal = float(self.focal or (365 if width < 600 else round(0.89 * width)))
        return Camera(focal, focal, (width - 1) / 2, (height - 1) / 2)

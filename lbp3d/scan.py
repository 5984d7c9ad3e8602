"""What every reader returns."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lbp3d.errors import InputError
from lbp3d.geometry.camera import Camera


class RawFrame(NamedTuple):
    """The camera, with its lens, and the (H, W) of a frame as it was before it was undistorted."""

    camera: Camera
    shape: tuple[int, ...]


class Provenance(NamedTuple):
    """Which unit and camera a scan was read with, and why.

    Attributes:
        unit: millimetres in one of the file's counts.
        is_guess: whether the unit was neither given nor fixed by the format.
        camera_name: the camera's model, if it was chosen by name or by the frame's size.
    """

    unit: float = 1.0
    unit_reason: str = "as given"
    is_guess: bool = False
    camera_reason: str = "as given"
    camera_name: str | None = None


@dataclass(frozen=True, eq=False)
class Scan:
    """A depth frame with its camera, a point cloud, or a mesh.

    Lengths are float32 millimetres and missing is NaN. Axes are x right, y up, z toward the viewer.

    Attributes:
        depth: (H, W) distance along the optical axis, for a frame.
        camera: the frame's intrinsics. `read_scan` undistorts frames, so its cameras are pinholes.
        points: (N, 3), for a cloud or a mesh. Files do not say which way is up, so any axes will do.
        triangles: (T, 3) int32 indices into `points`, for a mesh.
        color: uint8 RGB; (H, W, 3) registered to `depth`, or (N, 3) beside `points`.
        landmarks: named (x, y, z) positions. The face finder starts from "nose".
        other_scales: where the file records no unit, the factors by which its lengths might be off.
        source: the name that messages use.
        raw: what the frame was before `read_scan` undistorted it, if it did.
        provenance: which unit and camera `read_scan` took, and why.
    """

    depth: np.ndarray | None = None
    camera: Camera | None = None
    points: np.ndarray | None = None
    triangles: np.ndarray | None = None
    color: np.ndarray | None = None
    landmarks: dict[str, np.ndarray] = field(default_factory=dict)
    other_scales: tuple[float, ...] = ()
    source: str = "the scan"
    raw: RawFrame | None = None
    provenance: Provenance = field(default_factory=Provenance)

    def __post_init__(self) -> None:
        if (self.depth is None) == (self.points is None):
            raise InputError("a Scan needs either depth and camera, or points; read_scan makes one")
        if self.depth is not None:
            shape = _checked_shape("depth", self.depth, ("H", "W"))
            if not isinstance(self.camera, Camera):
                raise InputError(
                    f"a Scan's camera must be a Camera, not {type(self.camera).__name__}; "
                    "read_scan(depth, camera=...) also takes a name, a file or numbers"
                )
        else:
            shape = _checked_shape("points", self.points, ("N", 3))[:1]
        if self.triangles is not None:
            _checked_shape("triangles", self.triangles, ("T", 3))
        if self.color is not None:
            _checked_shape("color", self.color, (*shape, 3))

    @property
    def guessed_unit(self) -> float | None:
        """The millimetres a count that `read_scan` took, unless it knew them."""
        return self.provenance.unit if self.provenance.is_guess else None

    @property
    def as_taken(self) -> RawFrame:
        """A frame's camera and shape as the user gave them, whether or not it was undistorted since."""
        assert self.depth is not None and self.camera is not None
        return self.raw or RawFrame(self.camera, self.depth.shape)

    def pixels_of(self, points: np.ndarray) -> np.ndarray:
        """The (N, 2) column and row of (N, 3) points in the frame as it was taken, within its edges."""
        camera, shape = self.as_taken
        return np.clip(camera.project(points)[:, :2], 0, shape[::-1])


def _checked_shape(name: str, array: object, wanted: tuple[int | str, ...]) -> tuple[int, ...]:
    """A letter in `wanted` stands for any length."""
    if not isinstance(array, np.ndarray):
        found = type(array).__name__
    elif array.dtype.kind not in "iuf":
        found = f"{array.dtype.name} values"
    elif array.ndim != len(wanted) or any(
        isinstance(side, int) and side != length for side, length in zip(wanted, array.shape, strict=True)
    ):
        found = f"shape {array.shape}"
    else:
        return array.shape
    sides = ", ".join(map(str, wanted))
    raise InputError(f"a Scan's {name} must be a NumPy array of numbers with shape ({sides}), not {found}")

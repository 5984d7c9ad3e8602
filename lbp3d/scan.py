"""What every reader returns."""

from dataclasses import dataclass, field

import numpy as np

from lbp3d.geometry.camera import Camera


@dataclass(frozen=True, eq=False)
class Scan:
    """A depth frame with its camera, a point cloud, or a mesh.

    Lengths are float32 millimetres and missing is NaN. Axes are x right, y up, z toward the viewer.

    Attributes:
        depth: (H, W) distance along the optical axis, for a frame.
        camera: the frame's intrinsics.
        points: (N, 3), for a cloud or a mesh. Files do not say which way is up, so any axes will do.
        triangles: (T, 3) int32 indices into `points`, for a mesh.
        color: uint8 RGB; (H, W, 3) registered to `depth`, or (N, 3) beside `points`.
        landmarks: named (x, y, z) positions. The face finder starts from "nose".
        other_scales: where the file records no unit, the factors by which its lengths might be off.
        source: the name that messages use.
    """

    depth: np.ndarray | None = None
    camera: Camera | None = None
    points: np.ndarray | None = None
    triangles: np.ndarray | None = None
    color: np.ndarray | None = None
    landmarks: dict[str, np.ndarray] = field(default_factory=dict)
    other_scales: tuple[float, ...] = ()
    source: str = "the scan"

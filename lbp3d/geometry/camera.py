"""The pinhole camera."""

from dataclasses import dataclass

import numpy as np

Intrinsics = tuple[float, float, float, float]


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels. The camera sits at the origin and looks along −z, with y up."""

    fx: float
    fy: float
    cx: float
    cy: float

    @property
    def intrinsics(self) -> Intrinsics:
        """The four numbers, as kernels take them."""
        return float(self.fx), float(self.fy), float(self.cx), float(self.cy)

    def unproject(self, depth: np.ndarray) -> np.ndarray:
        """Turn (H, W) depth into (H, W, 3) points."""
        rows, columns = depth.shape
        right = ((np.arange(columns) - self.cx) / self.fx).astype(np.float32)
        up = ((self.cy - np.arange(rows)) / self.fy).astype(np.float32)
        points = np.empty((rows, columns, 3), np.result_type(depth, np.float32))
        for axis, ray in enumerate([right, up[:, None], np.array(-1, np.float32)]):
            np.multiply(ray, depth, out=points[..., axis])
        return points

    def project(self, points: np.ndarray) -> np.ndarray:
        """Turn (..., 3) points into (..., 3) column, row and depth."""
        depth = -points[..., 2]
        column = self.cx + self.fx * points[..., 0] / depth
        row = self.cy - self.fy * points[..., 1] / depth
        return np.stack([column, row, depth], axis=-1)

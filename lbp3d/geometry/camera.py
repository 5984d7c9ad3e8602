"""A camera: a pinhole, and the distortion of its lens."""

from dataclasses import dataclass

import numpy as np

from lbp3d.errors import InputError

Intrinsics = tuple[float, float, float, float]

_COEFFICIENTS = 8
_NEWTON_STEPS = 8


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels. The camera sits at the origin and looks along −z, with y up.

    Attributes:
        distortion: the lens, in OpenCV's order: k1, k2, p1, p2, k3, k4, k5, k6. The last ones may be
            left out. It is kept as all eight, or as none for a pinhole.
    """

    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        values = np.ravel(self.distortion).astype(float)
        if values[_COEFFICIENTS:].any() or not np.isfinite(values).all():
            raise InputError(
                f"the lens coefficients {values.tolist()} cannot be used; "
                "give at most eight finite numbers: k1, k2, p1, p2, k3, k4, k5, k6"
            )
        padded = (*values.tolist(), *[0.0] * _COEFFICIENTS)[:_COEFFICIENTS]
        object.__setattr__(self, "distortion", padded if any(padded) else ())

    @property
    def intrinsics(self) -> Intrinsics:
        """The four numbers of the pinhole, as kernels take them."""
        return float(self.fx), float(self.fy), float(self.cx), float(self.cy)

    def unproject(self, depth: np.ndarray) -> np.ndarray:
        """Turn (H, W) depth into (H, W, 3) points."""
        rows, columns = depth.shape
        right, down = self.rays(np.arange(columns), np.arange(rows)[:, None])
        points = np.empty((rows, columns, 3), np.result_type(depth, np.float32))
        for axis, ray in enumerate([right, -down, -1]):
            np.multiply(np.asarray(ray, np.float32), depth, out=points[..., axis])
        return points

    def project(self, points: np.ndarray) -> np.ndarray:
        """Turn (..., 3) points into (..., 3) column, row and depth."""
        depth = -points[..., 2]
        right, down = self._distorted(points[..., 0] / depth, -points[..., 1] / depth)
        return np.stack([self.cx + self.fx * right, self.cy + self.fy * down, depth], axis=-1)

    def rays(self, columns: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far right and down each pixel looks, at a depth of 1."""
        seen_right, seen_down = (columns - self.cx) / self.fx, (rows - self.cy) / self.fy
        if not self.distortion:
            return seen_right, seen_down
        # Newton's method, with the slope taken along the radius, where nearly all distortion lies.
        target = seen_right + 1j * seen_down
        ray = target
        for _ in range(_NEWTON_STEPS):
            here, beyond = (self._distorted(at.real, at.imag) for at in (ray, ray * 1.001))
            slope = (np.hypot(*beyond) - np.hypot(*here) + 1e-12) / (0.001 * np.abs(ray) + 1e-12)
            ray = ray + (target - here[0] - 1j * here[1]) / slope
        return ray.real, ray.imag

    def _distorted(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not self.distortion:
            return x, y
        k1, k2, p1, p2, k3, k4, k5, k6 = self.distortion
        r2 = x * x + y * y
        radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        return (
            x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
            y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y),
        )

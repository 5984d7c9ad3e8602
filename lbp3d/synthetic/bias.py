"""The errors that follow from the surface itself, and so do not average out over frames."""

import numpy as np

from lbp3d._support.jit import fast_kernel, inlined_kernel
from lbp3d.geometry.camera import Camera
from lbp3d.synthetic.fields import smoothstep
from lbp3d.synthetic.multipath import multipath_error
from lbp3d.synthetic.noise import blur
from lbp3d.synthetic.sensors import Sensor

_F = np.float32


def respond(
    depth: np.ndarray, reflectance: np.ndarray, translucency: np.ndarray, camera: Camera, sensor: Sensor
) -> tuple[np.ndarray, np.ndarray]:
    """The depth that the sensor would read with no noise or blur, and the light that comes back."""
    biased, light = depth + _F(sensor.penetration) * translucency, reflectance.copy()
    if sensor.dark_bias:
        biased += _F(sensor.dark_bias) * (1 - reflectance)
    if sensor.concavity:
        head = np.clip(depth, sensor.distance - 60, sensor.distance + 160)
        biased += _F(sensor.concavity) * np.clip(head - blur(head, sensor.hollow / sensor.pixel), -1.5, 12)
    if sensor.interreflection:
        biased += multipath_error(depth, reflectance, camera, sensor)
    if sensor.shade:
        pixels = round(sensor.shade_width / sensor.pixel) or 1
        slope = (depth - np.roll(depth, pixels, axis=1)) / _F(abs(pixels) * sensor.pixel)
        biased += _F(sensor.shade) * smoothstep(slope, 0.35, 1.15)
    traits = np.array([camera.fx, camera.cx, camera.cy, sensor.slope_bias, *sensor.bounce], _F)
    _apply_slant(depth, traits, biased, light)
    return biased, light


@fast_kernel
def _apply_slant(depth: np.ndarray, traits: np.ndarray, biased: np.ndarray, light: np.ndarray) -> None:
    focal, cx, cy, slope_bias, bounce_across, bounce_down = traits
    height, width = depth.shape
    for row in range(1, height - 1):
        above, left, right, below = depth[row - 1, 1:], depth[row], depth[row, 2:], depth[row + 1, 1:]
        here, reads, returns = depth[row, 1:], biased[row, 1:], light[row, 1:]
        y = (_F(row) - cy) / focal
        for i in range(width - 2):
            z, x = here[i], (_F(i + 1) - cx) / focal
            across = _slope(z - left[i], right[i] - z) * focal / z
            down = _slope(z - above[i], below[i] - z) * focal / z
            along = _F(1) + x * across + y * down
            cosine = _F(1) / np.sqrt(
                (across * across + down * down + along * along) * (_F(1) + x * x + y * y)
            )
            # Light from a wall or a desk has come farther. It counts most where direct light is weak.
            indirect = max(bounce_across * across + bounce_down * down, _F(0)) * cosine / (_F(0.5) + cosine)
            reads[i] += slope_bias * (_F(1) - cosine) + indirect
            returns[i] *= cosine


@inlined_kernel
def _slope(before: float, after: float) -> float:
    # Beside an edge, only the nearer neighbour lies on the same surface.
    gentler = before if abs(before) < abs(after) else after
    return gentler if abs(before - after) > _F(12) else _F(0.5) * (before + after)  # type: ignore[return-value]

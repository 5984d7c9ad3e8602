"""What a sensor makes of the true depth."""

import numpy as np

from lbp3d.geometry.camera import Camera
from lbp3d.geometry.raster import rasterize
from lbp3d.jit import fast_kernel
from lbp3d.synthetic.fields import blur, random_image
from lbp3d.synthetic.mesh import grid_triangles
from lbp3d.synthetic.sensors import Sensor

_HOLLOW = 9.0  # The width, in millimetres, of the hollows in which light bounces.
_RIPPLE = 7.0  # The width of ripples and of lost patches.
_EDGE = 18.0  # A blur that moves a reading farther than this has mixed two surfaces.
_F = np.float32


def measure(
    layers: np.ndarray, camera: Camera, sensor: Sensor, reach: float, rng: np.random.Generator
) -> np.ndarray:
    """Turn (H, W, 3 or more) depth, reflectance and roughness into a reading, NaN past `reach`."""
    depth, reflectance, roughness = (np.ascontiguousarray(layers[..., layer]) for layer in range(3))
    shape = depth.shape
    cosine = _incidence(depth, _F(camera.fx), _F(camera.cx), _F(camera.cy))
    light = reflectance * cosine
    biased = depth + _F(sensor.slope_bias) * (1 - cosine) + _F(sensor.dark_bias) * (1 - reflectance)
    if sensor.concavity:
        head = np.clip(depth, sensor.distance - 60, sensor.distance + 160)
        biased += _F(sensor.concavity) * np.clip(head - blur(head, _HOLLOW / sensor.pixel), 0, 12)

    # A pixel averages over its footprint, and the brighter parts count for more.
    weight = (light + _F(0.05)) / np.square(depth) if sensor.name == "tof" else np.ones_like(light)
    blurred = blur(biased * weight, sensor.blur) / blur(weight, sensor.blur)
    jitter = random_image(shape, sensor.grain, rng)
    slow = [_slow_noise(shape, _RIPPLE / sensor.pixel, rng) for _ in range(2)]
    chance = rng.random(shape, np.float32)
    # A normal distribution's upper tail, to within a few per cent of the share.
    patch_level = np.log(1 / sensor.holes - 1) ** 0.72 * 0.77 if sensor.holes else 99
    traits = (sensor.noise, sensor.dimming, sensor.hair_noise, sensor.ripple, sensor.faintest, sensor.flying)
    traits_ = np.array([*traits, sensor.spikes, patch_level, sensor.distance], _F)
    reading = _read(biased, blurred, light, roughness, jitter, slow[0], slow[1], chance, traits_)

    if sensor.baseline:
        _cast_shadows(reading, depth, _F(sensor.baseline * camera.fx))
    if sensor.ragged:
        reading = _stray(reading, *(random_image(shape, 1.0, rng) * _F(sensor.ragged) for _ in range(2)))
    reading[reading > reach] = np.nan
    if sensor.facet:
        reading = _facets(reading, max(sensor.facet / sensor.pixel, 1), rng)
    return _quantise(reading, sensor)


def _slow_noise(shape: tuple[int, ...], grain: float, rng: np.random.Generator) -> np.ndarray:
    return random_image(shape, min(grain, 6), rng)


@fast_kernel
def _incidence(depth: np.ndarray, focal: float, cx: float, cy: float) -> np.ndarray:
    """The cosine of the angle between each ray and the surface's normal."""
    height, width = depth.shape
    cosine = np.ones((height, width), np.float32)
    for row in range(1, height - 1):
        above, here, below, result = depth[row - 1], depth[row], depth[row + 1], cosine[row]
        y = _F(row - cy) / focal
        for i in range(width - 2):
            z, x = here[i + 1], (_F(i + 1) - cx) / focal
            across = _slope(z - here[i], here[i + 2] - z) * focal / z
            down = _slope(z - above[i + 1], below[i + 1] - z) * focal / z
            along = _F(1) + x * across + y * down
            length = (across * across + down * down + along * along) * (_F(1) + x * x + y * y)
            result[i + 1] = _F(1) / np.sqrt(length)
    return cosine


@fast_kernel
def _slope(before: float, after: float) -> float:
    # Beside an edge, only the nearer neighbour lies on the same surface.
    gentler = before if abs(before) < abs(after) else after
    return gentler if abs(before - after) > _F(12) else _F(0.5) * (before + after)


@fast_kernel
def _read(
    sharp: np.ndarray,
    blurred: np.ndarray,
    light: np.ndarray,
    roughness: np.ndarray,
    jitter: np.ndarray,
    ripples: np.ndarray,
    patches: np.ndarray,
    chance: np.ndarray,
    traits: np.ndarray,
) -> np.ndarray:
    noise, dimming, hair_noise, ripple, faintest, flying, spikes, patch_level, distance = traits
    reading = np.empty_like(sharp)
    for row in range(sharp.shape[0]):
        for column in range(sharp.shape[1]):
            at = row, column
            z, luck, hair = blurred[at], chance[at], roughness[at]
            returned = light[at]
            lost = returned * (_F(1) + (_F(0.15) + _F(0.35) * hair) * (patches[at] + jitter[at])) < faintest
            lost |= patches[at] > patch_level
            if abs(z - sharp[at]) > _F(_EDGE) and luck >= flying:
                z = sharp[at]
                lost |= luck > _F(0.75)
            faint = _F(1) + _F(2) * dimming * (_F(1) / np.sqrt(max(returned, _F(0.03))) - _F(1))
            spread = noise * faint * max(z / distance, _F(1)) + hair_noise * hair
            z += spread * jitter[at] + ripple * (_F(1) + _F(2) * hair) * ripples[at]
            if luck * returned < spikes * _F(0.5):
                z += _F(25) * jitter[at]
            reading[at] = _F(np.nan) if lost else z
    return reading


@fast_kernel
def _cast_shadows(reading: np.ndarray, depth: np.ndarray, parallax: float) -> None:
    """Lose what the projector cannot light: where its view of a row runs backward."""
    height, width = depth.shape
    for row in range(height):
        farthest = -np.inf
        for step in range(width):
            column = step if parallax > 0 else width - 1 - step
            seen_at = step + abs(parallax) / depth[row, column]
            if seen_at < farthest - 0.3:
                reading[row, column] = np.nan
            farthest = max(farthest, seen_at)


@fast_kernel
def _stray(reading: np.ndarray, down: np.ndarray, across: np.ndarray) -> np.ndarray:
    height, width = reading.shape
    result = np.empty_like(reading)
    for row in range(height):
        for column in range(width):
            y = min(max(int(row + down[row, column] + 0.5), 0), height - 1)
            x = min(max(int(column + across[row, column] + 0.5), 0), width - 1)
            result[row, column] = reading[y, x]
    return result


def _facets(reading: np.ndarray, side: float, rng: np.random.Generator) -> np.ndarray:
    """The reading as an irregular mesh whose triangles are about `side` pixels wide."""
    height, width = reading.shape
    lattice = np.mgrid[0 : height + side : side, 0 : width + side : side]
    rows, columns = np.rint(lattice + rng.uniform(-0.3, 0.3, lattice.shape) * side).astype(int)
    rows, columns = rows.clip(0, height - 1), columns.clip(0, width - 1)
    corners = np.stack([columns, rows, reading[rows, columns]], -1).reshape(-1, 3)
    return rasterize(corners, grid_triangles(*rows.shape), (height, width))[..., 0]


def _quantise(reading: np.ndarray, sensor: Sensor) -> np.ndarray:
    if not sensor.step:
        return reading
    if sensor.step_growth == 2:  # Even steps of disparity, reported in whole millimetres.
        scale = _F(sensor.distance**2 / sensor.step)
        return np.rint(scale / np.rint(scale / reading))
    step = np.asarray(sensor.step, _F)
    if sensor.step_growth:
        step = np.ldexp(step, np.frexp(reading)[1] - np.frexp(_F(sensor.distance))[1])
    return np.rint(reading / step) * step

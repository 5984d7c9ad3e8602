"""What a sensor makes of the true depth."""

from statistics import NormalDist

import numpy as np

from lbp3d._support.jit import fast_kernel
from lbp3d.geometry.camera import Camera
from lbp3d.geometry.raster import rasterize
from lbp3d.synthetic.bias import respond
from lbp3d.synthetic.mesh import grid_triangles
from lbp3d.synthetic.noise import blur, random_image
from lbp3d.synthetic.sensors import Sensor

_PATCH = 6.0  # The width of lost patches, in millimetres.
_EDGE = 18.0  # A blur that moves a reading farther than this has mixed two surfaces.
_BACKGROUND = 300.0  # It begins so far behind the nose tip.
_F = np.float32


def measure(
    layers: np.ndarray, camera: Camera, sensor: Sensor, reach: float, rng: np.random.Generator
) -> np.ndarray:
    """Turn the layers of `render` into a reading, which is NaN past `reach`."""
    depth, reflectance, roughness, translucency = np.ascontiguousarray(layers[..., :4].transpose(2, 0, 1))
    shape = depth.shape
    biased, light = respond(depth, reflectance, translucency, camera, sensor)
    if sensor.name == "tof":  # A pixel sums the light of its footprint, so brighter parts count for more.
        weight = (light + _F(0.05)) / np.square(depth)
        weight[depth > sensor.distance + _BACKGROUND] *= _F(sensor.backdrop)
        blurred = blur(biased * weight, sensor.blur) / blur(weight, sensor.blur)
    else:
        blurred = blur(biased, sensor.blur)
    if sensor.stripes:
        blurred += rng.normal(0, sensor.stripes, (shape[0], 1)).astype(_F)
    jitter = random_image(shape, sensor.grain, sensor.grain, rng)
    ripples = random_image(
        shape, sensor.ripple_size[0] / sensor.pixel, sensor.ripple_size[1] / sensor.pixel, rng
    )
    patches = random_image(shape, _PATCH / sensor.pixel, _PATCH / sensor.pixel, rng)
    patch_level = NormalDist().inv_cdf(1 - sensor.holes) if sensor.holes > 1e-9 else 99
    noise = (sensor.noise, sensor.dimming, sensor.hair_noise, sensor.ripple, sensor.distance)
    traits = np.array([*noise, sensor.faintest, sensor.flying, sensor.spikes, patch_level], _F)
    reading = _read(
        biased, blurred, light, roughness, jitter, ripples, patches, rng.random(shape, _F), traits
    )

    if sensor.baseline:
        _cast_shadows(reading, depth, sensor.baseline * camera.fx)
    if sensor.ragged:
        reading = _stray(reading, *(random_image(shape, 1.0, 1.0, rng) * _F(sensor.ragged) for _ in range(2)))
    reading[reading > reach] = np.nan
    if sensor.facet:
        reading = _facets(reading, max(sensor.facet / sensor.pixel, 1), rng)
    return _quantise(reading, sensor)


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
    noise, dimming, hair_noise, ripple, distance, faintest, flying, spikes, patch_level = traits
    reading = np.empty_like(sharp)
    for row in range(sharp.shape[0]):
        for column in range(sharp.shape[1]):
            at = row, column
            z, luck, hair = blurred[at], chance[at], roughness[at]
            returned = light[at]
            speckle = _F(1) + (_F(0.15) + _F(0.35) * hair) * (patches[at] + jitter[at])
            lost = returned * max(speckle, _F(0.08)) < faintest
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

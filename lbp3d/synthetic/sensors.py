"""The kinds of depth sensor, as wide ranges from which each scan draws one device."""

from typing import NamedTuple

import numpy as np

from lbp3d.synthetic.settings import SENSORS, Settings


class Sensor(NamedTuple):
    """One device at one distance. Lengths are millimetres on the face, unless they say pixels.

    Attributes:
        distance: to the nose tip.
        pixel: the width of a pixel at that distance.
        blur: the lens's or the matching window's, in pixels.
        noise, grain: the jitter on facing skin, and the pixels over which it is correlated.
        dimming: the power of the returned light by which the jitter grows as that light falls.
        ripple, ripple_size: slow error, and how far it is correlated down and across.
        stripes: the error that a whole row of pixels shares.
        slope_bias: slanted surfaces read this much × (1 − cos of the incidence angle) too far.
        bounce: points across and down to a wall or desk. Surfaces that face it read this much too far.
        concavity, hollow: the share by which hollows of this width read too deep, from light that
            bounces within them.
        shade, shade_width: the emitter sits to one side, so the far side of the nose and other steep
            slopes is lit only indirectly, and reads this much too far. The width's sign gives the side.
        penetration: how much too far the eyes read, as light enters them.
        dark_bias: how much too far a black surface reads.
        faintest: the least returned light that gives a reading; facing skin returns 1.
        hair_noise: the extra jitter on hair.
        flying: the share of pixels on an edge that report a mixture of both sides.
        ragged: how far readings stray sideways, in pixels.
        baseline: from the camera to the projector, which casts shadows.
        step: between depth levels at that distance.
        step_growth: 2 where steps grow with the square of distance, 1 where they double at each
            power of two, and 0 where they are even.
        holes: the share of the surface lost in patches, to glare or another source of infrared.
        spikes: the share of pixels that are far out, from specular and indirect reflections.
        facet: the side of the triangles, if the device gives a mesh.
        interreflection: the gain of the light that is traced from one surface to another; 0 traces none.
            It exceeds any albedo, since it stands for later bounces and for surfaces out of view too.
        gloss: the power of the cosine by which direct light falls on a slope; 1 for matt skin.
        backdrop: the share of its light that the background returns. Before a dim one, outlines swell.
    """

    name: str
    distance: float
    pixel: float
    blur: float
    noise: float
    grain: float
    dimming: float
    ripple: float
    faintest: float
    hair_noise: float
    step: float = 0
    step_growth: int = 0
    slope_bias: float = 0
    ripple_size: tuple[float, float] = (7, 7)
    stripes: float = 0
    bounce: tuple[float, float] = (0, 0)
    concavity: float = 0
    hollow: float = 9
    shade: float = 0
    shade_width: float = 0
    penetration: float = 0
    dark_bias: float = 0
    flying: float = 0
    ragged: float = 0
    baseline: float = 0
    holes: float = 0
    spikes: float = 0
    facet: float = 0
    interreflection: float = 0
    gloss: float = 1
    backdrop: float = 1


# Nearest and farthest distance, and shortest and longest focal length in pixels.
_OPTICS = {
    "tof": ((550, 1350), (340, 400)),
    "structured-light": ((600, 1200), (470, 590)),
    "active-stereo": ((480, 1000), (380, 520)),
    "stereo-mesh": ((700, 1000), (440, 520)),
    "laser": ((900, 1200), (750, 900)),
}


def draw_sensor(settings: Settings, scan_rng: np.random.Generator) -> Sensor:
    """Draw a device. Its kind chooses the distance and the focal length where the settings do not."""
    rng = scan_rng if settings.device is None else np.random.default_rng(settings.device)
    shares = np.array([SENSORS[name] for name in settings.sensors])
    name = settings.sensors[rng.multinomial(1, shares / shares.sum()).argmax()]
    distance, camera = scan_rng.uniform(*(settings.distance or _OPTICS[name][0])), settings.camera
    pixel = distance / (camera.fx if camera else rng.uniform(*_OPTICS[name][1]))
    metres, between = distance / 1000, rng.uniform

    def sometimes(share: float, most: float) -> float:
        return between(0, most) if rng.random() < share else 0.0

    if name == "tof":
        step = (1.0, 4.0, 8.0)[rng.multinomial(1, (0.22, 0.68, 0.1)).argmax()]
        doubling = step == 4 and rng.random() < 0.75
        bearing = np.pi * (0, 0, 1, 1, 0.5)[rng.integers(5)] + rng.normal(0, 0.4)
        traits = {
            "blur": between(0.4, 1.1),
            "noise": between(0.6, 1.8) * max(metres, 0.8) ** 0.5,
            "grain": between(0.2, 0.65),
            "dimming": between(0.25, 0.6),
            "ripple": between(0.1, 0.5) + sometimes(0.35, 0.8),
            "ripple_size": (between(4, 14), between(3, 8)),
            "stripes": sometimes(0.6, 0.7),
            "bounce": tuple(sometimes(0.5, 11) * np.array([np.cos(bearing), np.sin(bearing)])),
            "shade": sometimes(0.65, 13) / max(metres, 0.78) ** 2,
            "shade_width": np.copysign(between(5, 16), np.cos(bearing)),
            "hollow": between(4, 13),
            "penetration": between(0, 11),
            "faintest": 0.05 * rng.random() ** 3 * metres**2,
            "hair_noise": between(0, 1.5),
            "step": step * (2 if doubling and distance > 1024 else 1),
            "step_growth": int(doubling),
            "slope_bias": between(0, 18),
            "concavity": between(0, 0.7),
            "dark_bias": between(-3, 5),
            "flying": min(between(0.3, 2.5), 1),
            "holes": sometimes(0.1, 0.03),
            "spikes": sometimes(0.3, 0.002),
        }
        if settings.multipath and rng.random() < settings.multipath:
            traits |= {
                "interreflection": between(0.3, 3.2),
                "gloss": between(1, 1.5),
                "backdrop": 10 ** between(-3, 0),
                # These imitate what is now traced, so less of them is left.
                "concavity": between(0, 0.3),
                "slope_bias": between(0, 12),
                "shade": sometimes(0.35, 13) / max(metres, 0.78) ** 2,
            }
    elif name == "structured-light":
        traits = {
            "blur": between(0.9, 2.0),
            "noise": between(0.5, 1.3) * metres**2,
            "grain": between(0.7, 1.6),
            "dimming": between(0.1, 0.35),
            "ripple": between(0.1, 0.6),
            "faintest": between(0.08, 0.25),
            "hair_noise": between(0.5, 2),
            "step": between(1.2, 3.2) * metres**2,
            "step_growth": 2,
            "slope_bias": between(0, 2),
            "penetration": between(0, 3),
            "ragged": between(0.2, 0.8),
            "baseline": between(40, 80),
            "holes": sometimes(0.3, 0.04),
            "spikes": sometimes(0.2, 0.001),
        }
    elif name == "active-stereo":
        traits = {
            "blur": between(1.0, 2.4),
            "noise": between(0.6, 2.0) * metres**2 + 0.2,
            "grain": between(1.2, 2.6),
            "dimming": between(0.1, 0.3),
            "ripple": between(0.3, 1.3) * metres,
            "faintest": between(0.03, 0.2),
            "hair_noise": between(0.5, 2),
            "step": between(0.8, 1.7) * metres**2,
            "step_growth": 2,
            "flying": between(0, 0.7),
            "ragged": between(0.2, 0.7),
            "baseline": between(-60, -45),
            "holes": sometimes(0.4, 0.04),
            "spikes": sometimes(0.3, 0.002),
        }
    elif name == "stereo-mesh":
        traits = {
            "blur": between(0.8, 3.2) / pixel,
            "noise": between(0.1, 0.6),
            "grain": between(1.5, 4) / pixel,
            "dimming": between(0.2, 0.6),
            "ripple": between(0.1, 0.7),
            "faintest": 0.3 * rng.random() ** 2,
            "hair_noise": between(0.5, 3),
            "dark_bias": between(-1, 3),
            "baseline": sometimes(0.5, 100) * (-1, 1)[rng.integers(2)],
            "holes": sometimes(0.2, 0.015),
            "penetration": between(-1, 4),
            "facet": between(3, 8),
        }
    else:
        traits = {
            "blur": between(0.2, 0.7),
            "noise": between(0.05, 0.4),
            "grain": between(0.2, 0.7),
            "dimming": between(0.3, 0.7),
            "ripple": between(0, 0.25),
            "faintest": between(0.1, 0.35),
            "hair_noise": between(0.5, 3),
            "dark_bias": between(-1, 2),
            "penetration": between(0, 4),
            "baseline": between(-200, 200),
            "holes": sometimes(0.2, 0.01),
            "spikes": sometimes(0.6, 0.002),
        }
    return Sensor(name, distance, pixel, **traits)

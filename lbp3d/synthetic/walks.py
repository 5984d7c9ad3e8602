"""Simulated recordings, in which people approach, turn, talk, cross and leave."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lbp3d.errors import InputError
from lbp3d.scan import Scan
from lbp3d.synthetic.figures import with_open_mouth
from lbp3d.synthetic.measure import measure
from lbp3d.synthetic.mesh import COLOR, Mesh
from lbp3d.synthetic.render import add_wall, render
from lbp3d.synthetic.scene import Placement, draw_wall
from lbp3d.synthetic.sensors import draw_sensor
from lbp3d.synthetic.settings import Settings

_FARTHEST = 2800.0  # Walks keep within so many millimetres, and the wall stands beyond.
_SYLLABLES_A_SECOND = 3.3


class Waypoint(NamedTuple):
    """Where a nose tip is at a time in seconds.

    Attributes:
        right, distance: millimetres to the right of the camera's axis, and along it.
        yaw, pitch: degrees from facing the camera.
        talking: how far the jaw drops at each syllable, in millimetres.
    """

    time: float
    right: float
    distance: float
    yaw: float = 0
    pitch: float = 0
    talking: float = 0


class Walker(NamedTuple):
    """A figure, which is there from its first waypoint to its last and moves evenly between them."""

    figure: Mesh
    path: Sequence[Waypoint]

    def at(self, time: float) -> Waypoint | None:
        columns = np.transpose(self.path)
        if not columns[0, 0] <= time <= columns[0, -1]:
            return None
        return Waypoint._make(float(np.interp(time, columns[0], column)) for column in columns)


def record(
    walkers: Sequence[Walker], times: Iterable[float], settings: Settings, seed: int = 0
) -> Iterator[Scan]:
    """The frame at each time, from one sensor of `settings`, which must give a frame size."""
    camera, rng = settings.camera, np.random.default_rng(seed)
    if camera is None or settings.frame is None:
        raise InputError("frame: a recording has one camera; give a frame size, such as (512, 424)")
    sensor, wall, shape = draw_sensor(settings, rng), draw_wall(_FARTHEST, rng), settings.frame[::-1]
    reach = np.inf if rng.random() < settings.background else _FARTHEST
    for time in times:
        layers = np.full((*shape, COLOR.start - 3), np.nan, np.float32)
        for walker in walkers:
            if now := walker.at(time):
                opening = now.talking * np.sin(np.pi * _SYLLABLES_A_SECOND * time) ** 2
                head = np.array([now.yaw, now.pitch, 0])
                poses = Placement(np.array([now.right, 0, -now.distance]), head, head * (0.6, 0, 0)).poses()
                drawn = render(with_open_mouth(walker.figure, opening), *poses, camera, shape, color=False)
                shows = np.isfinite(drawn[..., 0]) & ~(layers[..., 0] < drawn[..., 0])
                layers[shows] = drawn[shows]
        add_wall(layers, camera, wall)
        yield Scan(measure(layers, camera, sensor, reach, rng), camera, source=f"the walk at {time:.2f} s")


def lingering(seconds: float, rng: np.random.Generator) -> list[Waypoint]:
    """A path that comes up at walking pace, and then looks about, shifts and talks for so long."""
    path = [Waypoint(0, 0, _FARTHEST), Waypoint(1.8, 0, 900)]
    while path[-1].time < seconds:
        time = path[-1].time + rng.uniform(0.6, 2)
        path.append(Waypoint(time, *rng.uniform((-40, 600, -50, -25, 0), (40, 1200, 50, 25, 10))))
    return path

"""Colour from a second camera: choosing the picture for a depth frame, and mapping it onto the frame."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from lbp3d.geometry.rotation import transformed
from lbp3d.readers.cameras import CameraLike, choose_camera
from lbp3d.readers.color import sampled
from lbp3d.scan import Scan

Depth = TypeVar("Depth")
Color = TypeVar("Color")

_LONGEST_GAP = 0.1  # Seconds. A picture from further away in time shows the face somewhere else.
# Between the axes of camera SDKs (y down, z away) and ours (y up, z toward the viewer).
_FLIP = np.diag([1.0, -1.0, -1.0, 1.0])


def with_nearest_color(
    depths: Iterable[tuple[float, Depth]], colors: Iterable[tuple[float, Color]]
) -> Iterator[tuple[float, Depth, Color | None]]:
    """Pair two streams of (seconds, item), each in the order of time."""
    upcoming = iter(colors)
    before: tuple[float, Color | None] = (-math.inf, None)
    end: tuple[float, Color | None] = (math.inf, None)
    after = next(upcoming, end)
    for time, depth in depths:
        while after[0] < time:
            before, after = after, next(upcoming, end)
        when, color = before if time - before[0] < after[0] - time else after
        yield time, depth, color if abs(when - time) <= _LONGEST_GAP else None


def rigid_motion(rotation: object, metres: object) -> np.ndarray:
    """The (4, 4) matrix, in millimetres, of a rotation given by rows and a translation in metres."""
    motion = np.eye(4)
    motion[:3, :3], motion[:3, 3] = np.reshape(np.array(rotation), (3, 3)), 1000 * np.array(metres)
    return motion


def with_color(
    scan: Scan, picture: np.ndarray, camera: CameraLike, depth_to_color: np.ndarray, topic: str = ""
) -> Scan:
    """Give each depth pixel the colour at which the second camera sees it, or black outside its view.

    `depth_to_color` is a `rigid_motion` in the axes of camera SDKs.
    """
    assert scan.depth is not None and scan.camera is not None
    points = transformed(scan.camera.unproject(scan.depth), _FLIP @ depth_to_color @ _FLIP)
    height, width = picture.shape[:2]
    pixels = choose_camera(width, height, camera, label=topic).camera.project(points) + 0.5
    return replace(scan, color=sampled(picture, pixels[..., 0] / width, pixels[..., 1] / height))

"""A person as they look in one scan, and the room around them."""

from typing import NamedTuple

import numpy as np

from lbp3d.geometry.rotation import pose_matrix, rotation_matrix
from lbp3d.synthetic import hair, props
from lbp3d.synthetic.anatomy import Anatomy
from lbp3d.synthetic.mesh import REFLECTANCE, Mesh, join
from lbp3d.synthetic.people import Person
from lbp3d.synthetic.settings import Settings

HEAD_CENTRE = np.array([0, 10, -85])
_NECK = np.array([0, -55, -135])
_NECK_BENDS = np.array([65, 45, 25])
_TEMPLES = [0, 16]  # Among the 68 landmarks.


class Placement(NamedTuple):
    """Where the nose tip is, and the yaw, pitch and roll of head and body from facing the camera."""

    position: np.ndarray
    head: np.ndarray
    body: np.ndarray

    def poses(self) -> tuple[np.ndarray, np.ndarray]:
        x, y, z = -self.position
        facing = rotation_matrix(np.degrees(np.arctan2(x, z)), np.degrees(np.arctan2(y, np.hypot(x, z))))
        head, body = facing @ rotation_matrix(*self.head), facing @ rotation_matrix(*self.body)
        return pose_matrix(head, self.position), pose_matrix(body, self.position + (head - body) @ _NECK)


def draw_angles(settings: Settings, rng: np.random.Generator, *, frontal: bool) -> np.ndarray:
    """People mostly glance, turn or nod; they seldom turn and nod far at once."""
    limits = np.array([settings.yaw, settings.pitch, settings.roll])
    if frontal:
        return rng.normal(0, (4, 6, 2.5)).clip(-12, 12).clip(-limits, limits)
    reach = ((0.25, 0.35, 0.5), (1, 0.35, 0.7), (0.2, 1, 0.5), (0.7, 0.7, 1))
    return limits * reach[rng.multinomial(1, (0.25, 0.33, 0.2, 0.22)).argmax()] * rng.uniform(-1, 1, 3)


def body_angles(head: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    body = head * rng.uniform(0, (0.9, 0.35, 0.5)) + rng.normal(0, (5, 4, 2))
    return body.clip(head - _NECK_BENDS, head + _NECK_BENDS)


def dress(
    person: Person, shape: np.ndarray, anatomy: Anatomy, settings: Settings, rng: np.random.Generator
) -> Mesh:
    """The person's head in this `shape`, with the day's hair, beard, glasses and clothes."""
    # Habits show in only some scans, or a network would learn them in place of the face.
    style = person.hairstyle if rng.random() < settings.same_hair else hair.draw_hairstyle(rng)
    bearded = person.bearded if rng.random() < settings.same_hair**0.5 else rng.random() < 0.25
    beard = 1 + rng.exponential(5) if bearded else 0
    landmarks = shape[anatomy.landmarks]
    half_width = np.abs(landmarks[_TEMPLES, 0]).mean()
    vertices = hair.grow(person.vertices, shape, anatomy, style, min(beard, 22), rng)
    head = Mesh(vertices, anatomy.triangles, closed=len(anatomy.triangles))
    clothes = props.clothes(person.chest, rng)
    head.vertices[anatomy.chest, REFLECTANCE:] = clothes[0].vertices[0, REFLECTANCE:]
    parts = [head, *clothes, props.inside_head(person.shape[anatomy.landmarks], landmarks)]
    if style.length:
        parts.append(hair.curtain(style, half_width, rng))
    if rng.random() < (0.6 if person.eyesight < settings.glasses else 0.1 * settings.glasses):
        parts += props.glasses(landmarks, half_width, rng)
    return join(parts)


def clutter(position: np.ndarray, count: int, rng: np.random.Generator) -> list[Mesh]:
    """Boxes and balls, nearer and farther than the head at `position`, but never in front of it."""
    solids = []
    for _ in range(count):
        along, radius, bearing = rng.uniform((0.55, 50, 0), (1.5, 190, 2 * np.pi))
        radius *= min(along, 1)
        aside = radius * 1.15 + (210 + rng.exponential(110)) * along
        centre = position * along + aside * np.array([np.cos(bearing), np.sin(bearing), 0])
        solids.append(props.solid(centre, radius, rng, boxy=rng.random() < 0.6))
    return solids


def draw_wall(distance: float, rng: np.random.Generator) -> np.ndarray:
    """The argument of `add_wall`."""
    place = distance + rng.uniform(450, 1600), *rng.normal(0, (0.2, 0.08))
    return np.array(
        [*place, rng.uniform(0.4, 1.4), 0, 0, *rng.uniform(0.3, 0.8) * rng.normal(1, 0.06, 3)], np.float32
    )


def draw_distortion(settings: Settings, rng: np.random.Generator) -> np.ndarray:
    """A slight stretch and shear: errors of calibration, and motion under a rolling shutter."""
    spread = [[0.003, 0.006, 0.038], [0.002, 0.003, 0.038], [0.002, 0.006, 0.015]]
    narrowing = 1 / (1 + settings.focal_error)
    stated = np.diag([narrowing, narrowing, 1]) * (1 + settings.unit_error)
    return stated @ (np.eye(3) * rng.normal(1, 0.005) + rng.normal(0, spread))

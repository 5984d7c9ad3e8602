"""Seeded scans of simulated people."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from lbp3d.geometry.camera import Camera
from lbp3d.geometry.raster import rasterize
from lbp3d.geometry.rotation import pose_matrix, rotation_matrix
from lbp3d.scan import Scan
from lbp3d.synthetic import props, scene
from lbp3d.synthetic.anatomy import Anatomy
from lbp3d.synthetic.expressions import Expressions
from lbp3d.synthetic.families import draw_family
from lbp3d.synthetic.measure import measure
from lbp3d.synthetic.mesh import Mesh, join, moved
from lbp3d.synthetic.morphable import FIRST_EYE_VERTEX, FaceModel
from lbp3d.synthetic.people import Person, draw_person, shape_of_the_day
from lbp3d.synthetic.populations import draw_outlier, draw_population
from lbp3d.synthetic.render import add_wall, photograph, render
from lbp3d.synthetic.sensors import Sensor, draw_sensor
from lbp3d.synthetic.settings import Settings

# The least and the most yaw and pitch of heads that show no face.
_TURNED_AWAY = {
    "back of head": ((155, -20), (180, 20)),
    "behind the ear": ((128, -15), (155, 15)),
    "top of head": ((0, -108), (25, -85)),
}
FACELESS = ("room", "box", "ball", "body", "neck", "hands", *_TURNED_AWAY)
_CROP = np.array([230, 270])  # The width and height of a crop about the head, in millimetres.
_CROP_WITH_SHOULDERS = np.array([280, 350])  # They throw light onto the jaw.
_PERSON, _SCAN, _NO_FACE = range(3)  # Keep the random streams apart.


@dataclass(frozen=True, eq=False)
class Simulated:
    """A scan, and the truth about it.

    Attributes:
        pose: (4, 4) from the face's frame, whose origin is the neutral nose tip, to the scan's axes.
        angles: yaw, pitch and roll in degrees, from facing the camera.
        occluded: a hand, paper or mask is before the face.
        truth: (H, W) depth of the whole scene, with no sensor's errors.
        head: the bare head, with its expression, in the face's frame.
        distortion: (3, 3), the camera's slight stretch and shear about the nose tip, in the scan's axes.
        masked: the face wears a surgical mask.
    """

    scan: Scan
    pose: np.ndarray
    angles: tuple[float, float, float]
    sensor: Sensor
    expression: str
    occluded: bool
    truth: np.ndarray
    head: Scan
    distortion: np.ndarray
    masked: bool = False

    def bare_depth(self) -> np.ndarray:
        """(H, W) true depth of the head with nothing on it or before it; NaN elsewhere."""
        assert self.scan.camera and self.head.points is not None and self.head.triangles is not None
        points = self.head.points @ (self.distortion @ self.pose[:3, :3]).T + self.pose[:3, 3]
        return rasterize(self.scan.camera.project(points), self.head.triangles, self.truth.shape)[..., 0]


@dataclass(frozen=True, eq=False)
class _Studio:
    """What stays put through a clip."""

    sensor: Sensor
    camera: Camera
    shape: tuple[int, int]
    placement: scene.Placement
    wall: np.ndarray
    reach: float


# It takes as long as fifty scans, and a calibration makes a simulator for each site.
_anatomy_of = lru_cache(1)(Anatomy)


class Simulator:
    """Each scan depends on (seed, person, index) alone, so any order or number of threads will do.

    Example:
        simulator = Simulator(FaceModel.load("ict-light.npz"), Settings(yaw=60), seed=1)
        scan = simulator.scan(person=0, index=3).scan
    """

    def __init__(self, face_model: FaceModel, settings: Settings | None = None, seed: int = 0) -> None:
        self.face_model, self.settings, self.seed = face_model, settings or Settings(), seed
        self._anatomy = _anatomy_of(face_model)
        self._expressions = Expressions(face_model.expression_names)
        group = self.settings.population
        self._population = None if group is None else draw_population(face_model, self._anatomy, group)
        kin = self.settings.family
        self._family = None if kin is None else draw_family(lambda rng: self._unrelated(rng).shape, kin)
        self.person = lru_cache(64)(self._draw_person)

    def scan(self, person: int, index: int) -> Simulated:
        return self.clip(person, index, 1)[0]

    def clip(self, person: int, index: int, frames: int) -> list[Simulated]:
        """Frames in which the head drifts and the noise is fresh. The first is `scan(person, index)`."""
        rng, settings = self._rng(_SCAN, person, index), self.settings
        enrolling = settings.enrolment and index == 0
        who = self.person(person)
        studio = self._studio(scene.draw_angles(settings, rng, frontal=enrolling), rng)
        expression, weights = self._expressions.draw(
            rng, neutral=rng.random() >= settings.expressions or enrolling
        )
        shape = shape_of_the_day(who, self.face_model, self._anatomy, weights, rng)
        parts = [scene.dress(who, shape, self._anatomy, settings, rng)]
        occluded = rng.random() < settings.occlusion and not enrolling
        if occluded:
            parts.append(props.occluder(who.skin, rng))
        masked = bool(settings.masks) and rng.random() < settings.masks and not enrolling
        if masked:
            parts.append(props.surgical_mask(shape[:FIRST_EYE_VERTEX], rng))
            occluded = True
        parts += self._clutter(studio, rng)
        mesh, distortion = join(parts) if len(parts) > 1 else parts[0], scene.draw_distortion(settings, rng)

        clip, placement = [], studio.placement
        for _ in range(frames):
            pose, body = placement.poses()
            # The distortion is about the nose tip, so that the pose stays true.
            warp = pose_matrix(distortion, pose[:3, 3] - distortion @ pose[:3, 3])
            scan, truth = self._shoot(mesh, warp @ pose, warp @ body, studio, rng)
            head = Scan(points=shape, triangles=self._anatomy.triangles)
            scan = replace(scan, source=f"simulated person {person}, scan {index}")
            angles = tuple(placement.head.tolist())
            clip.append(
                Simulated(
                    scan, pose, angles, studio.sensor, expression, occluded, truth, head, distortion, masked
                )
            )
            placement = placement._replace(
                position=placement.position + rng.normal(0, 1.2, 3),
                head=placement.head + rng.normal(0, 0.8, 3),
            )
        return clip

    def faceless(self, index: int) -> Scan:
        """A scene that shows no face. The kinds in `FACELESS` take turns."""
        rng, kind = self._rng(_NO_FACE, 0, index), FACELESS[index % len(FACELESS)]
        yaw, pitch = rng.uniform(*_TURNED_AWAY.get(kind, ((0, -12), (40, 12))))
        studio = self._studio(np.array([yaw * rng.choice([-1, 1]), pitch, rng.normal(0, 8)]), rng)
        who = draw_person(self.face_model, self._anatomy, rng, color=self.settings.color)
        if kind in _TURNED_AWAY:
            parts = [scene.dress(who, who.shape, self._anatomy, self.settings, rng)]
        elif kind == "neck":
            bust = scene.dress(who, who.shape, self._anatomy, self.settings, rng)
            low = bust.vertices[:, 1] < who.shape[self._anatomy.landmarks, 1].min() + 5
            bust = Mesh(bust.vertices, bust.triangles[low[bust.triangles].all(1)])
            parts = [moved(bust, np.eye(3), (0, rng.uniform(100, 220), 0))]
        elif kind == "body":
            parts = props.clothes(np.array([0, rng.uniform(150, 400), 0]), rng)
        elif kind == "hands":
            turns = [rotation_matrix(*rng.uniform(-70, 70, 3)) for _ in range(2)]
            parts = [props.hand(rng.normal(scene.HEAD_CENTRE, 45), turn, who.skin, rng) for turn in turns]
        elif kind == "room":
            centres = rng.normal(scene.HEAD_CENTRE, 110, (6, 3))
            parts = [props.solid(at, rng.uniform(30, 130), rng, boxy=rng.random() < 0.6) for at in centres]
        else:
            parts = [props.solid(scene.HEAD_CENTRE, rng.uniform(70, 150), rng, boxy=kind == "box")]
        mesh = join(parts + self._clutter(studio, rng))
        scan, _ = self._shoot(mesh, *studio.placement.poses(), studio, rng)
        return replace(scan, source=f"simulated {kind} {index}")

    def _rng(self, stream: int, person: int, index: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(stream, person, index)))

    def _draw_person(self, person: int) -> Person:
        who = self._unrelated(self._rng(_PERSON, person, 0))
        if self._family is None:
            return who
        return replace(who, shape=self._family.member(who.shape, self._rng(_PERSON, person, 1)))

    def _unrelated(self, rng: np.random.Generator) -> Person:
        population, color = self._population, self.settings.color
        if self.settings.variety and rng.random() < self.settings.variety:
            population = draw_outlier(self.face_model, self._anatomy, rng, population)
        return draw_person(self.face_model, self._anatomy, rng, color=color, population=population)

    def _studio(self, angles: np.ndarray, rng: np.random.Generator) -> _Studio:
        settings, camera = self.settings, self.settings.camera
        sensor = draw_sensor(settings, rng)
        if settings.frame:
            size = np.array(settings.frame)
            room = np.maximum(size * sensor.pixel - _CROP - 60, 0) * 0.35
        else:
            crop = _CROP_WITH_SHOULDERS if sensor.interreflection else _CROP
            size, room = np.ceil(crop / sensor.pixel).astype(int), np.full(2, 0.12 * sensor.distance)
        centre = np.array([*rng.uniform(-room, room), -sensor.distance])
        position = centre - rotation_matrix(*angles) @ scene.HEAD_CENTRE * (1, 1, 0) * 0.75
        if camera is None:
            focal = sensor.distance / sensor.pixel
            column, row = (size - 1) / 2 + centre[:2] * (-1, 1) / sensor.pixel
            camera = Camera(focal, focal, float(column), float(row))
        placement = scene.Placement(position, angles, scene.body_angles(angles, rng))
        seen = rng.random() < settings.background and not sensor.facet
        reach = np.inf if seen else sensor.distance + rng.uniform(260, 400)
        return _Studio(
            sensor, camera, (size[1], size[0]), placement, scene.draw_wall(sensor.distance, rng), reach
        )

    def _clutter(self, studio: _Studio, rng: np.random.Generator) -> list[Mesh]:
        """The room's objects, in the body's frame."""
        if not self.settings.clutter:
            return []
        pose, body = studio.placement.poses()
        centre = pose[:3, :3] @ scene.HEAD_CENTRE + pose[:3, 3]
        solids = scene.clutter(centre, int(rng.integers(1, self.settings.clutter + 1)), rng)
        return [moved(join(solids), body[:3, :3].T, -body[:3, :3].T @ body[:3, 3])]

    def _shoot(
        self, mesh: Mesh, head: np.ndarray, body: np.ndarray, studio: _Studio, rng: np.random.Generator
    ) -> tuple[Scan, np.ndarray]:
        camera, in_color = studio.camera, self.settings.color
        layers = render(mesh, head, body, camera, studio.shape, color=in_color)
        add_wall(layers, camera, studio.wall)
        depth = measure(layers, camera, studio.sensor, studio.reach, rng)
        # The wall's numbers seed the lamp, so that the light holds still through a clip.
        color = (
            photograph(layers, camera, np.random.default_rng(studio.wall.view(np.uint32)))
            if in_color
            else None
        )
        return Scan(depth, camera, color=color), layers[..., 0]

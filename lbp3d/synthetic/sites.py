"""Simulated sites: the people of one population, all scanned by one installation, with its errors."""

from dataclasses import replace

import numpy as np

from lbp3d.face.normalize import normalize
from lbp3d.face.surface import Face
from lbp3d.synthetic.morphable import FaceModel
from lbp3d.synthetic.settings import SENSORS, Settings
from lbp3d.synthetic.simulator import Simulator

_SHARE_OF_ONE_POPULATION = 0.65
_SHARE_MASKED = 0.08
_SHARE_MISCALIBRATED = 0.2
_SHARE_FAR_AWAY = 0.1
_SHARE_ENROLLED_ELSEWHERE = 0.2


class Site:
    """Scan 0 of each person is the one to enrol. Some sites take it with another sensor than the probes.

    `overrides` are fields of `Settings` that the site does not draw for itself.
    """

    def __init__(self, face_model: FaceModel, seed: int, **overrides: object) -> None:
        rng = np.random.default_rng([seed, 1])
        wears_masks = rng.random() < _SHARE_MASKED
        people = Settings(
            population=seed if rng.random() < _SHARE_OF_ONE_POPULATION else None,
            yaw=rng.uniform(40, 90),
            pitch=rng.uniform(25, 55),
            same_hair=rng.uniform(0.35, 1),
            occlusion=0.05,
            variety=rng.uniform(0, 1),
            multipath=0.85,
            masks=0.7 if wears_masks else 0.03,
            enrolment=not wears_masks,
        )
        probing = replace(_with_device(people, rng), **overrides)  # type: ignore[arg-type]
        enrolling = probing
        if rng.random() < _SHARE_ENROLLED_ELSEWHERE:
            enrolling = replace(_with_device(people, rng), **overrides)  # type: ignore[arg-type]
        self.enrolling, self.probing = (Simulator(face_model, each, seed) for each in (enrolling, probing))

    def face(self, person: int, index: int) -> Face:
        simulated = (self.probing if index else self.enrolling).scan(person, index)
        return normalize(simulated.scan, pose=simulated.pose)


def _with_device(settings: Settings, rng: np.random.Generator) -> Settings:
    focal, unit = (0.17, 0.09) if rng.random() < _SHARE_MISCALIBRATED else (0.02, 0.005)
    return replace(
        settings,
        sensors=(str(rng.choice(list(SENSORS), p=list(SENSORS.values()))),),
        distance=(1000, 1900) if rng.random() < _SHARE_FAR_AWAY else None,
        device=int(rng.integers(10**9)),
        focal_error=float(np.clip(rng.normal(0, focal), -0.2, 0.35)),
        unit_error=float(rng.normal(0, unit)),
    )

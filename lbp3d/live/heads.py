"""A face in one frame of a stream, fitted but not yet repaired."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lbp3d.face.build import box_around, face_from_fit
from lbp3d.face.drawing import View
from lbp3d.face.evidence import quality
from lbp3d.face.fit import fit_template
from lbp3d.face.locate import Detection, denoise
from lbp3d.face.surface import Face, FaceSummary
from lbp3d.face.template import template
from lbp3d.geometry.rotation import transformed
from lbp3d.geometry.vectors import unit
from lbp3d.scan import Scan


@dataclass(frozen=True, eq=False)
class Head:
    """A detection, with what is needed to repair it later.

    Attributes:
        track: stays the same for as long as the face moves smoothly and keeps its shape. After any break
            it is new, and only features can tell whether the person is too.
        velocity: of the nose tip, in millimetres a second.
    """

    scan: Scan
    view: View
    detection: Detection
    track: int
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(3))

    @cached_property
    def pose(self) -> np.ndarray:
        """From the face's frame to the scan's axes."""
        return self.view.to_scan @ self.detection.fit.pose

    @property
    def nose(self) -> np.ndarray:
        return self.pose[:3, 3]

    @property
    def distance(self) -> float:
        return float(np.linalg.norm(self.nose))

    @cached_property
    def viewpoint(self) -> np.ndarray:
        """The unit vector toward the camera, in the face's frame."""
        pose = self.detection.fit.pose
        return unit(-pose[:3, 3] @ pose[:3, :3])

    @cached_property
    def summary(self) -> FaceSummary:
        fit, mean = self.detection.fit, template().radius
        box = box_around(self.scan, transformed(fit.points, self.pose))
        # A summary says nothing of the surface, so the mean face can stand in and spare the repair.
        return Face(mean, mean, self.pose, quality=quality(fit), box=box).summary

    @cached_property
    def face(self) -> Face:
        """The face as `normalize` would give it: fitted afresh, so that it owes nothing to earlier frames."""
        fit = fit_template(denoise(self.view.depth), self.view.camera, self.detection.fit.pose)
        return face_from_fit(self.scan, self.view, fit)

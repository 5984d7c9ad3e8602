"""A normalised face, and its rendering to images."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lbp3d.face import cylinder
from lbp3d.geometry.filters import close_pinholes
from lbp3d.geometry.rotation import euler_angles, rotation_matrix
from lbp3d.geometry.splat import MERGE_DISTANCE, splat
from lbp3d.recipe import Recipe

_COUNTS_PER_MM = 64

FACE_RECORD = np.dtype(
    [
        ("radius", "<u2", cylinder.SHAPE),  # 1/64 mm; 0 is missing
        ("measured", "u1", (cylinder.ROWS, cylinder.COLUMNS // 8)),  # a bit a cell
        ("pose", "<f4", (4, 4)),
        ("viewpoint", "<f4", (3,)),
        ("quality", "<f4"),
        ("noise", "<f4"),
    ]
)


class FaceImage(NamedTuple):
    """Millimetres behind the nose tip (NaN is missing), what the sensor really measured, and RGB."""

    depth: np.ndarray
    measured: np.ndarray
    color: np.ndarray | None = None

    def take(self, rows: int | slice) -> "FaceImage":
        """One or some of the images, where these are stacks."""
        return FaceImage._make(None if stack is None else stack[rows] for stack in self)


# Left, top, right and bottom, in the pixels of the frame.
Box = tuple[int, int, int, int]


class FaceSummary(NamedTuple):
    """Where and how a face was seen. A mesh or a cloud has no `box`. `distance` is in millimetres."""

    box: Box | None
    yaw: float
    pitch: float
    roll: float
    distance: float
    quality: float


@dataclass(frozen=True, eq=False)
class Face:
    """A located, repaired, pose-normalised face. Its frame has the nose tip at the origin.

    Attributes:
        radius: the surface on the grid of `lbp3d.face.cylinder`; NaN where it was not seen.
        measured: the cells that the sensor measured, as opposed to holes that were closed.
        pose: (4, 4), from the face's frame to the scan's axes, in millimetres.
        viewpoint: the unit vector from the face toward the sensor, in the face's frame.
        quality: from 0 to 1; the share of the face that was seen and has the shape of a face.
        noise: the RMS depth noise before repair, in millimetres.
        color: uint8 RGB for each cell, black where not seen; None if the scan had no colour.
        source: the name that messages use.
        box: where the face lies in its frame; None for a mesh, a cloud or a saved face.
    """

    radius: np.ndarray
    measured: np.ndarray
    pose: np.ndarray = field(default_factory=lambda: np.eye(4))
    viewpoint: np.ndarray = field(default_factory=lambda: np.array([0, 0, 1], np.float32))
    quality: float = 1.0
    noise: float = 0.0
    color: np.ndarray | None = None
    source: str = "the face"
    box: Box | None = None

    def __repr__(self) -> str:
        yaw, pitch, roll = self.angles
        return f"<Face {self.source!r}: {yaw=:.0f}, {pitch=:.0f}, {roll=:.0f}, quality={self.quality:.2f}>"

    @property
    def angles(self) -> tuple[float, float, float]:
        """Yaw, pitch and roll in the scan's axes, in degrees."""
        return euler_angles(self.pose[:3, :3])

    @property
    def summary(self) -> FaceSummary:
        yaw, pitch, roll = (round(angle, 1) for angle in self.angles)
        distance = round(float(np.linalg.norm(self.pose[:3, 3])), 1)
        return FaceSummary(self.box, yaw, pitch, roll, distance, round(self.quality, 2))

    @property
    def points(self) -> np.ndarray:
        """The surface as (N, 3) points."""
        return cylinder.to_points(self.radius)[np.isfinite(self.radius)]

    def render(self, recipe: Recipe, rotation: tuple[float, float, float] = (0, 0, 0)) -> FaceImage:
        """Turn the surface by yaw, pitch and roll about the nose tip, and draw it."""
        radius, color = self.radius, self.color
        if recipe.symmetry:
            unseen = np.isnan(radius)
            radius = np.where(unseen, radius[:, ::-1], radius)
            color = None if color is None else np.where(unseen[..., None], color[:, ::-1], color)
        points = cylinder.to_points(radius).reshape(-1, 3)
        if recipe.crop_radius is not None:
            points[np.einsum("ij,ij->i", points, points) > recipe.crop_radius**2] = np.nan
        samples = np.empty((len(points), 4 if color is None else 7), np.float32)
        to_pixels, origin = _projection(recipe, tuple(rotation))
        for axis, (row, start) in enumerate(zip(to_pixels, origin, strict=True)):
            samples[:, axis] = points[:, 0] * row[0] + points[:, 1] * row[1] + points[:, 2] * row[2] + start
        samples[:, 3] = self.measured.ravel()
        if color is not None:
            samples[:, 4:] = color.reshape(-1, 3)
        # The paper's 2 mm suits its fine pixels. A coarse one spans more of a slope than that.
        image = splat(samples, (recipe.size, recipe.size), max(MERGE_DISTANCE, 3 * recipe.mm_per_pixel))
        if recipe.mm_per_pixel < 2 or any(rotation):
            # Cells can then land more than two pixels apart, which leaves pinholes.
            close_pinholes(image)
        rgb = None if color is None else np.nan_to_num(image[..., 2:]).round().astype(np.uint8)
        return FaceImage(image[..., 0].copy(), image[..., 1] > 0.5, rgb)

    def to_record(self) -> np.ndarray:
        """The face as one value of `FACE_RECORD`. Colour is left out."""
        counts = np.fmax(self.radius * _COUNTS_PER_MM + 0.5, 0)
        fields = (counts, np.packbits(self.measured, axis=1), self.pose, self.viewpoint)
        return np.array((*fields, self.quality, self.noise), FACE_RECORD)

    @classmethod
    def from_record(cls, record: np.ndarray, color: np.ndarray | None = None) -> "Face":
        counts = record["radius"]
        return cls(
            np.where(counts > 0, counts / np.float32(_COUNTS_PER_MM), np.float32(np.nan)),
            np.unpackbits(record["measured"], axis=1).astype(bool),
            record["pose"].astype(float),
            record["viewpoint"].copy(),
            float(record["quality"]),
            float(record["noise"]),
            color,
        )


@lru_cache(maxsize=64)
def _projection(recipe: Recipe, rotation: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The matrix and offset from the face's frame to column, row and depth."""
    scale, middle = 1 / recipe.mm_per_pixel, (recipe.size - 1) / 2
    matrix = np.diag([scale, -scale, -1]) @ rotation_matrix(*rotation)
    return matrix.astype(np.float32), np.array([middle, middle + recipe.centre_y * scale, 0], np.float32)


def stack_images(images: Sequence[FaceImage]) -> FaceImage:
    """Single images as one FaceImage of stacks. If any has colour, those without it are black."""
    depth = np.stack([image.depth for image in images])
    color = None
    if any(image.color is not None for image in images):
        black = np.zeros((*depth.shape[1:], 3), np.uint8)
        color = np.stack([black if image.color is None else image.color for image in images])
    return FaceImage(depth, np.stack([image.measured for image in images]), color)

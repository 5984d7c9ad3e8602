"""How a face becomes images. One recipe is saved in every store and model."""

import json
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Neighbourhood:
    """The arguments of `descriptor_image` for one stream; `step` is in millimetres."""

    radius: float | None = None
    points: int = 8
    step: float = 1.0


@dataclass(frozen=True)
class Recipe:
    """Everything that decides what a network sees.

    Attributes:
        size: the side of the square images, in pixels.
        centre_y: how far the image's centre lies above the nose tip, in millimetres.
        crop_radius: keep only what lies this near the nose tip in the frontal view; None keeps the face.
        symmetry: fill what the sensor did not see from the other side of the face.
        aligned: the inputs were images that are already normalised, so no face was looked for.
    """

    size: int = 64
    mm_per_pixel: float = 2.6
    centre_y: float = 1.0
    crop_radius: float | None = None
    symmetry: bool = False
    aligned: bool = False
    lbp: Neighbourhood = Neighbourhood(radius=2.0, step=1.5)
    sigmoid: Neighbourhood = Neighbourhood(step=2.0)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Recipe":
        fields = json.loads(text)
        return cls(**fields | {name: Neighbourhood(**fields[name]) for name in ("lbp", "sigmoid")})


# The 2019 paper scales its 70 mm crop to 0–255 before it takes differences.
_PAPER_GREY_LEVEL = Neighbourhood(step=70 / 255)

RECIPES = {
    "default": Recipe(),
    "paper": Recipe(100, 1.4, 0.0, 70.0, symmetry=True, lbp=_PAPER_GREY_LEVEL, sigmoid=_PAPER_GREY_LEVEL),
    "deep": Recipe(128, 1.25),
}

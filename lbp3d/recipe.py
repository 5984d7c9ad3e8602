"""How a face becomes images. One recipe is saved in every store and model."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from lbp3d._support.files import PathLike
from lbp3d.errors import InputError
from lbp3d.limits import MAX_RADIUS, MAX_SIDECAR_BYTES

MAX_IMAGE_SIDE = 4096
_NEIGHBOURHOODS = ("lbp", "sigmoid")


def _require(owner: object, name: str, rule: str, holds: Callable[[Any], bool]) -> None:
    value = getattr(owner, name)
    if type(value).__module__ == "numpy" and not value.shape:  # JSON cannot hold NumPy's scalars.
        object.__setattr__(owner, name, value := value.item())
    if not holds(value):
        raise InputError(f"{name} must be {rule}, not {value!r}")


def _is_number(value: Any, above: float = 0, most: float = math.inf) -> bool:
    return type(value) in (int, float) and above < value <= most and value != math.inf


@dataclass(frozen=True)
class Neighbourhood:
    """The arguments of `descriptor_image` for one stream; `step` is in millimetres."""

    radius: float | None = None
    points: int = 8
    step: float = 1.0

    def __post_init__(self) -> None:
        rule = f"None, or above 0 and at most {MAX_RADIUS}"
        _require(self, "radius", rule, lambda radius: radius is None or _is_number(radius, most=MAX_RADIUS))
        _require(self, "points", "a whole number from 1 to 32", lambda n: type(n) is int and 1 <= n <= 32)
        _require(self, "points", "8 unless there is a radius", lambda n: n == 8 or self.radius is not None)
        _require(self, "step", "a number above 0", _is_number)


@dataclass(frozen=True)
class Recipe:
    """Everything that decides what a network sees.

    Attributes:
        size: the side of the square images, in pixels.
        centre_y: how far the image's centre lies above the nose tip, in millimetres.
        crop_radius: keep only what lies this near the nose tip in the frontal view; None keeps the face.
        symmetry: fill what the sensor did not see from the other side of the face.
        aligned: the inputs were images that are already normalised, so no face was looked for.
        lbp, sigmoid: the parameters of the two descriptors.
    """

    size: int = 64
    mm_per_pixel: float = 2.6
    centre_y: float = 1.0
    crop_radius: float | None = None
    symmetry: bool = False
    aligned: bool = False
    lbp: Neighbourhood = Neighbourhood(radius=2.0, step=1.5)
    sigmoid: Neighbourhood = Neighbourhood(step=2.0)

    def __post_init__(self) -> None:
        rule = f"a whole number from 1 to {MAX_IMAGE_SIDE}"
        _require(self, "size", rule, lambda size: type(size) is int and 1 <= size <= MAX_IMAGE_SIDE)
        _require(self, "mm_per_pixel", "a number above 0", _is_number)
        _require(self, "centre_y", "a number", lambda height: _is_number(height, above=-math.inf))
        _require(self, "crop_radius", "None or above 0", lambda radius: radius is None or _is_number(radius))
        for name in ("symmetry", "aligned"):
            _require(self, name, "true or false", lambda flag: flag in (False, True))
        for name in _NEIGHBOURHOODS:
            _require(self, name, "a Neighbourhood", lambda value: isinstance(value, Neighbourhood))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Recipe":
        return _changed(cls(), json.loads(text))


def _changed(defaults: Any, changes: object) -> Any:
    """A Recipe or a Neighbourhood, with the fields that a mapping gives."""
    known = [field.name for field in fields(defaults)]
    if not isinstance(changes, dict):
        raise InputError(f"expected `key: value` for some of {', '.join(known)}, but got {changes!r:.40}")
    if unknown := [key for key in changes if key not in known]:
        raise InputError(f"unknown key {unknown[0]!r}; choose from {', '.join(known)}")
    nested = {key: _changed(getattr(defaults, key), changes[key]) for key in changes.keys() & _NEIGHBOURHOODS}
    return replace(defaults, **changes | nested)


# The program of the 2019 paper's authors scales its 70 mm crop to 0–255 before it takes differences.
_PAPER_GREY_LEVEL = Neighbourhood(step=70 / 255)

RECIPES = {
    "default": Recipe(),
    "paper": Recipe(100, 1.4, 0.0, 70.0, symmetry=True, lbp=_PAPER_GREY_LEVEL, sigmoid=_PAPER_GREY_LEVEL),
    "deep": Recipe(128, 1.25),
}


def load_recipe(name: PathLike) -> Recipe:
    """One of RECIPES by its name, or the default recipe with the changes that a YAML or JSON file lists."""
    if name in RECIPES:
        return RECIPES[str(name)]
    path = Path(name)
    if not path.is_file():
        raise InputError(f"{name}: no such recipe; give a YAML or JSON file, or one of {', '.join(RECIPES)}")
    if path.stat().st_size > MAX_SIDECAR_BYTES:
        raise InputError(f"{name}: is over {MAX_SIDECAR_BYTES:,} bytes, and so is no recipe; check the path")
    import yaml

    try:
        # YAML would be a superset of JSON if it allowed tabs.
        return _changed(Recipe(), yaml.safe_load(path.read_bytes().replace(b"\t", b" ")))
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{name}: {' '.join(str(error).split())[:200]}; correct the recipe") from None

"""From what the user has to features, the same way for enrolled scans and for probes."""

import os
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

from lbp3d._support.failures import source_name
from lbp3d._support.files import PathLike
from lbp3d.color import OnnxEmbedder
from lbp3d.errors import InputError
from lbp3d.face.clip import fuse_frames
from lbp3d.face.loading import Source, load_face, load_image
from lbp3d.face.surface import Face
from lbp3d.limits import MAX_CLIP_FRAMES
from lbp3d.model.features import code_fingerprint, color_kind, describe, describe_color
from lbp3d.model.model import Model
from lbp3d.readers.options import Reading
from lbp3d.scan import Scan
from lbp3d.scoring.features import Features

# A list or tuple is a clip: frames of one person, which are fused into one face.
Shot = Source | Sequence[Source]


def frames_of(shot: Shot) -> list[Any]:
    return list(shot) if isinstance(shot, list | tuple) else [shot]


def shot_name(shot: Shot) -> str:
    frames = frames_of(shot)
    return source_name(frames[0]) if frames else "the clip"


@cache
def _bundled_model() -> Model:
    """Shared, since loading it would take longer than the rest of a `verify`."""
    return Model.load()


class Describer:
    """A model, with the way that scans are read. `color_model` implies `color`."""

    def __init__(
        self,
        model: Model | PathLike | None = None,
        *,
        color: bool = False,
        color_model: Any = None,
        camera: Any = None,
        depth_scale: float | None = None,
    ) -> None:
        self._model, self._color_model = model, color_model
        self.color = color or color_model is not None
        self.reading = Reading(camera, depth_scale, self.color)

    @cached_property
    def model(self) -> Model:
        if isinstance(self._model, Model):
            return self._model
        return _bundled_model() if self._model is None else Model.load(self._model)

    @cached_property
    def embedder(self) -> Any:
        if not isinstance(self._color_model, str | os.PathLike):
            return self._color_model

        return OnnxEmbedder(self._color_model)

    def loaded(self) -> "Describer":
        """Load the models now, so that a fault in one is not blamed on every scan."""
        _ = self.model, self.embedder
        return self

    @property
    def fingerprints(self) -> dict[str, str]:
        """What must be equal for saved features to be reused."""
        made_by = {"model": f"{code_fingerprint()} {self.model.fingerprint}"}
        if self.color:
            made_by["color"] = f"{code_fingerprint()} {color_kind(self.model, self.embedder)}"
        return made_by

    def require_faces(self) -> None:
        if self.loaded().model.recipe.aligned:
            raise InputError(
                "this model was trained on aligned images, so it knows only its own classes; "
                "use it with `identify` and no gallery, or choose another model"
            )

    def read(self, shot: Shot) -> list[Scan | Face]:
        frames = frames_of(shot)
        if len(frames) > MAX_CLIP_FRAMES:
            raise InputError(
                f"{shot_name(shot)}: a clip of over {MAX_CLIP_FRAMES:,} frames; keep a few seconds"
            )
        return [frame if isinstance(frame, Face) else self.reading.read(frame) for frame in frames]

    def face(self, shot: Shot) -> Face:
        frames = self.read(shot)
        if len(frames) == 1:
            return load_face(frames[0], self.reading)

        return fuse_frames(frames)

    def features(self, shot: Shot) -> Features:
        """One row of each stream."""
        if not self.model.recipe.aligned:
            return self.describe([self.face(shot)], self.color)
        if len(frames := frames_of(shot)) != 1:
            raise InputError(f"{shot_name(shot)}: aligned images cannot be fused; give them one at a time")
        return self.describe([load_image(frames[0], self.model.recipe, self.reading)], self.color)

    def describe(self, faces: Sequence[Any], color: bool) -> Features:
        embedder = self.embedder if color else None
        return describe(self.model, faces, color=color, embedder=embedder)

    def describe_color(self, faces: Sequence[Face]) -> Features:
        return describe_color(self.model, faces, self.embedder)

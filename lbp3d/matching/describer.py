"""From what the user has to features, the same way for enrolled scans and for probes."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from lbp3d._support.failures import attempt, source_name
from lbp3d._support.files import PathLike
from lbp3d._support.parallel import ordered_map
from lbp3d.color import OnnxEmbedder
from lbp3d.errors import InputError, NoFaceError
from lbp3d.face.clip import average_faces
from lbp3d.face.loading import Source, load_face, load_image
from lbp3d.face.normalize import require_faces
from lbp3d.face.surface import Face
from lbp3d.limits import MAX_CLIP_FRAMES
from lbp3d.matching.clips import require_one_person
from lbp3d.model.features import code_fingerprint, color_kind, describe, describe_color
from lbp3d.model.model import Model
from lbp3d.readers import scan_files
from lbp3d.readers.cameras import CameraLike
from lbp3d.readers.options import Reading
from lbp3d.readers.recordings import is_recording, open_source
from lbp3d.scan import Scan
from lbp3d.scoring.features import Features
from lbp3d.streams import check_stream

# A list, a tuple or a recording is a clip: frames of one person, which are fused into one face.
Shot = Source | Sequence[Source]


class SeveralFacesError(InputError):
    """A scan that shows more than one face, where one is needed."""


def frames_of(shot: Shot) -> list[Any]:
    return list(shot) if isinstance(shot, list | tuple) else [shot]


def shot_name(shot: Shot) -> str:
    frames = frames_of(shot)
    return source_name(frames[0]) if frames else "the clip"


def scans_in(paths: Sequence[PathLike]) -> list[Path]:
    """The scans among files and folders, and then the recordings, of which some are folders too."""
    recordings = [Path(path) for path in paths if is_recording(path)]
    return scan_files([path for path in paths if not is_recording(path)]) + recordings


def _faces_in(frame: Scan | Face) -> list[Face]:
    return [frame] if isinstance(frame, Face) else require_faces(frame)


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
        camera: CameraLike | None = None,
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
        for stream in self.model.networks:
            check_stream(stream, self.model.source)
        _ = self.embedder
        return self

    @cached_property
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
        """The frames of a shot. A recording stands for all of its frames."""
        frames: list[Any] = frames_of(shot)
        if len(frames) <= MAX_CLIP_FRAMES:
            frames = list(islice(chain.from_iterable(map(self._frames_in, frames)), MAX_CLIP_FRAMES + 1))
        if len(frames) > MAX_CLIP_FRAMES:
            raise InputError(
                f"{shot_name(shot)}: a clip of over {MAX_CLIP_FRAMES:,} frames; keep a few seconds"
            )
        return frames

    def _frames_in(self, source: Source) -> Iterator[Scan | Face]:
        if isinstance(source, str | os.PathLike) and is_recording(source):
            with open_source(source, self.reading) as recording:
                yield from (frame.scan for frame in recording)
        else:
            yield source if isinstance(source, Face) else self.reading.read(source)

    def faces(self, shot: Shot) -> list[Face]:
        """Every face of one frame, nearest first."""
        if len(frames := self.read(shot)) != 1:
            raise InputError(
                f"{shot_name(shot)}: only one frame can be searched for all its faces; "
                "follow people through several with `lbp3d watch`"
            )
        return _faces_in(frames[0])

    def face(self, shot: Shot, *, alone: bool = False) -> Face:
        """The nearest face of a frame, or those of a clip fused. With `alone`, a second face is an error.

        The frames of a clip that show no face are passed over.
        """
        faces, failure = [], NoFaceError("the clip has no frames; give at least one")
        for frame in self.read(shot):
            try:
                found = _faces_in(frame) if alone else [load_face(frame, self.reading)]
            except NoFaceError as error:
                failure = error
                continue
            if len(found) > 1:
                raise SeveralFacesError(
                    f"{frame.source}: shows {len(found)} faces; use a scan of one person alone"
                )
            faces += found
        if not faces:
            raise failure
        return self.fuse(faces)

    def fuse(self, faces: Sequence[Face]) -> Face:
        """One face from the frames of a clip, once they are known to show one person."""
        if len(faces) == 1:
            return faces[0]
        require_one_person(self.model, faces)
        return average_faces(faces)

    def features(self, shot: Shot) -> Features:
        """One row of each stream."""
        if not self.model.recipe.aligned:
            return self.describe([self.face(shot)], self.color)
        if len(frames := frames_of(shot)) != 1:
            raise InputError(f"{shot_name(shot)}: aligned images cannot be fused; give them one at a time")
        return self.describe([load_image(frames[0], self.model.recipe, self.reading)], self.color)

    def features_of_each(
        self, shots: Iterable[Shot], jobs: int | None, on_scan: Callable[[InputError | None], object]
    ) -> list[Features | InputError]:
        """Each shot's features, or why it has none. `on_scan` is told of each in turn, with any error."""
        results = []
        for result in ordered_map(partial(attempt, self.loaded().features), shots, jobs=jobs):
            on_scan(result if isinstance(result, InputError) else None)
            results.append(result)
        return results

    def describe(self, faces: Sequence[Any], color: bool) -> Features:
        embedder = self.embedder if color else None
        return describe(self.model, faces, color=color, embedder=embedder)

    def describe_color(self, faces: Sequence[Face]) -> Features:
        return describe_color(self.model, faces, self.embedder)


def fuse_frames(frames: Iterable[Source] | PathLike) -> Face:
    """One cleaner face from a recording, or from frames given as Faces or as anything that `normalize` takes.

    Frames with no face are passed over, and frames of different people raise `InputError`. The result has the
    pose of the best frame.
    """
    return Describer().face(frames if isinstance(frames, str | os.PathLike) else list(frames))

"""The morphable face model, and its file."""

import zipfile
import zlib
from dataclasses import dataclass

import numpy as np

from lbp3d._support.files import PathLike, replacing
from lbp3d.errors import InputError
from lbp3d.limits import MAX_FACE_MODEL_BYTES

NOSE_TIP = 4857
FIRST_EYE_VERTEX = 11248
VERTICES = 14388


@dataclass(frozen=True, eq=False)
class FaceModel:
    """The ICT Face Model's head, neck and eyeballs, in millimetres: x right, y up, z out of the face.

    Attributes:
        mean: (V, 3) vertices.
        triangles: (T, 3) indices.
        identity: (I, V, 3) offsets, for weights drawn from N(0, 1).
        expression: (E, V, 3) offsets, for weights from 0 to 1.
        expression_names: (E,) text.
        landmarks: (68,) vertices of the usual 68 points.
    """

    mean: np.ndarray
    triangles: np.ndarray
    identity: np.ndarray
    expression: np.ndarray
    expression_names: np.ndarray
    landmarks: np.ndarray

    @classmethod
    def load(cls, path: PathLike) -> "FaceModel":
        types = {"triangles": np.int32, "landmarks": np.int32, "expression_names": np.str_}
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_FACE_MODEL_BYTES:
                    raise ValueError
            with np.load(path) as arrays:
                names = cls.__dataclass_fields__
                model = cls(*(arrays[name].astype(types.get(name, np.float32), order="C") for name in names))
            if not model._is_sound():
                raise ValueError
        except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, MemoryError) as error:
            raise InputError(
                f"{path}: not a face model, or a damaged one; make one with `lbp3d pack`"
            ) from error
        return model

    def save(self, path: PathLike) -> None:
        halved = {name: getattr(self, name).astype(np.float16) for name in ("identity", "expression")}
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, **vars(self) | halved)

    def _is_sound(self) -> bool:
        # The kernels index with these arrays unchecked.
        return (
            self.mean.shape == self.identity.shape[1:] == self.expression.shape[1:] == (VERTICES, 3)
            and self.expression_names.shape == self.expression.shape[:1]
            and self.triangles.shape[1:] == (3,)
            and self.landmarks.shape == (68,)
            and all(0 <= part.min() <= part.max() < VERTICES for part in (self.triangles, self.landmarks))
            and all(np.isfinite(part).all() for part in (self.mean, self.identity, self.expression))
        )

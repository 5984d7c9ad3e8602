"""A trained model: one HDF5 file with a network for each stream, their recipe, fusion and classes."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import h5py
import numpy as np

from lbp3d._support import hdf5
from lbp3d._support.files import PathLike
from lbp3d.errors import InputError
from lbp3d.face.surface import FACE_RECORD, FaceImage
from lbp3d.limits import MAX_MODEL_IMAGE_SIDE
from lbp3d.model.features import code_fingerprint, describe_records
from lbp3d.model.networks import Networks
from lbp3d.recipe import Recipe
from lbp3d.scoring.features import Enrolled
from lbp3d.scoring.parameters import Scoring
from lbp3d.streams import is_stream_name

KIND, VERSION = "model", 2
BUNDLED = Path(__file__).parents[1] / "data" / "model.h5"

# Arrays by name, in groups that may nest.
Tree = dict[str, Any]


class Classifier(NamedTuple):
    """A softmax layer on a network's output: kernel (D, people) and bias (people,)."""

    kernel: np.ndarray
    bias: np.ndarray

    def probabilities(self, outputs: np.ndarray) -> np.ndarray:
        logits = outputs @ self.kernel + self.bias
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


@dataclass(eq=False)
class Model(Networks):
    """Everything that recognition needs. Change one with `dataclasses.replace`.

    Attributes:
        scoring: how features become scores and decisions.
        classes: the people it was trained on, enrolled; None for a model that only embeds.
        classifiers: each stream's softmax layer over `classes.names`.
        training: how it was trained and calibrated, the seed included, as JSON values.
    """

    scoring: Scoring = field(default_factory=Scoring, repr=False)
    classes: Enrolled | None = field(default=None, repr=False)
    classifiers: dict[str, Classifier] = field(default_factory=dict, repr=False)
    training: dict[str, Any] = field(default_factory=dict, repr=False, kw_only=True)

    def class_scores(self, images: FaceImage, jobs: int | None = None) -> dict[str, np.ndarray]:
        """Each stream's softmax scores (N, people) of stacked images, in the order of `classes.names`."""
        if not self.classifiers:
            raise InputError(f"{self.source}: has no classes of its own; fine-tune it on a store first")
        outputs = self._outputs(images, jobs)
        return {stream: self.classifiers[stream].probabilities(outputs[stream]) for stream in outputs}

    @classmethod
    def load(cls, path: PathLike | None = None) -> "Model":
        """Read a model file; with no path, the bundled model.

        If other code described its people, they are described again from their faces.
        """
        path = BUNDLED if path is None else path
        with hdf5.open_checked(path, KIND, VERSION) as file:
            arrays = {name: _read(group) for name, group in file.items()}
            if file.attrs["crc32"] != _checksum(arrays):
                raise hdf5.damaged(path, KIND, "it fails its checksum")
            model = cls(
                Recipe.from_json(hdf5.get_text(file, "recipe")),
                hdf5.get_text(file, "architecture"),
                {stream: data.tobytes() for stream, data in arrays["networks"].items()},
                Scoring.from_arrays(arrays["scoring"]),
                source=str(path),
                training=json.loads(hdf5.get_text(file, "training")) if "training" in file.attrs else {},
            )
            if classes := arrays.get("classes"):
                names = hdf5.read_texts(classes["names"])
                model.classes = Enrolled(names, classes["labels"], classes["features"], classes.get("faces"))
                model.classifiers = {
                    name: Classifier(**layer) for name, layer in classes["classifiers"].items()
                }
            if not model._is_consistent():
                raise hdf5.damaged(path, KIND, "its parts disagree")
            known = model.classes
            if not known or known.faces is None or hdf5.get_text(file, "described_by") == code_fingerprint():
                return model
        model.classes = replace(known, features=known.features | describe_records(model, known.faces))
        return model

    def save(self, path: PathLike) -> None:
        """Write the model whole, or not at all. One that holds people is readable by its owner alone."""
        arrays: Tree = {
            "networks": {stream: np.frombuffer(data, np.uint8) for stream, data in self.networks.items()},
            "scoring": self.scoring.to_arrays(),
        }
        if self.classes is not None:
            arrays["classes"] = {
                "names": hdf5.text_array(self.classes.names),
                "labels": self.classes.labels,
                "features": self.classes.features,
                "classifiers": {stream: layer._asdict() for stream, layer in self.classifiers.items()},
            }
            if self.classes.faces is not None:
                arrays["classes"]["faces"] = self.classes.faces
        with hdf5.create(path, KIND, VERSION, private=self.classes is not None) as file:
            hdf5.set_texts(file, recipe=self.recipe.to_json(), architecture=self.architecture)
            hdf5.set_texts(file, described_by=code_fingerprint(), training=json.dumps(self.training))
            file.attrs["crc32"] = _checksum(arrays)
            _write(file, arrays)

    def _is_consistent(self) -> bool:

        if not (all(map(is_stream_name, self.networks)) and 0 < self.recipe.size <= MAX_MODEL_IMAGE_SIDE):
            return False
        if self.classes is None:
            return True
        names, labels, faces = self.classes.names, self.classes.labels, self.classes.faces
        return (
            labels.dtype.kind in "iu"
            and np.array_equal(np.unique(labels), np.arange(len(names)))
            and all(len(rows) == len(labels) for rows in self.classes.features.values())
            and (faces is None or (faces.dtype, faces.shape) == (FACE_RECORD, labels.shape))
            and all(
                layer.kernel.shape[1:] == layer.bias.shape == (len(names),)
                for layer in self.classifiers.values()
            )
        )


def _write(group: h5py.Group, arrays: Tree) -> None:
    for name, member in arrays.items():
        if isinstance(member, dict):
            _write(group.create_group(name, track_order=True), member)
        else:
            group[name] = member


def _read(group: h5py.Group) -> Tree:
    return {name: _read(item) if isinstance(item, h5py.Group) else item[...] for name, item in group.items()}


def _checksum(arrays: Tree, checksum: int = 0) -> int:
    for _, member in sorted(arrays.items()):
        is_group = isinstance(member, dict)
        checksum = _checksum(member, checksum) if is_group else crc32(np.asarray(member).tobytes(), checksum)
    return checksum

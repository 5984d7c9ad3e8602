"""A trained model: one HDF5 file with a network for each stream, their recipe, fusion and classes."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import h5py
import numpy as np

from lbp3d._support import hdf5
from lbp3d._support.files import PathLike
from lbp3d._support.network import Network
from lbp3d._support.parallel import ordered_map
from lbp3d.errors import InputError
from lbp3d.face.surface import FACE_RECORD, FaceImage
from lbp3d.geometry.vectors import unit
from lbp3d.limits import MAX_MODEL_IMAGE_SIDE
from lbp3d.model.features import code_fingerprint, describe_records
from lbp3d.recipe import Recipe
from lbp3d.scoring.features import Enrolled, concatenate
from lbp3d.scoring.parameters import Scoring
from lbp3d.streams import STREAMS, network_input

KIND, VERSION = "model", 1
BUNDLED = Path(__file__).parents[1] / "data" / "model.h5"

# Pixels in one call of a network: few enough that its activations stay in cache.
_PIXELS_AT_ONCE = 16 * 64 * 64

# Arrays by name, in groups that may nest.
Tree = dict[str, Any]


def takes_raw_input(architecture: str) -> bool:
    """The papers' networks take planes as intensities; ours takes them decoded."""
    return architecture != "compact"


class Classifier(NamedTuple):
    """A softmax layer on a network's output: kernel (D, people) and bias (people,)."""

    kernel: np.ndarray
    bias: np.ndarray

    def probabilities(self, outputs: np.ndarray) -> np.ndarray:
        logits = outputs @ self.kernel + self.bias
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


@dataclass(eq=False)
class Model:
    """Everything that recognition needs. Change one with `dataclasses.replace`.

    Attributes:
        networks: each stream's network, as ONNX bytes. Fine-tuning reads its weights from the same bytes.
        classes: the people it was trained on, enrolled; None for a model that only embeds.
        classifiers: each stream's softmax layer over `classes.names`.
        source: what messages call it.
    """

    recipe: Recipe
    architecture: str
    networks: dict[str, bytes] = field(repr=False)
    scoring: Scoring = field(default_factory=Scoring, repr=False)
    classes: Enrolled | None = field(default=None, repr=False)
    classifiers: dict[str, Classifier] = field(default_factory=dict, repr=False)
    source: str = "model"

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two models exactly when they give the same features."""
        digest = hashlib.sha256(f"{self.architecture} {self.recipe.to_json()}".encode())
        for stream in sorted(self.networks):
            digest.update(stream.encode())
            digest.update(self.networks[stream])
        return digest.hexdigest()[:32]

    def embed(self, images: FaceImage, jobs: int | None = None) -> dict[str, np.ndarray]:
        """Unit float32 features (N, D) of stacked images, for each stream that the images allow.

        Many images are spread over `jobs` threads; by default one for each core.
        """
        return {stream: unit(outputs) for stream, outputs in self._outputs(images, jobs).items()}

    def class_scores(self, images: FaceImage, jobs: int | None = None) -> dict[str, np.ndarray]:
        """Each stream's softmax scores (N, people) of stacked images, in the order of `classes.names`."""
        if not self.classifiers:
            raise InputError(f"{self.source}: has no classes of its own; fine-tune it on a store first")
        outputs = self._outputs(images, jobs)
        return {stream: self.classifiers[stream].probabilities(outputs[stream]) for stream in outputs}

    @cached_property
    def _running(self) -> dict[str, Network]:
        return {stream: Network(exported, self.source) for stream, exported in self.networks.items()}

    def _outputs(self, images: FaceImage, jobs: int | None) -> dict[str, np.ndarray]:

        raw = takes_raw_input(self.architecture)
        count = max(1, _PIXELS_AT_ONCE // self.recipe.size**2)
        parts = [
            images.take(slice(start, start + count)) for start in range(0, max(len(images.depth), 1), count)
        ]
        running = {
            stream: run
            for stream, run in self._running.items()
            if stream != "color" or images.color is not None
        }

        def outputs_of(part: FaceImage) -> dict[str, np.ndarray]:
            return {
                stream: run(network_input(stream, part, self.recipe, raw=raw))
                for stream, run in running.items()
            }

        return concatenate(list(ordered_map(outputs_of, parts, jobs=jobs if len(parts) > 1 else 1)))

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
            hdf5.set_texts(file, described_by=code_fingerprint())
            file.attrs["crc32"] = _checksum(arrays)
            _write(file, arrays)

    def _is_consistent(self) -> bool:

        if not (self.networks.keys() <= set(STREAMS) and 0 < self.recipe.size <= MAX_MODEL_IMAGE_SIDE):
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

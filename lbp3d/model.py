"""A trained model: one HDF5 file with a network for each stream, their recipe, fusion and classes."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import h5py
import numpy as np

from lbp3d import hdf5
from lbp3d.errors import InputError
from lbp3d.files import PathLike
from lbp3d.matching.scoring import Scoring
from lbp3d.recipe import Recipe
from lbp3d.runtime import Network
from lbp3d.streams import network_input

if TYPE_CHECKING:
    from lbp3d.face.surface import FaceImage
    from lbp3d.matching.features import Enrolled

KIND, VERSION = "model", 1
BUNDLED = Path(__file__).parent / "data" / "model.h5"

# Pixels in one call of a network: few enough that its activations stay in cache.
_PIXELS_AT_ONCE = 16 * 64 * 64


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
    """

    recipe: Recipe
    architecture: str
    networks: dict[str, bytes] = field(repr=False)
    scoring: Scoring = field(default_factory=Scoring, repr=False)
    classes: "Enrolled | None" = field(default=None, repr=False)
    classifiers: dict[str, Classifier] = field(default_factory=dict, repr=False)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two models exactly when they give the same features."""
        digest = hashlib.sha256(f"{self.architecture} {self.recipe.to_json()}".encode())
        for stream in sorted(self.networks):
            digest.update(stream.encode())
            digest.update(self.networks[stream])
        return digest.hexdigest()[:32]

    def embed(self, images: "FaceImage") -> dict[str, np.ndarray]:
        """Unit float32 features (N, D) of stacked images, for each stream that the images allow."""
        return {
            stream: outputs / np.maximum(np.linalg.norm(outputs, axis=1, keepdims=True), np.float32(1e-12))
            for stream, outputs in self._outputs(images).items()
        }

    def class_scores(self, images: "FaceImage") -> dict[str, np.ndarray]:
        """Each stream's softmax scores (N, people) of stacked images, in the order of `classes.names`."""
        if not self.classifiers:
            raise InputError("this model has no classes of its own; fine-tune it on a store first")
        outputs = self._outputs(images)
        return {stream: self.classifiers[stream].probabilities(outputs[stream]) for stream in outputs}

    @cached_property
    def _running(self) -> dict[str, Network]:
        return {stream: Network(exported) for stream, exported in self.networks.items()}

    def _outputs(self, images: "FaceImage") -> dict[str, np.ndarray]:
        raw = takes_raw_input(self.architecture)
        count = max(1, _PIXELS_AT_ONCE // self.recipe.size**2)
        parts = [
            images._make(None if stack is None else stack[start : start + count] for stack in images)
            for start in range(0, max(len(images.depth), 1), count)
        ]
        return {
            stream: np.concatenate([run(network_input(stream, part, self.recipe, raw=raw)) for part in parts])
            for stream, run in self._running.items()
            if stream != "color" or images.color is not None
        }

    @classmethod
    def load(cls, path: PathLike | None = None) -> "Model":
        """Read a model file; with no path, the bundled model."""
        from lbp3d.matching.features import Enrolled

        path = BUNDLED if path is None else path
        with hdf5.open_checked(path, KIND, VERSION) as file:
            model = cls(
                Recipe.from_json(file.attrs["recipe"]),
                file.attrs["architecture"],
                {stream: data.tobytes() for stream, data in _read(file["networks"]).items()},
                Scoring.from_arrays(_read(file["scoring"])),
            )
            if "classes" in file:
                group = file["classes"]
                names, labels = hdf5.read_texts(group["names"]), group["labels"][()]
                model.classes = Enrolled(names, labels, _read(group["features"]))
                model.classifiers = {
                    stream: Classifier(**_read(layer)) for stream, layer in group["classifiers"].items()
                }
            if model.fingerprint != file.attrs["fingerprint"]:
                raise hdf5.damaged(path, KIND, "its networks do not match their fingerprint")
        return model

    def save(self, path: PathLike) -> None:
        """Write the model whole, or not at all. One that holds people is readable by its owner alone."""
        with hdf5.create(path, KIND, VERSION, private=self.classes is not None) as file:
            file.attrs.update(fingerprint=self.fingerprint)
            file.attrs.update(recipe=self.recipe.to_json(), architecture=self.architecture)
            networks = {stream: np.frombuffer(data, np.uint8) for stream, data in self.networks.items()}
            _write(file, "networks", networks)
            _write(file, "scoring", self.scoring.to_arrays())
            if self.classes is not None:
                group = file.create_group("classes")
                group["names"] = hdf5.text_array(self.classes.names)
                group["labels"] = self.classes.labels
                _write(group, "features", self.classes.features)
                layers = group.create_group("classifiers")
                for stream, classifier in self.classifiers.items():
                    _write(layers, stream, classifier._asdict())


def _write(parent: h5py.Group, name: str, arrays: dict[str, np.ndarray]) -> None:
    group = parent.create_group(name, track_order=True)
    for key, array in arrays.items():
        group[key] = array


def _read(group: h5py.Group) -> dict[str, np.ndarray]:
    """Every array below a group, by its path from there."""
    arrays = {}
    for key, item in group.items():
        if isinstance(item, h5py.Group):
            arrays.update({f"{key}/{inner}": array for inner, array in _read(item).items()})
        else:
            arrays[key] = item[...]
    return arrays

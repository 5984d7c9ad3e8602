"""A model's networks, run on images."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lbp3d._support.network import Network
from lbp3d._support.parallel import ordered_map
from lbp3d.errors import InputError
from lbp3d.face.surface import FaceImage, stack_images
from lbp3d.geometry.vectors import unit
from lbp3d.recipe import Recipe
from lbp3d.scoring.features import COLOR, concatenate
from lbp3d.streams import check_stream, network_input, takes_raw_input

# Pixels in one call of a network: few enough that its activations stay in cache.
_PIXELS_AT_ONCE = 16 * 64 * 64


@dataclass(eq=False)
class Networks:
    """The part of a `Model` that makes features.

    Attributes:
        networks: each stream's network, as ONNX bytes. Fine-tuning reads its weights from the same bytes.
        source: what messages call it.
    """

    recipe: Recipe
    architecture: str
    networks: dict[str, bytes] = field(repr=False)
    source: str = field(default="model", kw_only=True)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two models exactly when they give the same features."""
        digest = hashlib.sha256(f"{self.architecture} {self.recipe.to_json()}".encode())
        for stream in sorted(self.networks):
            digest.update(stream.encode())
            digest.update(self.networks[stream])
        return digest.hexdigest()[:32]

    def embed(self, images: FaceImage, jobs: int | None = None) -> dict[str, np.ndarray]:
        """Unit float32 features (N, D) for each stream that the images allow, from one image or a stack.

        Many images are spread over `jobs` threads; by default one for each core.
        """
        return {stream: unit(outputs) for stream, outputs in self._outputs(images, jobs).items()}

    @cached_property
    def _running(self) -> dict[str, Network]:
        for stream in self.networks:
            check_stream(stream, self.source)
        return {stream: Network(exported, self.source) for stream, exported in self.networks.items()}

    def _outputs(self, images: FaceImage, jobs: int | None) -> dict[str, np.ndarray]:
        size, raw = self.recipe.size, takes_raw_input(self.architecture)
        if images.depth.ndim == 2:
            images = stack_images([images])
        if images.depth.shape[1:] != (size, size):
            raise InputError(f"images: got shape {images.depth.shape}; render them with the model's recipe")
        count = max(1, _PIXELS_AT_ONCE // size**2)
        parts = [
            images.take(slice(start, start + count)) for start in range(0, max(len(images.depth), 1), count)
        ]
        running = {
            name: run for name, run in self._running.items() if name != COLOR or images.color is not None
        }

        def outputs_of(part: FaceImage) -> dict[str, np.ndarray]:
            return {
                name: run(network_input(name, part, self.recipe, raw=raw)) for name, run in running.items()
            }

        return concatenate(list(ordered_map(outputs_of, parts, jobs=jobs if len(parts) > 1 else 1)))

"""What one stream's network is shown at each step."""

from dataclasses import dataclass
from functools import lru_cache
from zlib import crc32

import numpy as np

from lbp3d.face.surface import FaceImage
from lbp3d.models.data.augment import STRENGTHS, augment
from lbp3d.models.data.corpus import Corpus
from lbp3d.models.data.sampling import Order, Sampler
from lbp3d.streams import network_input

Batch = tuple[np.ndarray, np.ndarray]  # Inputs and labels.

_WEIGHTS, _ORDER, _AUGMENTATION = range(3)  # Each use of random numbers has a generator of its own.


@dataclass
class Batches:
    """A batch depends on the seed and its step alone, so a resumed run sees what an unbroken one would.

    Attributes:
        views: those of the corpus to train on, in ascending order.
        raw: as for `network_input`.
        steps: the batches in an epoch.
        augment: a key of STRENGTHS, or "none".
    """

    corpus: Corpus
    views: np.ndarray
    stream: str
    raw: bool
    sampler: Sampler
    size: int
    steps: int
    augment: str
    seed: int

    def __post_init__(self) -> None:
        self._order = lru_cache(1)(self._order_of_epoch)
        self.shape = self.as_stored(self.views[:1]).shape[1:]
        self.weights_seed = int(self._rng(_WEIGHTS, 0).integers(2**31))

    def at(self, step: int) -> Batch:
        epoch, number = divmod(step, self.steps)
        views, framings = self._order(epoch).batch(number, self.size)
        rng, strength = self._rng(_AUGMENTATION, step), STRENGTHS.get(self.augment)
        images = augment(self._images(views), self.corpus.recipe, strength, rng, framings)
        return self._inputs(images), self.corpus.labels[views].astype(np.int32)

    def as_stored(self, views: np.ndarray) -> np.ndarray:
        """The inputs for these views, with no augmentation."""
        return self._inputs(self._images(views))

    def _rng(self, use: int, number: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, crc32(self.stream.encode()), use, number])

    def _order_of_epoch(self, epoch: int) -> Order:
        return self.sampler(self.corpus, self.views, self._rng(_ORDER, epoch))

    def _images(self, views: np.ndarray) -> FaceImage:
        return self.corpus.images(views, color=self.stream == "color")

    def _inputs(self, images: FaceImage) -> np.ndarray:
        return network_input(self.stream, images, self.corpus.recipe, raw=self.raw)

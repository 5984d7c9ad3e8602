"""What one stream's network is shown at each step."""

from functools import lru_cache

import numpy as np

from lbp3d._support.jit import kernel
from lbp3d.face.surface import FaceImage
from lbp3d.models.data.augment import STRENGTHS, augment
from lbp3d.models.data.corpus import Corpus
from lbp3d.models.data.sampling import Draw
from lbp3d.models.training.regimes import Regime
from lbp3d.streams import STREAMS, network_input

Batch = tuple[np.ndarray, np.ndarray]

_ORDER, _AUGMENTATION = range(2)  # Keep the random streams apart.
_PIXELS_IN_CACHE = 2**16


class Batches:
    """A batch depends on the seed and its step alone, so a resumed run sees what an unbroken one would."""

    def __init__(
        self, corpus: Corpus, views: np.ndarray, stream: str, regime: Regime, seed: int, raw: bool, dtype: str
    ) -> None:
        self._corpus, self._views, self._stream, self._regime = corpus, views, stream, regime
        self.seed, self._raw, self._dtype = [seed, STREAMS.index(stream)], raw, np.dtype(dtype)
        self._draw = lru_cache(1)(self._draw_epoch)
        self.shape = self._described(self._images(views[:1])).shape[1:]

    def at(self, step: int, spent: Batch | None = None) -> Batch:
        """The memory of a `spent` batch may be written over, which is quicker than getting new."""
        epoch, number = divmod(step, self._regime.steps)
        views, framings = self._draw(epoch).batch(number, self._regime.batch_size)
        rng = np.random.default_rng([*self.seed, _AUGMENTATION, step])
        strength = STRENGTHS.get(self._regime.augment)
        images = augment(self._images(views), self._corpus.recipe, strength, rng, framings)
        return self._inputs(images, spent), self._corpus.labels[views].astype(np.int32)

    def as_stored(self, views: np.ndarray) -> np.ndarray:
        """The inputs for these views, with no augmentation."""
        return self._inputs(self._images(views))

    def _draw_epoch(self, epoch: int) -> Draw:
        rng = np.random.default_rng([*self.seed, _ORDER, epoch])
        return self._regime.sampler(self._corpus, self._views, rng)

    def _images(self, views: np.ndarray) -> FaceImage:
        return self._corpus.images(views, color=self._stream == "color")

    def _described(self, images: FaceImage) -> np.ndarray:
        return network_input(self._stream, images, self._corpus.recipe, raw=self._raw)

    def _inputs(self, images: FaceImage, spent: Batch | None = None) -> np.ndarray:
        if self._dtype == np.float32:
            return self._described(images)
        # A few images at a time, so that their float32 form never leaves the cache.
        inputs = spent[0] if spent else np.empty((len(images.depth), *self.shape), self._dtype)
        few = max(1, _PIXELS_IN_CACHE // images.depth[0].size)
        for start in range(0, len(inputs), few):
            part = slice(start, start + few)
            wide = self._described(images.take(part))
            _to_bfloat16(wide.reshape(-1).view(np.uint32), inputs[part].reshape(-1).view(np.uint16))
        return inputs


@kernel
def _to_bfloat16(bits: np.ndarray, upper_halves: np.ndarray) -> None:
    """Round finite values to the nearest even, as `astype` does at a tenth of the speed."""
    for place in range(len(bits)):
        odd = np.uint32(bits[place] >> 16 & 1)
        upper_halves[place] = np.uint32(bits[place] + np.uint32(0x7FFF) + odd) >> 16

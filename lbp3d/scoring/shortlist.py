"""Picking the few scans of a large gallery that are worth a full comparison."""

from collections.abc import Mapping

import numpy as np

from lbp3d._support.jit import kernel
from lbp3d.scoring.features import Features

_BLOCK = 4096
_LEVELS = 127


class Index:
    """The networks' embeddings side by side, centred, at a byte a number: a search is bound by memory."""

    def __init__(self, features: Features, weights: Mapping[str, float]) -> None:
        self._gains = {name: np.float32(weight**0.5) for name, weight in weights.items()}
        count = len(features[next(iter(weights))])
        self._centre = self._joined(features, slice(None, None, -(-count // _BLOCK))).mean(0)
        self._codes = np.empty((count, len(self._centre)), np.int8)
        self._scales = np.empty(count, np.float32)
        for start in range(0, count, _BLOCK):
            rows = slice(start, start + _BLOCK)
            self._codes[rows], self._scales[rows] = _quantised(self._joined(features, rows) - self._centre)

    def _joined(self, features: Features, rows: slice) -> np.ndarray:
        return np.hstack([features[name][rows] * gain for name, gain in self._gains.items()])

    def nearest(self, probe: Features, count: int) -> np.ndarray:
        """The rows most like the mean of a probe's rows, in no order."""
        scores = np.empty(len(self._codes), np.float32)
        mean = self._joined(probe, slice(None)).mean(axis=0, keepdims=True)
        _dot(self._codes, _quantised(mean - self._centre)[0][0], scores)
        return np.argpartition(scores * self._scales, -count)[-count:]


def _quantised(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bytes, and the factors that bring them to unit length."""
    steps = np.maximum(np.abs(rows).max(1), 1e-12) / _LEVELS
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return np.rint(rows / steps[:, None]).astype(np.int8), steps / np.maximum(lengths, 1e-12)


@kernel
def _dot(codes: np.ndarray, probe: np.ndarray, scores: np.ndarray) -> None:
    for row in range(codes.shape[0]):
        total = np.int32(0)
        for column in range(codes.shape[1]):
            # Without the casts Numba widens to 64 bits, which vectorises four times worse.
            total = np.int32(total + np.int32(np.int16(codes[row, column]) * np.int16(probe[column])))
        scores[row] = total

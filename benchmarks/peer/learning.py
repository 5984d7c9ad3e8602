"""The compact network in plain Keras, on depth images that are varied and described batch by batch."""

import keras
import numpy as np
from scipy import ndimage

from peer.descriptors import SQUARE, numpy_3dlbp

STREAMS = {"3dlbp": 64, "sigmoid": 64, "depth": 128}


def network(shape, width):
    shapes = [(48, 4, 4), (96, 3, 2), (96, 3, 1), (192, 3, 2), (128, 3, 1)]
    stack = [keras.layers.Conv2D(*each, padding="same", activation="relu") for each in shapes]
    ending = [keras.layers.Flatten(), keras.layers.Dense(width), keras.layers.BatchNormalization()]
    return keras.Sequential([keras.Input(shape), *stack, *ending])


def classifier(features, people, optimizer="adam"):
    model = keras.Sequential([features, keras.layers.Dense(people, activation="softmax")])
    model.compile(optimizer, "sparse_categorical_crossentropy")
    return model


def augmented(depth, rng):
    """Mirroring, a small affine jitter, noise and a hole."""
    count, size, _ = depth.shape
    varied, centre = np.empty_like(depth), np.full(2, (size - 1) / 2)
    for image, result in zip(depth, varied, strict=True):
        matrix = np.diag([1, rng.choice([-1, 1])]) + rng.normal(0, 0.02, (2, 2))
        offset = centre - matrix @ centre + rng.normal(0, 0.5, 2)
        ndimage.affine_transform(image, matrix, offset, output=result, order=1, cval=np.nan)
        if rng.random() < 0.4:
            top, left = rng.integers(size, size=2)
            result[top : top + size // 4, left : left + size // 4] = np.nan
    return varied + rng.random((count, 1, 1), np.float32) * rng.standard_normal(depth.shape, np.float32)


def inputs(stream, depth):
    """A level for each neighbour, with no detour through packed codes, and the mask."""
    size = depth.shape[1]
    if stream == "depth":
        planes = [depth / 35]
    else:
        padded = np.pad(depth, ((0, 0), (1, 1), (1, 1)), mode="edge")
        steps = (padded[:, 1 + down :, 1 + right :][:, :size, :size] - depth for down, right in SQUARE)
        planes = [
            (np.rint(x).clip(-7, 7) if stream == "3dlbp" else np.floor(4 * np.tanh(x))) / 4 for x in steps
        ]
    return np.stack([*(np.where(np.isnan(plane), 0, plane) for plane in planes), np.isfinite(depth)], axis=-1)


def raw_inputs(stream, depth):
    """What the papers' networks take: four planes of codes, or depth alone."""
    return np.nan_to_num(depth[..., None] / 35) if stream == "depth" else numpy_3dlbp(depth) / np.float32(255)


class Batches(keras.utils.PyDataset):
    """Made ahead on threads, from arrays in memory."""

    def __init__(self, stream, depth, labels, steps, size=256, raw=False):
        super().__init__(workers=2)
        self.stream, self.depth, self.labels, self.steps, self.size = stream, depth, labels, steps, size
        self.describe = raw_inputs if raw else inputs

    def __len__(self):
        return self.steps

    def __getitem__(self, _):
        rng = np.random.default_rng()
        rows = rng.integers(len(self.depth), size=self.size)
        return self.describe(self.stream, augmented(self.depth[rows], rng)), self.labels[rows]

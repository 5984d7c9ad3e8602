"""From files to depth images and their histograms."""

from typing import NamedTuple

import numpy as np

from peer.batches import on_every_core
from peer.histograms import histograms
from peer.normalizing import load_face
from peer.rendering import frontal


class Described(NamedTuple):
    """Only the scans that showed a face."""

    paths: list
    people: np.ndarray
    images: np.ndarray
    features: np.ndarray


def describe(path):
    if face := load_face(path):
        image = frontal(face.points).astype(np.float32)
        return path, path.parent.name, image, histograms(image)
    return None


def describe_all(paths):
    paths, *columns = zip(*filter(None, on_every_core(describe, paths)), strict=True)
    return Described(list(paths), *map(np.array, columns))

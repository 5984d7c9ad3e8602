"""The order in which an epoch shows views. A sampler makes one pass over ascending views of a corpus."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lbp3d.models.data.balancing import FRAMINGS
from lbp3d.models.data.corpus import Corpus
from lbp3d.models.data.pairs import pair_lists

GROUP = 4


class Order(NamedTuple):
    """Views in order, and for each its index into FRAMINGS if the sampler chooses that too."""

    views: np.ndarray
    framings: np.ndarray | None = None

    def batch(self, number: int, size: int) -> tuple[np.ndarray, np.ndarray | None]:
        """The views and framings of a batch. Past the end, the order starts again."""
        places = np.arange(number * size, (number + 1) * size) % len(self.views)
        return self.views[places], None if self.framings is None else FRAMINGS[self.framings[places]]


Sampler = Callable[[Corpus, np.ndarray, np.random.Generator], Order]


def shuffled(corpus: Corpus, views: np.ndarray, rng: np.random.Generator) -> Order:
    return Order(rng.permutation(views))


def in_groups(corpus: Corpus, views: np.ndarray, rng: np.random.Generator) -> Order:
    """Runs of GROUP views of one person, in rounds in which every person has one run."""
    views = rng.permutation(views)
    views = views[np.argsort(corpus.labels[views], kind="stable")]
    _, starts, counts = np.unique(corpus.labels[views], return_index=True, return_counts=True)
    rounds = []
    for first in range(0, -(-len(views) // len(starts)), GROUP):
        people = rng.permutation(len(starts))[:, None]
        rounds.append(views[starts[people] + (first + np.arange(GROUP)) % counts[people]])
    return Order(np.concatenate(rounds).ravel())


def in_pairs(corpus: Corpus, views: np.ndarray, rng: np.random.Generator) -> Order:
    """The pair lists of the 2016 paper, over source scans. Each member is a random view of its scan."""
    _, starts, counts = np.unique(corpus.scans[views], return_index=True, return_counts=True)
    pairs = pair_lists(corpus.labels[views[starts]], rng)
    scans = pairs.images.ravel()
    return Order(views[starts[scans] + rng.integers(counts[scans])], pairs.framings.ravel())

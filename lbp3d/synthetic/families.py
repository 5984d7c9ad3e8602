"""People who descend from a few founders, and so differ less, and in fewer ways, than the model's people."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lbp3d.geometry.linear import blend

_FOUNDERS = (4, 48)
_OWN_SHARE, _INHERITED_SHARE = (0.4, 0.85), (0.2, 0.75)


class Family(NamedTuple):
    """Heads are (V, 3), with the nose tip at the origin.

    Attributes:
        mean: the founders' mean head.
        traits: (K, V, 3) offsets, which each member inherits with weights from N(0, 1).
        own_share: how much a member keeps of what would set them apart if they were unrelated.
    """

    mean: np.ndarray
    traits: np.ndarray
    own_share: float

    def member(self, unrelated: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        own = self.mean + self.own_share * (unrelated - self.mean)
        return blend(own, self.traits, rng.standard_normal(len(self.traits)))


def draw_family(draw_head: Callable[[np.random.Generator], np.ndarray], seed: int) -> Family:
    rng = np.random.default_rng([seed, 2])
    founders = np.stack([draw_head(rng) for _ in range(round(np.exp(rng.uniform(*np.log(_FOUNDERS)))))])
    mean, scale = founders.mean(axis=0), rng.uniform(*_INHERITED_SHARE) / len(founders) ** 0.5
    return Family(mean, scale * (founders - mean), rng.uniform(*_OWN_SHARE))

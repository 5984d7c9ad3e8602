"""Algorithm 2 of Lee et al. 2016: people with few images are augmented more, to even the numbers."""

import math
from itertools import product

import numpy as np

FLOOR = 200

_ZOOMS = (1.0, 0.95, 1.05)
_SHIFTS = tuple(product((0.0, -0.03, 0.03), repeat=2))

# Mirroring, zoom, and the crop's shift down and right. The first 2 only mirror; the first 6 also zoom.
FRAMINGS = np.array([(mirror, zoom, *shift) for shift in _SHIFTS for zoom in _ZOOMS for mirror in (0, 1)])


def target_count(images: int, floor: int = FLOOR) -> int:
    """The paper's N_target, rounded up to a whole number of pairs."""
    return 2 * math.ceil(max(floor, 20 * math.sqrt(images)) / 2)


def framing_count(images: int, target: int) -> int:
    """How many of FRAMINGS a person with so many images is given."""
    if images >= target:
        return 2
    return 2 * len(_ZOOMS) if 5 * images >= target else len(FRAMINGS)


def balance(images: int, rng: np.random.Generator, floor: int = FLOOR) -> tuple[np.ndarray, np.ndarray]:
    """One person's samples for same-person pairs, and for different-person pairs.

    Each is (target, 2): an image's number and an index into FRAMINGS. Images take turns, so that two are
    enough for a legal pairing, and no sample comes twice until every one has come once.
    """
    target = target_count(images, floor)
    framings = framing_count(images, target)
    rounds, turns = np.divmod(np.arange(2 * target), images)
    orders = rng.random((images, framings)).argsort(axis=1)
    samples = np.column_stack([rng.permutation(images)[turns], orders[turns, rounds % framings]])
    return samples[:target], samples[target:]

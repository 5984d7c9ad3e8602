"""The lists of same-person and different-person pairs of Lee et al. 2016."""

from typing import NamedTuple

import numpy as np

from lbp3d._support.jit import kernel
from lbp3d.errors import InputError
from lbp3d.models.data.balancing import FLOOR, balance


class Pairs(NamedTuple):
    """Arrays (pairs, 2): which image each member is, and its index into `balancing.FRAMINGS`."""

    images: np.ndarray
    framings: np.ndarray


def pair_up(keys: np.ndarray, rng: np.random.Generator, what: str = "key") -> np.ndarray:
    """Random pairs (N/2, 2) of indices into `keys`, each used once, and no pair with equal keys."""
    if len(keys) % 2:
        raise InputError(f"{len(keys)} samples cannot be paired; give an even number")
    if 2 * np.unique(keys, return_counts=True)[1].max(initial=0) > len(keys):
        raise InputError(f"no legal pairing exists: over half of the samples are of one {what}; add others")
    pairs = rng.permutation(len(keys)).reshape(-1, 2)
    _repair(pairs, keys.astype(np.int64), rng.integers(max(len(pairs), 1), size=len(pairs)))
    return pairs


@kernel
def _repair(pairs: np.ndarray, keys: np.ndarray, starts: np.ndarray) -> None:
    """Swap each illegal pair with a random pair that lacks its key, which leaves both legal.

    Such a pair exists whenever no key fills over half of the list, so unlike blind swapping this always ends.
    """
    for pair in range(len(pairs)):
        key = keys[pairs[pair, 0]]
        if key == keys[pairs[pair, 1]]:
            other = starts[pair]
            while key == keys[pairs[other, 0]] or key == keys[pairs[other, 1]]:
                other = (other + 1) % len(pairs)
            pairs[pair, 1], pairs[other, 0] = pairs[other, 0], pairs[pair, 1]


def pair_lists(labels: np.ndarray, rng: np.random.Generator, floor: int = FLOOR) -> Pairs:
    """Both lists for images with these labels, merged and shuffled.

    A same-person pair never shows one image twice, so a person with one image has no such pairs.
    """
    order = np.argsort(labels, kind="stable")
    same, pool = [], []
    for images in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        for_same, for_different = (
            np.column_stack([images[samples[:, 0]], samples[:, 1]])
            for samples in balance(len(images), rng, floor)
        )
        if len(images) > 1:
            same.append(for_same[pair_up(for_same[:, 0], rng, "image")])
        pool.append(for_different)
    everyone = np.concatenate(pool)
    merged = np.concatenate([*same, everyone[pair_up(labels[everyone[:, 0]], rng, "person")]])
    merged = merged[rng.permutation(len(merged))]
    return Pairs(merged[..., 0], merged[..., 1])

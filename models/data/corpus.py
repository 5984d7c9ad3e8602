"""The views of one or more stores as one training set, and its split for validation."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lbp3d.errors import InputError
from lbp3d.face.surface import FaceImage
from lbp3d.store.reader import Store

# Holding out whole people needs enough of them to fit thresholds on, and gains little past the upper bound.
_HELD_OUT_PEOPLE = (32, 600)
_MOST_HELD_OUT_SCANS = 4000


class Corpus:
    """Stores laid end to end.

    Attributes:
        names: the people of all stores, sorted.
        labels, scans: for each view, its person and its source scan.
        first_views: for each scan, its frontal view.
    """

    def __init__(self, stores: Sequence[Store], separate_people: bool = False) -> None:
        if not stores:
            raise InputError("there is no store to train on; give at least one")
        self.stores, self.recipe = stores, stores[0].recipe
        self.name = ", ".join(str(store.path) for store in stores)
        for store in stores:
            if store.recipe != self.recipe:
                raise InputError(
                    f"{store.path}: made with another recipe than {stores[0].path}; "
                    "extract both with one --recipe"
                )
        names = [
            [f"{number}/{name}" if separate_people else name for name in store.names]
            for number, store in enumerate(stores, 1)
        ]
        self.names = sorted(set().union(*names))
        index = {name: label for label, name in enumerate(self.names)}
        self.shared_names = sum(map(len, names)) - len(index)
        self.labels = np.concatenate(
            [np.array([index[name] for name in own])[s.labels] for own, s in zip(names, stores, strict=True)]
        )
        starts = np.concatenate([np.diff(store.scans, prepend=-1) > 0 for store in stores])
        self.scans, self.first_views = np.cumsum(starts) - 1, np.flatnonzero(starts)
        self._store_of = np.repeat(np.arange(len(stores)), [len(store) for store in stores])
        self._row_of = np.concatenate([np.arange(len(store)) for store in stores])

    def digest(self) -> str:
        """Changes when the images or their labels do, but not when a store is moved."""
        digest = hashlib.sha256(self.labels.tobytes() + self.recipe.to_json().encode())
        for store in self.stores:
            digest.update(repr((store.digests, store.settings)).encode() + store.rotations.tobytes())
        return digest.hexdigest()

    def serves(self, stream: str) -> np.ndarray:
        """For each view, whether its store holds what the stream needs."""
        held = [store.has_color if stream == "color" else store.has_depth for store in self.stores]
        return np.array(held)[self._store_of]

    def by_store(self, views: np.ndarray) -> Iterator[tuple[Store, np.ndarray]]:
        """Ascending views, as each store with its own indices of them."""
        for number in np.unique(self._store_of[views]):
            yield self.stores[number], self._row_of[views[self._store_of[views] == number]]

    def faces(self, views: np.ndarray) -> np.ndarray | None:
        """The saved face of each of these ascending views' scans; None unless every store keeps faces."""
        if not all(store.has_faces for store in self.stores):
            return None
        return np.concatenate(
            [store.array("faces")[store.scans[rows]] for store, rows in self.by_store(views)]
        )

    def images(self, views: np.ndarray, color: bool = False) -> FaceImage:
        if len(self.stores) == 1:
            return self.stores[0].images(views, color=color)
        order = np.argsort(views)
        parts = [store.images(rows, color=color) for store, rows in self.by_store(views[order])]
        back = np.argsort(order)
        return FaceImage._make(
            None if any(stack is None for stack in stacks) else np.concatenate(stacks)[back]
            for stacks in zip(*parts, strict=True)
        )


class Holdout(NamedTuple):
    """Every view of the training scans, and the frontal view of each held-out scan."""

    training: np.ndarray
    held_out: np.ndarray
    by_person: bool


def hold_out(corpus: Corpus, share: float, may_hold_out_people: bool, seed: int) -> Holdout:
    """Hold out whole people if allowed and they are many, or else scans, but never a person's first.

    The views of a scan stay together: a rotated copy of a training scan would validate nothing.
    """
    rng = np.random.default_rng(seed)
    people = corpus.labels[corpus.first_views]
    counts = np.bincount(people)
    repeated = rng.permutation(np.flatnonzero(counts > 1))
    repeated = repeated[: min(int(share * len(counts)), _HELD_OUT_PEOPLE[1])]
    by_person = may_hold_out_people and len(repeated) >= _HELD_OUT_PEOPLE[0]
    if by_person:
        enough = np.searchsorted(np.cumsum(counts[repeated]), _MOST_HELD_OUT_SCANS)
        held = np.flatnonzero(np.isin(people, repeated[: max(enough, _HELD_OUT_PEOPLE[0])]))
    else:
        spare = np.setdiff1d(np.arange(len(people)), np.unique(people, return_index=True)[1])
        held = np.sort(rng.permutation(spare)[: min(int(np.ceil(share * len(people))), _MOST_HELD_OUT_SCANS)])
    return Holdout(np.flatnonzero(~np.isin(corpus.scans, held)), corpus.first_views[held], by_person)

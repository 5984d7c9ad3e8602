from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lbp3d.errors import InputError
from lbp3d.models.data.balancing import FRAMINGS, balance, target_count
from lbp3d.models.data.pairs import pair_lists, pair_up

seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)


def test_targets_worked_by_hand():
    assert [target_count(images) for images in (1, 100, 101, 400, 900)] == [200, 200, 202, 400, 600]


@pytest.mark.parametrize(
    ("images", "zooms", "crops"),
    [(39, True, True), (40, True, False), (399, True, False), (400, False, False)],
)
def test_fewer_images_get_more_kinds_of_augmentation(images, zooms, crops, rng):
    mirror, zoom, down, right = FRAMINGS[np.concatenate(balance(images, rng))[:, 1]].T
    assert (set(mirror), (zoom != 1).any(), down.any(), right.any()) == ({0, 1}, zooms, crops, crops)


@given(st.integers(1, 900), seeds)
def test_balancing_is_even_and_prefers_unused_samples(images, rng):
    for_same, for_different = balance(images, rng)
    assert len(for_same) == len(for_different) == target_count(images)
    assert np.ptp(np.bincount(for_same[:, 0], minlength=images)) <= 1
    uses = Counter(map(tuple, np.concatenate([for_same, for_different])))
    assert max(uses.values()) - min(uses.values()) <= 1
    assert max(uses.values()) == 1 or len(uses) == images * len(FRAMINGS)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=30), seeds)
def test_a_legal_pairing_is_found_exactly_when_one_exists(couples, rng):
    keys = np.array(couples, int).ravel()
    if 2 * np.bincount(keys, minlength=1).max() > len(keys):
        with pytest.raises(InputError, match="no legal pairing"):
            pair_up(keys, rng)
    else:
        pairs = pair_up(keys, rng)
        assert sorted(pairs.ravel()) == list(range(len(keys)))
        assert (keys[pairs[:, 0]] != keys[pairs[:, 1]]).all()


@given(st.lists(st.integers(1, 100), min_size=2, max_size=8), seeds)
def test_pair_lists(counts, rng):
    labels = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    images = pair_lists(labels, rng).images
    people = labels[images]
    same = people[:, 0] == people[:, 1]
    assert (images[:, 0] != images[:, 1]).all()
    assert np.bincount(people[~same].ravel()).tolist() == [200] * len(counts)
    assert np.bincount(people[same].ravel(), minlength=len(counts)).tolist() == [
        200 * (n > 1) for n in counts
    ]
    if same.any():
        assert 0 < same[: len(same) // 2].sum() < same.sum()  # The two lists are shuffled together.


def test_one_person_or_an_odd_list_is_named(rng):
    with pytest.raises(InputError, match="of one person"):
        pair_lists(np.zeros(5, int), rng)
    with pytest.raises(InputError, match="even number"):
        pair_up(np.arange(3), rng)

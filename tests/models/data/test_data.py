"""Splits, samplers, augmentation and batches."""

from dataclasses import replace

import numpy as np
import pytest
from training_helpers import RECIPE, views_of, write_store

from lbp3d.errors import InputError
from lbp3d.models.data import sampling
from lbp3d.models.data.augment import STRENGTHS, Strength, augment
from lbp3d.models.data.corpus import Corpus, hold_out
from lbp3d.store.reader import Store

NOTHING = Strength(*[0.0] * 8)


@pytest.fixture(scope="module")
def corpus(small_store):
    return Corpus([Store(small_store)])


def test_validation_takes_whole_scans_and_leaves_everyone_one(corpus):
    training, held_out, by_person = hold_out(corpus, 0.5, True, seed=0)
    assert not by_person
    assert (len(held_out), len(training)) == (12, 12 * 3)
    assert not set(corpus.scans[training]) & set(corpus.scans[held_out])
    assert set(corpus.labels[training]) == set(range(6))


def test_rotated_copies_of_a_single_scan_are_never_held_out(tmp_path):
    corpus = Corpus([Store(write_store(tmp_path / "s.h5", people=4, scans=1, views=5))])
    assert len(hold_out(corpus, 0.5, False, seed=0).held_out) == 0


def test_several_stores_join_by_name_unless_told_apart(small_store, tmp_path):
    stores = [Store(small_store), Store(write_store(tmp_path / "s.h5", people=3, scans=1, first=5))]
    corpus = Corpus(stores)
    assert (len(corpus.names), corpus.shared_names, len(Corpus(stores, separate_people=True).names)) == (
        8,
        1,
        9,
    )
    views = np.array([74, 0, 72])
    assert corpus.labels[views].tolist() == [7, 0, 5]
    np.testing.assert_array_equal(corpus.images(views).depth, [views_of(n, 0).depth[0] for n in (7, 0, 5)])


def test_stores_of_two_recipes_are_refused(small_store, tmp_path):
    other = write_store(tmp_path / "other.h5", 2, 1, recipe=replace(RECIPE, mm_per_pixel=4.0))
    with pytest.raises(InputError, match=r"other\.h5: made with another recipe"):
        Corpus([Store(small_store), Store(other)])


def test_groups_show_every_view_beside_others_of_its_person(corpus, rng):
    views = sampling.in_groups(corpus, np.arange(72), rng).views
    assert sorted(views) == list(range(72))
    assert not np.ptp(corpus.labels[views].reshape(-1, sampling.GROUP), axis=1).any()


def test_pairs_never_hold_two_views_of_one_scan(corpus, rng):
    training = hold_out(corpus, 0.3, False, seed=0).training
    views = sampling.in_pairs(corpus, training, rng).views
    assert set(views) == set(training)
    assert (corpus.scans[views[0::2]] != corpus.scans[views[1::2]]).all()


def test_framings_mirror_and_shift_depth_and_colour_alike(rng):
    images = views_of(0, 0, views=2, color=True)
    changed = augment(images, RECIPE, None, rng, np.array([[1, 1, 0, 0], [0, 1, 2 / 32, 0]]))
    for before, after in zip(images, changed, strict=True):
        np.testing.assert_allclose(after[0], before[0, :, ::-1], atol=1e-3)
        np.testing.assert_allclose(after[1, :-2], before[1, 2:], atol=1e-3)
    assert np.isnan(changed.depth[1, -2:]).all()


@pytest.mark.parametrize("strength", STRENGTHS.values(), ids=STRENGTHS)
def test_augmentation_is_seeded_bounded_and_leaves_its_input(strength):
    images = views_of(0, 0, views=64)
    first, again = (augment(images, RECIPE, strength, np.random.default_rng(1)) for _ in range(2))
    np.testing.assert_array_equal(first.depth, again.depth)
    np.testing.assert_array_equal(images.depth, views_of(0, 0, views=64).depth)
    np.testing.assert_array_equal(first.measured, np.isfinite(first.depth))
    plain, mirrored = (
        np.nanmean(abs(first.depth - d), (1, 2)) for d in (images.depth, images.depth[..., ::-1])
    )
    assert 16 < (mirrored < plain).sum() < 48
    assert 0.3 < np.minimum(plain, mirrored).mean() < 5


def test_a_turned_head_loses_its_far_side(rng):
    across = np.linspace(-0.95, 0.95, 32, dtype=np.float32)
    cylinder = np.tile(80 - 80 * np.sqrt(1 - across**2), (64, 32, 1))
    images = views_of(0, 0, views=64)._replace(depth=cylinder)
    missing = np.isnan(augment(images, RECIPE, NOTHING._replace(turned=1), rng).depth)
    left, right = missing[..., :16].any((1, 2)), missing[..., 16:].any((1, 2))
    assert min(left.sum(), right.sum()) > 10
    assert not (left & right).any()
    filled = augment(images, replace(RECIPE, symmetry=True), NOTHING._replace(turned=1), rng)
    assert np.isfinite(filled.depth).all()
    assert not filled.measured.all()

"""A sensor's bias by pose, planted in the features of the sample people."""

import numpy as np
import pytest

from lbp3d.geometry.vectors import unit
from lbp3d.model.features import describe
from lbp3d.scoring.conditions import Conditions
from lbp3d.scoring.features import (
    COLOR,
    COLOR_QUALITY,
    CONDITIONS,
    DETAIL,
    GEOMETRY,
    Enrolled,
    concatenate,
    take,
)
from lbp3d.scoring.geometry import likeliest_identities, log_ratios, shifted
from lbp3d.scoring.pose_bias import PoseBias

NONE = PoseBias()


@pytest.fixture(scope="module")
def frontal(model, faces):
    return describe(model, list(faces.values()), color=True)


def turned(scans, rightward, **conditions):
    """As a sensor whose bias grows with the turn would see them. Each turn has its own detail."""
    rng, seen = np.random.default_rng(0), Conditions(*scans[CONDITIONS].T)
    changes = {"rightward": rightward, "upward": 0} | conditions
    columns = seen._replace(**{name: np.full(len(seen.noise), value) for name, value in changes.items()})
    biased = {
        name: unit(scans[name] + rightward * 0.6 * unit(rng.normal(size=scans[name].shape[1])))
        for name in ("depth", COLOR)
    }
    biased[GEOMETRY] = shifted(scans[GEOMETRY], np.full((len(seen.noise), 63), 0.3 * rightward))
    biased[DETAIL] = unit(np.random.default_rng(int(100 + 10 * rightward)).normal(size=scans[DETAIL].shape))
    return scans | biased | {CONDITIONS: np.column_stack(columns)}


def bias_of(*sittings, known=NONE):
    """From scans of the same people, in the same order."""
    people = len(sittings[0][CONDITIONS])
    labels = np.tile(np.arange(people), len(sittings))
    return known.refined(Enrolled([""] * people, labels, concatenate(sittings)))


def test_a_gaussian_moves_by_its_offset(frontal):
    offsets = np.random.default_rng(0).normal(0, 0.3, (8, 63))
    moved = shifted(frontal[GEOMETRY], offsets)
    change = likeliest_identities(moved) - likeliest_identities(frontal[GEOMETRY])
    np.testing.assert_allclose(change, offsets, atol=0.01)
    back, probe = shifted(moved, -offsets), frontal[GEOMETRY][0]
    np.testing.assert_allclose(log_ratios(probe, back), log_ratios(probe, frontal[GEOMETRY]), atol=0.05)


def test_most_of_the_bias_is_removed_from_someone_who_was_not_enrolled(frontal):
    known, visitor = take(frontal, slice(7)), take(frontal, [7])
    bias, probe = bias_of(*(turned(known, turn) for turn in (0, -0.7, 0.7))), turned(visitor, 0.5)
    mended = bias.removed_from(probe)
    for name, values in (("depth", np.asarray), (COLOR, np.asarray), (GEOMETRY, likeliest_identities)):
        before, after = (np.linalg.norm(values(one[name]) - values(visitor[name])) for one in (probe, mended))
        assert after < 0.4 * before, name


def test_one_scan_a_person_teaches_nothing_and_nor_do_two_people(frontal):
    assert not bias_of(*(turned(take(frontal, [0, 1]), turn) for turn in (0, 0.7))).slopes
    assert not bias_of(turned(frontal, 0.5)).slopes


def test_a_gallery_adds_only_what_a_known_bias_leaves(frontal):
    sittings = [turned(frontal, turn) for turn in (0, -0.7, 0.7)]
    once = bias_of(*sittings)
    first, second = (bias.slopes[GEOMETRY][0].mean() for bias in (once, bias_of(*sittings, known=once)))
    assert 0.2 < first < second < 0.3


def test_colour_of_another_kind_is_left_alone(frontal):
    probe = turned(frontal, 0.5) | {COLOR: np.ones((8, 5))}
    assert bias_of(turned(frontal, 0), turned(frontal, 0.7)).removed_from(probe)[COLOR] is probe[COLOR]


def test_masked_scans_and_bad_pictures_teach_nothing(frontal):
    front = turned(frontal, 0)
    masked = bias_of(front, turned(frontal, 0.7, masked=1))
    assert not any(np.abs(slopes).max() > 1e-6 for slopes in masked.slopes.values())
    dark = bias_of(front, turned(frontal, 0.7) | {COLOR_QUALITY: np.zeros((8, 1))})
    assert np.abs(dark.slopes[COLOR]).max() < 1e-6 < np.abs(dark.slopes["depth"]).max()


def test_copies_of_a_scan_teach_no_more_than_the_scan(frontal):
    front, side = (turned(take(frontal, slice(3)), turn) for turn in (0, 0.7))
    once, often = bias_of(front, side), bias_of(front, side, side, side, side)
    np.testing.assert_allclose(often.slopes["depth"], once.slopes["depth"], atol=0.002)

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import lbp3d
from lbp3d import Face, NoFaceError, Recipe
from lbp3d.face.expression import with_expression
from lbp3d.model.geometry import fit_shape
from lbp3d.readers import scan_files
from lbp3d.recipe import RECIPES
from lbp3d.scoring.geometry import log_ratios


def rms(first, second):
    return np.sqrt(np.nanmean((first - second) ** 2))


def pixel_of(scan, face, point):
    column, row, _ = scan.camera.project(face.pose[:3, :3] @ point + face.pose[:3, 3])
    return round(row), round(column)


def noisy(scan, seed):
    noise = np.random.default_rng(seed).normal(0, 3, scan.depth.shape).astype(np.float32)
    return replace(scan, depth=scan.depth + noise)


@pytest.mark.parametrize("recipe", RECIPES.values())
def test_the_nose_is_the_minimum_near_the_centre(face, recipe):
    image = face.render(recipe)
    assert image.depth.shape == image.measured.shape == image.color.shape[:2] == (recipe.size, recipe.size)
    place = np.unravel_index(np.nanargmin(image.depth), image.depth.shape)
    assert np.abs(np.array(place) - recipe.size / 2).max() * recipe.mm_per_pixel < 9
    assert abs(np.nanmin(image.depth)) < 5
    assert np.isfinite(image.depth[image.measured]).all()


def test_rotation_turns_the_surface(face):
    turned = face.render(Recipe(), (30, 0, 0)).depth
    # With the nose to the right, the cheeks fall back to its left.
    assert np.isfinite(turned[:, :32]).sum() > 2 * np.isfinite(turned[:, 32:]).sum()


def test_symmetry_fills_the_unseen_side_but_not_the_mask(face):
    left = np.arange(face.radius.shape[1]) < 80
    half = replace(face, radius=np.where(left, face.radius, np.nan), measured=face.measured & left)
    assert np.isnan(half.render(Recipe()).depth[:, 34:]).all()
    whole = half.render(Recipe(symmetry=True))
    np.testing.assert_allclose(whole.depth, whole.depth[:, ::-1], atol=0.3)
    assert not whole.measured[:, 34:].any()


def test_a_record_keeps_the_face(face):
    again = Face.from_record(face.to_record())
    np.testing.assert_allclose(again.radius, face.radius, atol=0.01)
    np.testing.assert_array_equal(again.measured, face.measured)
    np.testing.assert_allclose(again.pose, face.pose, atol=1e-3)
    assert (again.quality, again.noise) == pytest.approx((face.quality, face.noise))


@pytest.mark.parametrize(("change", "side"), [(np.nan, 2), (-60, 1), (40, 1)])
def test_holes_and_spikes_are_closed_and_marked(scan, face, change, side):
    row, column = pixel_of(scan, face, np.array([38, -8, -32]))
    depth = scan.depth.copy()
    depth[row : row + side, column : column + side] += change
    repaired = lbp3d.normalize(replace(scan, depth=depth), pose=face.pose)
    closed = face.measured & ~repaired.measured & np.isfinite(repaired.radius)
    assert closed[60:78, 100:116].sum() >= 3
    assert np.abs(repaired.radius - face.radius)[60:78, 100:116].max() < 2


def test_an_occluder_is_removed(scan, face):
    row, column = pixel_of(scan, face, np.array([0, -55, -15]))
    depth = scan.depth.copy()
    depth[row - 8 : row + 8, column - 20 : column + 20] = -face.pose[2, 3] - 25
    covered = lbp3d.normalize(replace(scan, depth=depth))
    assert np.isnan(covered.radius[100, 70:90]).all()
    assert covered.quality < face.quality
    assert rms(covered.radius, face.radius) < 2.5


def test_repair_removes_noise_and_a_clip_removes_more(scan, face):
    frames = [noisy(scan, seed) for seed in range(6)]
    single = np.mean([rms(lbp3d.normalize(frame).radius, face.radius) for frame in frames])
    empty = replace(scan, depth=scan.depth * np.nan)
    fused = lbp3d.fuse_frames([*frames, empty])
    assert rms(fused.radius, face.radius) < single < 1.5
    with pytest.raises(NoFaceError):
        lbp3d.fuse_frames([empty])


def test_an_expression_moves_the_mouth_more_than_the_nose(face):
    rng = np.random.default_rng(0)
    changes = np.abs([with_expression(face, rng).radius - face.radius for _ in range(8)])
    assert np.nanmean(changes[:, 82:105, 55:105]) > max(1, 3 * np.nanmean(changes[:, 45:62, 75:85]))


def test_geometry_is_symmetric_and_knows_people(samples):
    def described(folder):
        paths = scan_files([samples / folder])
        return [p.parent.name for p in paths], np.stack(
            [fit_shape(lbp3d.normalize(p)).gaussian for p in paths]
        )

    (names, gallery), (truth, probes) = described("gallery"), described("probes")
    scores = np.stack([log_ratios(probe, gallery) for probe in probes])
    np.testing.assert_allclose(scores[:, 0], log_ratios(gallery[0], probes), atol=0.02)
    assert np.mean(np.array(names)[scores.argmax(axis=1)] == truth) >= 0.85


def test_a_face_with_nothing_seen_is_no_evidence(face):
    blank = fit_shape(replace(face, measured=np.zeros_like(face.measured))).gaussian
    assert log_ratios(blank, fit_shape(face).gaussian[None]) == pytest.approx(0, abs=0.01)


def test_the_run_that_compiles_gives_the_same_bits_as_later_ones(samples, tmp_path):
    program = "import lbp3d, sys; print(lbp3d.normalize(sys.argv[1]).pose.tolist())"
    command = [sys.executable, "-c", program, samples / "probes" / "ada" / "1.png"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (subprocess.check_output(command, env=environment, cwd=tmp_path) for _ in range(2))
    assert first == second

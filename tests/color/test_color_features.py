from dataclasses import replace

import numpy as np
import pytest

import lbp3d
from lbp3d.color import describe, quality
from lbp3d.color.lighting import normalize_lighting


def load(path):
    return lbp3d.normalize(lbp3d.read_scan(path, color=True))


def people(folder):
    paths = [path for path in sorted(folder.glob("*/*.png")) if ".color" not in path.name]
    return np.array([path.parent.name for path in paths]), [load(path) for path in paths]


@pytest.fixture(scope="module")
def gallery(samples):
    return people(samples / "gallery")[1]


@pytest.fixture(scope="module")
def scan(samples):
    return lbp3d.read_scan(samples / "gallery/ada/front.png", color=True)


def recolored(scan, color):
    return lbp3d.normalize(replace(scan, color=np.clip(color, 0, 255).astype(np.uint8)))


def nearest(faces, gallery):
    return (np.array([describe(f) for f in faces]) @ np.array([describe(f) for f in gallery]).T).argmax(
        axis=1
    )


def test_the_samples_are_told_apart(samples):
    (names, gallery), (truth, probes) = people(samples / "gallery"), people(samples / "probes")
    assert (names[nearest(probes, gallery)] == truth).mean() > 0.8
    assert min(map(quality, gallery)) > 0.9


def test_features_are_unit_vectors(gallery):
    features = describe(gallery[0])
    assert features.dtype == np.float32
    assert np.linalg.norm(features) == pytest.approx(1, abs=1e-5)


CHANGES = {
    "dim": lambda color: color // 3,
    "lit from one side": lambda color: color * np.linspace(0.4, 1.2, color.shape[1])[:, None],
    "tinted": lambda color: color * [1.0, 0.9, 0.75],
    "shifted": lambda color: np.roll(color, (2, 2), axis=(0, 1)),
    "half missing": lambda color: color * (np.arange(color.shape[1]) < color.shape[1] // 2)[:, None],
    "mirrored": lambda color: color[:, ::-1],
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_face_stays_itself(change, gallery):
    changed = [replace(f, color=CHANGES[change](f.color).clip(0, 255).astype(np.uint8)) for f in gallery]
    assert nearest(changed, gallery).tolist() == list(range(len(gallery)))
    assert quality(changed[0]) > 0.5


def test_grey_pictures_are_told_apart(gallery):
    grey = [replace(face, color=face.color[..., [1, 1, 1]]) for face in gallery]
    dim = [replace(face, color=face.color // 2) for face in grey]
    assert nearest(dim, grey).tolist() == list(range(len(gallery)))


def test_what_lies_round_the_face_is_left_out(gallery):
    color = gallery[0].color.copy()
    color[:3] = color[:, :4] = color[:, -4:] = (0, 255, 0)
    assert describe(replace(gallery[0], color=color)) @ describe(gallery[0]) > 0.99


def test_a_face_with_no_colour(gallery):
    for color in (None, np.zeros_like(gallery[0].color)):
        face = replace(gallery[0], color=color)
        assert quality(face) == 0
        np.testing.assert_array_equal(describe(face), np.zeros_like(describe(gallery[0])))


SPOILED = {
    "dark": lambda color, rng: color * 0.05,
    "dark and grainy": lambda color, rng: color * 0.03 + rng.normal(0, 3, color.shape),
    "blown out": lambda color, rng: color * 6.0,
    "blank": lambda color, rng: np.full(color.shape, 128),
    "noise": lambda color, rng: rng.integers(0, 256, color.shape),
    "faint noise": lambda color, rng: rng.normal(128, 20, color.shape),
    "grey noise": lambda color, rng: rng.integers(0, 256, (*color.shape[:2], 1)).repeat(3, axis=2),
}


@pytest.mark.parametrize("spoil", SPOILED)
def test_spoiled_colour_has_no_quality(spoil, scan):
    assert quality(recolored(scan, SPOILED[spoil](scan.color, np.random.default_rng(0)))) == 0


def test_quality_falls_with_the_light(scan):
    bright, dim, dimmer = (quality(recolored(scan, scan.color * gain)) for gain in (1, 0.15, 0.1))
    assert bright > dim > dimmer


def test_lighting_is_normalised(gallery):
    color = gallery[0].render(lbp3d.Recipe()).color
    relit = (color * np.linspace(0.5, 1, color.shape[1])[:, None] * [1, 0.9, 0.8]).astype(np.uint8)
    plain, other = normalize_lighting(np.stack([color, relit]))
    seen = color.any(axis=2)
    assert not plain[~seen].any()
    assert 0.6 < np.sqrt(np.mean(plain[seen] ** 2)) <= 1
    assert np.corrcoef(plain[seen].ravel(), other[seen].ravel())[0, 1] > 0.95

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from store_helpers import one_error, run

from lbp3d import Store, descriptor_image, normalize
from lbp3d.errors import InputError
from lbp3d.face.aligned import turn_aligned
from lbp3d.face.loading import load_image
from lbp3d.readers.options import Reading
from lbp3d.recipe import RECIPES

PAPER = replace(RECIPES["paper"], aligned=True)


@pytest.fixture(scope="module")
def face(samples):
    return normalize(samples / "gallery" / "ada" / "front.png")


@pytest.fixture(scope="module")
def depth(face):
    depth = face.render(PAPER).depth
    return depth - np.nanmin(depth)


def grey(depth):
    return np.nan_to_num(255 - depth * 255 / 70).round().astype(np.uint8)


@pytest.mark.parametrize(
    ("name", "convert", "scale", "tolerance"),
    [
        ("own.npy", lambda depth: depth, None, 0),
        ("metres.npy", lambda depth: np.nan_to_num(depth + 700) / 1000, 1000, 0.001),
        ("distance.png", lambda depth: np.nan_to_num(depth + 700).round().astype(np.uint16), None, 0.5),
        ("range.png", grey, None, 0.14),
        ("range_as_rgb.png", lambda depth: np.dstack([grey(depth)] * 3), None, 0.14),
        ("large.tif", lambda depth: np.kron(depth, np.ones((3, 3), np.float32)), None, 0.5),
    ],
)
def test_every_way_of_saving_gives_the_same_image(tmp_path, depth, name, convert, scale, tolerance):
    path = tmp_path / name
    np.save(path, convert(depth)) if path.suffix == ".npy" else Image.fromarray(convert(depth)).save(path)
    image = load_image(path, PAPER, Reading(depth_scale=scale))
    assert np.mean(image.measured == np.isfinite(depth)) > 0.99
    assert np.nanpercentile(np.abs(image.depth - depth), 90) <= tolerance


def test_turning_an_image_agrees_with_turning_the_face(face):
    turned = turn_aligned(face.render(PAPER), PAPER, (20, -10, 0))
    assert np.nanmedian(np.abs(turned.depth - face.render(PAPER, (20, -10, 0)).depth)) < 0.3


@pytest.mark.parametrize(
    ("image", "reason"),
    [
        (np.zeros((50, 50)), "no depth in its middle"),
        (np.linspace(0.7, 0.8, 2500).reshape(50, 50), "--depth-scale"),
        (np.ones((500, 3)), "not a grey depth image"),
        (np.arange(7500).reshape(50, 50, 3), "not a grey depth image"),
    ],
)
def test_what_cannot_be_a_normalised_face_is_refused(image, reason):
    with pytest.raises(InputError, match=reason):
        load_image(image, PAPER)


def test_the_papers_grey_images_give_the_papers_codes(tmp_path, depth):
    (tmp_path / "set" / "ada").mkdir(parents=True)
    Image.fromarray(grey(depth)).save(tmp_path / "set" / "ada" / "0.png")
    arguments = ["extract", tmp_path / "set", "-o", tmp_path / "store.h5", "--recipe", "paper", "--rotate"]
    assert run(*arguments, "--aligned").exit_code == 0
    store = Store(tmp_path / "store.h5")
    assert (len(store), store.recipe, store.has_faces) == (19, PAPER, False)
    levels = np.where(grey(depth) > 0, 255.0 - grey(depth), np.nan)
    np.testing.assert_array_equal(store.array("3dlbp")[0], descriptor_image(levels))
    one_error(run(*arguments), "aligned true, not false")
    assert run(*arguments, "--aligned", "--expressions").exit_code == 2

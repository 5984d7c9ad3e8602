from dataclasses import replace

import numpy as np
import pytest

from lbp3d import InputError, Recipe
from lbp3d.descriptors.codes import descriptor_codes
from lbp3d.face.surface import FaceImage
from lbp3d.face.template import mean_depth
from lbp3d.recipe import Neighbourhood
from lbp3d.streams import STREAMS, network_input, register_descriptor

RECIPE = Recipe(lbp=Neighbourhood(), sigmoid=Neighbourhood())


@pytest.fixture
def images():
    rng = np.random.default_rng(0)
    depth = mean_depth(RECIPE) + rng.normal(0, 2, (3, RECIPE.size, RECIPE.size)).astype(np.float32)
    depth[:, :10] = depth[2] = np.nan
    measured = np.isfinite(depth) & (rng.random(depth.shape) < 0.9)
    return FaceImage(depth, measured, rng.integers(1, 255, (*depth.shape, 3), np.uint8) * measured[..., None])


@pytest.mark.parametrize(
    ("stream", "levels"),
    [("3dlbp", [3, 0, -2, -7, -1, 1, 5, 7]), ("sigmoid", np.array([7, 4, 0, 0, 2, 5, 7, 7]) - 3.5)],
)
def test_planes_are_decoded_to_signed_levels(stream, levels):
    depth = np.float32([[[93, 90, 88], [99, 90, 80], [95, 91, 89]]])
    inputs = network_input(stream, FaceImage(depth, depth > 0), RECIPE)
    np.testing.assert_array_equal(inputs[0, 1, 1], [*np.divide(levels, 4), 1])


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("stream", STREAMS)
def test_inputs_are_bounded_and_zero_where_missing(stream, raw, images):
    inputs = network_input(stream, images, RECIPE, raw=raw)
    channels = {"depth": (2, 1), "color": (3, 3)}.get(stream, (9, 4))[raw]
    assert (inputs.shape, inputs.dtype) == ((*images.depth.shape, channels), np.float32)
    assert 0.5 < np.abs(inputs).max() <= 4
    assert not inputs[np.isnan(images.depth)].any()
    alone = network_input(stream, FaceImage(*(stack[1:2] for stack in images)), RECIPE, raw=raw)
    np.testing.assert_allclose(alone, inputs[1:2], atol=1e-4)
    if not raw and stream != "color":
        np.testing.assert_array_equal(inputs[..., -1], images.measured)


def test_the_recipe_sets_the_neighbourhood(images):
    recipe = replace(RECIPE, lbp=Neighbourhood(2, 12, 1.0))
    assert descriptor_codes("3dlbp", images.depth, recipe).dtype == np.uint16
    assert network_input("3dlbp", images, recipe).shape[-1] == 13
    assert network_input("sigmoid", images, recipe).shape[-1] == 9


@pytest.mark.parametrize("points", [4, 7, 8, 12, 24, 32])
@pytest.mark.parametrize("stream", ["3dlbp", "sigmoid"])
def test_any_number_of_neighbours_is_decoded(stream, points, images):
    near = Neighbourhood(2, points, 1.0)
    recipe = replace(RECIPE, lbp=near, sigmoid=near)
    codes = descriptor_codes(stream, images.depth, recipe).astype(np.int64)
    sign, high, middle, low = np.moveaxis(codes[..., None] >> np.arange(points)[::-1] & 1, -2, 0)
    sizes = 4 * high + 2 * middle + low
    levels = sizes - 3.5 if stream == "sigmoid" else sizes * (2 * sign - 1)
    expected = np.concatenate(
        [levels / 4 * np.isfinite(images.depth)[..., None], images.measured[..., None]], -1
    )
    np.testing.assert_array_equal(network_input(stream, images, recipe), expected)


def test_depth_is_measured_from_the_mean_face():
    depth = mean_depth(RECIPE)[None] + 4
    inputs = network_input("depth", FaceImage(depth, np.isfinite(depth)), RECIPE)
    np.testing.assert_allclose(inputs[np.isfinite(depth), 0], 0.5, atol=1e-5)


def test_aligned_depth_ignores_distance(images):
    recipe = replace(RECIPE, aligned=True)
    farther = images._replace(depth=images.depth + 500)
    np.testing.assert_allclose(
        network_input("depth", farther, recipe), network_input("depth", images, recipe), atol=1e-3
    )


def test_unknown_streams_and_missing_colour_are_refused(images):
    with pytest.raises(InputError, match="--descriptor MODULE:infrared"):
        network_input("infrared", images, RECIPE)
    with pytest.raises(InputError, match="--color"):
        network_input("color", images._replace(color=None), RECIPE)


def test_a_registered_descriptor_gets_copies_and_may_leave_nan(images):
    def doubled(images, recipe):
        images.depth[...] *= 2
        return images.depth[..., None]

    before = images.depth.copy()
    inputs = network_input(register_descriptor(doubled), images, RECIPE, raw=True)
    np.testing.assert_array_equal(inputs[..., 0], np.nan_to_num(2 * before))
    np.testing.assert_array_equal(images.depth, before)


def test_a_descriptor_needs_a_free_name_and_channels(images):
    def depth(images, recipe):
        return images.depth

    for unnamed in (depth, lambda images, recipe: 0):
        with pytest.raises(InputError, match="cannot name a stream"):
            register_descriptor(unnamed)
    depth.__name__ = "flat"
    with pytest.raises(InputError, match="flat returned the shape"):
        network_input(register_descriptor(depth), images, RECIPE)

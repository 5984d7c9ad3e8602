import doctest
import math
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from lbp3d import InputError, descriptor_image
from lbp3d.descriptors import image

METHODS = ["3dlbp", "sigmoid"]
CIRCLES = [(None, 8), (1, 8), (2, 8), (1.5, 12), (0.4, 3), (2, 16), (3, 24), (2.5, 32), (1, 1), (20, 9)]
SQUARE = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]


def neighbour_difference(depth, row, column, down, across):
    total = 0.0
    for y in (math.floor(down), math.floor(down) + 1):
        for x in (math.floor(across), math.floor(across) + 1):
            weight = (1 - abs(down - y)) * (1 - abs(across - x))
            if weight < 1e-12:
                continue
            if not (0 <= row + y < len(depth) and 0 <= column + x < len(depth[0])):
                return 0.0
            if not math.isfinite(depth[row + y][column + x]):
                return 0.0
            total += weight * (depth[row + y][column + x] - depth[row][column])
    return total


def reference(depth, method, radius=None, points=8, step=1.0):
    """The definition, one pixel and one neighbour at a time."""
    angles = [math.radians(135 - 360 * k / points) for k in range(points)]
    offsets = SQUARE if radius is None else [(-radius * math.sin(a), radius * math.cos(a)) for a in angles]
    codes = np.zeros((*depth.shape, 4), np.int64)
    values = depth.astype(float).tolist()
    for row, column in np.argwhere(np.isfinite(depth)).tolist():
        planes = [0, 0, 0, 0]
        for offset in offsets:
            x = round(neighbour_difference(values, row, column, *offset) / step, 10)
            if method == "3dlbp":
                level = max(-7, min(7, round(x)))
                sign, size = level >= 0, abs(level)
            else:
                sign, size = x >= 0, min(7, math.floor(8 / (1 + math.exp(min(-x, 50)))))
            bits = (sign, size >> 2, size >> 1 & 1, size & 1)
            planes = [2 * plane + bit for plane, bit in zip(planes, bits, strict=True)]
        codes[row, column] = planes
    return codes


def rough(shape, dtype=np.float32, seed=0, whole=False):
    rng = np.random.default_rng(seed)
    depth = 800 + rng.normal(0, 3, shape)
    depth = (depth.round() if whole else depth).astype(dtype)
    holes = rng.random(shape) < 0.05
    depth[holes] = rng.choice([np.nan, -np.nan, np.inf, -np.inf], holes.sum())
    return depth


def test_the_example_worked_by_hand():
    depth = [[93, 90, 88], [99, 90, 80], [95, 91, 89]]
    assert descriptor_image(depth, "3dlbp")[1, 1].tolist() == [199, 19, 177, 159]
    assert descriptor_image(depth, "sigmoid")[1, 1].tolist() == [199, 199, 139, 135]
    assert doctest.testmod(image) == (0, 1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("radius", "points"), CIRCLES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_matches_the_reference(method, radius, points, dtype):
    # Whole numbers put many differences exactly on a tie.
    for whole, step in [(False, 0.7), (True, 1.0), (True, 2.0)]:
        depth = rough((13, 21), dtype, whole=whole)
        codes = descriptor_image(depth, method, radius, points, step)
        assert codes.dtype == (np.uint8 if points <= 8 else np.uint16 if points <= 16 else np.uint32)
        np.testing.assert_array_equal(codes, reference(depth, method, radius, points, step))


@pytest.mark.parametrize("step", [1, 0.5, 1.5, 3, 7, 10, 41, 0.75])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_ties_round_to_even(step, dtype):
    depth = np.zeros((1, 66), dtype)
    depth[0, ::2] = np.arange(-16, 17) / 2 * step
    np.testing.assert_array_equal(descriptor_image(depth, step=step), reference(depth, "3dlbp", step=step))


def test_the_square_tells_apart_the_floats_beside_a_tie():
    depth = np.array([[0, np.nextafter(np.float32(0.5), 1), 0, np.nextafter(np.float32(1.5), 0)]], np.float32)
    np.testing.assert_array_equal(descriptor_image(depth), reference(depth, "3dlbp"))
    assert descriptor_image(np.float32([[0, -1e-30]]), "sigmoid")[0, 0].tolist() == [239, 239, 16, 16]


@given(
    arrays(
        np.float32,
        array_shapes(min_dims=2, max_dims=2, max_side=7),
        elements=st.integers(-9, 9) | st.sampled_from([np.nan, np.inf, -0.0]),
    ),
    st.sampled_from(METHODS),
    st.sampled_from(CIRCLES),
    st.integers(-100_000, 100_000),
)
def test_small_images_match_the_reference_at_any_distance(depth, method, circle, offset):
    expected = reference(depth, method, *circle)
    np.testing.assert_array_equal(descriptor_image(depth, method, *circle), expected)
    np.testing.assert_array_equal(descriptor_image(depth + offset, method, *circle), expected)


@pytest.mark.parametrize(("radius", "points"), CIRCLES)
def test_a_flat_surface_has_one_code(radius, points):
    flat, ones = np.full((9, 9), 1234.567, np.float32), 2**points - 1
    assert (descriptor_image(flat, "3dlbp", radius, points) == [ones, 0, 0, 0]).all()
    assert (descriptor_image(flat, "sigmoid", radius, points) == [ones, ones, 0, 0]).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("radius", [None, 1, 2])
def test_a_tilted_plane_has_one_code_inside(method, radius):
    plane = np.add.outer(np.arange(12), np.arange(12)).astype(np.float32) * 3
    codes = descriptor_image(plane, method, radius)
    assert (codes[2:-2, 2:-2] == reference(plane, method, radius)[5, 5]).all()


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", "u2", ">u2", "i2", "u4", "i8", "u8", "f2", ">f4", "g"])
def test_any_real_dtype(dtype):
    depth = np.random.default_rng(0).integers(0, 12, (6, 7)).astype(dtype)
    np.testing.assert_array_equal(descriptor_image(depth), reference(depth, "3dlbp"))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("radius", [None, 1.5])
def test_a_16_bit_frame_gives_the_codes_of_its_floats(method, radius):
    frame = np.random.default_rng(0).choice(np.uint16([0, 1, 3, 32767, 32768, 65530, 65535]), (40, 71))
    np.testing.assert_array_equal(descriptor_image(frame, method, radius), reference(frame, method, radius))


def test_every_kind_of_nan_is_missing():
    depth = rough((9, 9))
    depth.view(np.uint32)[::3, ::4] = 0xFFFFFFFF
    np.testing.assert_array_equal(descriptor_image(depth), reference(depth, "3dlbp"))


@pytest.mark.parametrize("shape", [(3, 5), (8, 32), (2, 37, 61)])
def test_out_is_filled_and_nothing_beside_it(shape):
    depth, room = rough(shape), np.full((3, *shape, 4), 77, np.uint8)
    out = room[1]
    assert descriptor_image(depth, out=out) is out
    np.testing.assert_array_equal(out, descriptor_image(depth))
    assert (room[::2] == 77).all()


def test_out_may_not_be_the_input():
    depth = np.ones((3, 3), np.float32)
    with pytest.raises(InputError, match="out: overlaps"):
        descriptor_image(depth, out=depth.view(np.uint8).reshape(3, 3, 4))


def test_large_integers_keep_their_differences():
    depth = np.random.default_rng(0).integers(0, 12, (6, 7))
    np.testing.assert_array_equal(descriptor_image(depth + 2**40), descriptor_image(depth))


def test_masked_pixels_are_missing():
    depth = np.ma.masked_equal(np.random.default_rng(0).integers(0, 5, (6, 7)), 0)
    np.testing.assert_array_equal(
        descriptor_image(depth), reference(depth.astype(float).filled(np.nan), "3dlbp")
    )


def test_any_memory_order_and_the_input_is_left_alone():
    depth = rough((20, 30))
    before = depth.tobytes()
    for view in (depth, depth.T, depth[::-1, ::2], np.broadcast_to(depth[0], (4, 30))):
        np.testing.assert_array_equal(descriptor_image(view), reference(view, "3dlbp"))
    assert depth.tobytes() == before
    assert depth.flags.writeable


@pytest.mark.parametrize(("radius", "points"), [(None, 8), (3, 24)])
def test_images_of_a_stack_do_not_see_each_other(radius, points):
    stack = rough((3, 7, 33, 29))
    alone = [[descriptor_image(one, "sigmoid", radius, points) for one in row] for row in stack]
    np.testing.assert_array_equal(descriptor_image(stack, "sigmoid", radius, points), alone)


@pytest.mark.parametrize("jobs", [1, 2, 3])
def test_a_large_image_has_no_seams(jobs):
    tile = rough((11, 13))
    codes = descriptor_image(np.tile(tile, (30, 400)), radius=2, jobs=jobs)
    middle = reference(np.tile(tile, (3, 3)), "3dlbp", 2)[11:22, 13:26]
    np.testing.assert_array_equal(codes[11:-11, 13:-13], np.tile(middle, (28, 398, 1)))


@pytest.mark.parametrize("shape", [(0, 0), (0, 5), (5, 0), (0, 4, 4), (1, 1)])
def test_empty_and_tiny_images(shape):
    codes = descriptor_image(np.ones(shape))
    assert codes.shape == (*shape, 4)
    assert (codes == [255, 0, 0, 0]).all()


def test_calls_from_several_threads():
    images = [rough((300, 200 + seed), seed=seed) for seed in range(16)]
    with ThreadPoolExecutor(4) as pool:
        for codes, depth in zip(pool.map(descriptor_image, images), images, strict=True):
            np.testing.assert_array_equal(codes, descriptor_image(depth))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_threaded_call_after_a_fork():
    depth = rough((1100, 1000))
    expected = descriptor_image(depth, jobs=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        codes = pool.apply_async(descriptor_image, (depth,), {"jobs": 2}).get(60)
    np.testing.assert_array_equal(codes, expected)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("method", value) for value in ("lbp", None)],
        *[("radius", value) for value in (0, -1, np.nan, 1e9, "2")],
        *[("points", value) for value in (0, 33, 8.5, 16)],
        *[("step", value) for value in (0, -1, np.inf, np.nan)],
        ("jobs", 0),
        *[
            ("out", value)
            for value in ([], np.empty((3, 3, 4)), np.empty((4, 3, 3), "u1").T, np.empty(36, "u1"))
        ],
        *[("depth", value) for value in ([1, 2], [[1], [1, 2]], [["a"]], np.ones((2, 2), complex))],
        ("depth", np.broadcast_to(0, (1, 10**6))),
        ("depth", np.broadcast_to(0, (10**6, 100, 100))),
    ],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(InputError, match=f"^{name}: .*; pass"):
        descriptor_image(**{"depth": np.ones((3, 3)), name: value})

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from lbp3d.geometry.camera import Camera
from lbp3d.geometry.filters import despeckle, resample, smooth
from lbp3d.geometry.linear import dot_rows, solve_bordered
from lbp3d.geometry.raster import rasterize
from lbp3d.geometry.rotation import angle_between, euler_angles, rotation_matrix
from lbp3d.geometry.splat import splat

seeds = st.integers(0, 2**16)


def sorted_splat(points, shape):
    """Algorithm 1 as printed, with its sort."""
    total, weights, nearest = np.zeros(shape), np.zeros(shape), {}
    for u, v, depth in points[np.argsort(points[:, 2])].astype(float):
        for row in (int(np.floor(v)), int(np.floor(v)) + 1):
            for column in (int(np.floor(u)), int(np.floor(u)) + 1):
                weight = (1 - abs(u - column)) * (1 - abs(v - row))
                inside = 0 <= row < shape[0] and 0 <= column < shape[1]
                if inside and weight > 0 and depth <= nearest.setdefault((row, column), depth) + 2:
                    weights[row, column] += weight
                    total[row, column] += weight * depth
    return total / np.where(weights > 0, weights, np.nan)


@given(seeds)
def test_splatting_is_the_printed_algorithm_in_any_order(seed):
    rng = np.random.default_rng(seed)
    points = rng.uniform((-2, -2, 0), (9, 7, 8), (80, 3)).astype(np.float32)
    points[:20, :2] = points[:20, :2].round()
    for order in (points, rng.permutation(points)):
        np.testing.assert_allclose(splat(order, (6, 8))[..., 0], sorted_splat(points, (6, 8)), rtol=1e-6)


def test_a_corner_of_zero_weight_claims_no_pixel():
    image = splat(np.array([[0, 0, 1], [1, 0, 50], [np.nan, 0, 0], [1, 0, np.nan]]), (2, 2))[..., 0]
    np.testing.assert_array_equal(image, [[1, 50], [np.nan, np.nan]])


def test_triangles_are_interpolated_with_the_nearest_on_top():
    far = [[0, 0, 10, 0], [4, 0, 14, 8], [0, 4, 10, 0], [4, 4, 14, 8]]
    near = [[0, 0, 1, 5], [1, 0, 1, 5], [0, 1, 1, 5], [np.nan, 0, 0, 0]]
    image = rasterize(np.array(far + near), np.array([[4, 5, 6], [0, 1, 2], [1, 3, 2], [0, 7, 3]]), (5, 6))
    np.testing.assert_allclose(image[3, :5], [[10 + x, 2 * x] for x in range(5)], atol=1e-5)
    np.testing.assert_allclose(image[0, 0], [1, 5])
    assert np.isnan(image[:, 5]).all()


@given(st.floats(-179, 179), st.floats(-85, 85), st.floats(-179, 179))
def test_angles_survive_a_matrix(yaw, pitch, roll):
    assert euler_angles(rotation_matrix(yaw, pitch, roll)) == pytest.approx((yaw, pitch, roll), abs=1e-6)


def test_the_signs_of_the_angles():
    assert rotation_matrix(yaw=90) @ [0, 0, 1] == pytest.approx([1, 0, 0])
    assert rotation_matrix(pitch=90) @ [0, 0, 1] == pytest.approx([0, 1, 0])
    assert rotation_matrix(roll=90) @ [1, 0, 0] == pytest.approx([0, 1, 0])
    assert angle_between(rotation_matrix(10, 5), rotation_matrix(10, 30)) == pytest.approx(25)


def test_the_camera_has_y_up_and_looks_along_minus_z():
    camera = Camera(100, 50, 2, 1)
    points = camera.unproject(np.full((3, 4), 500, np.float32))
    assert points[0, 3] == pytest.approx([5, 10, -500])
    assert camera.project(points)[0, 3] == pytest.approx([3, 0, 500])


@given(seeds, st.sampled_from([0.8, 2.0]))
def test_smoothing_weighs_known_pixels_alone(seed, sigma):
    rng = np.random.default_rng(seed)
    image = np.where(rng.random((9, 14)) < 0.3, np.nan, rng.normal(size=(9, 14)))
    total, support = (
        ndimage.gaussian_filter(part, sigma, mode="constant", truncate=2.5)
        for part in (np.nan_to_num(image), np.isfinite(image) * 1.0)
    )
    np.testing.assert_allclose(smooth(image, sigma), [total / support, support], atol=1e-4)


def test_despeckling_drops_spikes_and_keeps_edges():
    depth = np.full((7, 8), 500, np.float32)
    depth[:, 4:], depth[3, 2] = 900, 300
    clean = despeckle(depth, 10.0)
    assert np.isnan(clean[3, 2])
    np.testing.assert_array_equal(clean[2, 1:-1], depth[2, 1:-1])


def test_resampling_is_bilinear_and_nan_outside():
    image, places = np.array([[0, 2], [4, 6]], np.float32), np.array([[0.5, 0.25], [-1, 0]], np.float32)
    np.testing.assert_array_equal(resample(image, places), [2, np.nan])


@given(seeds, st.integers(1, 11), st.integers(1, 40))
def test_small_algebra_agrees_with_numpy(seed, rows, columns):
    first, second = np.random.default_rng(seed).standard_normal((2, rows + 1, columns), np.float32)
    np.testing.assert_allclose(dot_rows(first, second[1:], False), first @ second[1:].T, atol=1e-4)
    system = dot_rows(first, first, True) + np.eye(rows + 1, dtype=np.float32)
    expected = np.linalg.solve(first[:-1] @ first[:-1].T + np.eye(rows), first[:-1] @ first[-1])
    np.testing.assert_allclose(solve_bordered(system), expected, atol=1e-3)

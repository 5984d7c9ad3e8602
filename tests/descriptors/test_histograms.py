import numpy as np
import pytest

from lbp3d import InputError, descriptor_image, regional_histograms


def codes_of(shape, points=8):
    depth = np.random.default_rng(0).normal(0, 2, shape).cumsum(axis=-1).astype(np.float32)
    depth[..., :5, :7] = np.nan
    return descriptor_image(depth, radius=1, points=points)


def test_each_region_counts_its_own_present_pixels():
    codes = codes_of((2, 17, 23))
    shares = regional_histograms(codes, (4, 3))
    assert shares.shape == (2, 4, 3, 4, 256)
    rows, columns = np.arange(17) * 4 // 17, np.arange(23) * 3 // 23
    for image, row, column, plane in np.ndindex(2, 4, 3, 4):
        region = codes[image][rows == row][:, columns == column].reshape(-1, 4)
        present = region[region.any(axis=1), plane]
        expected = np.bincount(present, minlength=256) / max(len(present), 1)
        np.testing.assert_allclose(shares[image, row, column, plane], expected, rtol=1e-6)


def test_a_missing_region_is_all_zeros():
    shares = regional_histograms(codes_of((20, 28)), 4)
    assert not shares[0, 0].any()
    np.testing.assert_allclose(shares[1:].sum(axis=-1), 1, rtol=1e-5)


@pytest.mark.parametrize("points", [4, 8, 12, 24, 32])
def test_uniform_patterns(points):
    def changes(code):
        bits = f"{code:0{points}b}"
        return sum(bits[k] != bits[k - 1] for k in range(points))

    codes = codes_of((16, 16), points)[5:]
    shares = regional_histograms(codes, 1, points=points, uniform=True)[0, 0, 0]
    assert len(shares) == points * (points - 1) + 3
    values, counts = np.unique(codes[..., 0], return_counts=True)
    uniform = np.array([changes(value) <= 2 for value in values])
    np.testing.assert_allclose(shares[:-1][shares[:-1] > 0], counts[uniform] / counts.sum(), rtol=1e-6)
    assert shares[-1] == pytest.approx(counts[~uniform].sum() / counts.sum())


def test_an_empty_stack():
    assert regional_histograms(np.zeros((0, 8, 8, 4), np.uint8), 2).shape == (0, 2, 2, 4, 256)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("codes", {"codes": np.ones((8, 8, 4))}),
        ("codes", {"codes": np.ones((8, 8), np.uint8)}),
        ("grid", {"grid": 0}),
        ("grid", {"grid": (9, 2)}),
        ("points", {"points": 4}),
        ("uniform", {"points": 16, "uniform": False}),
    ],
)
def test_bad_arguments_are_named(name, options):
    with pytest.raises(InputError, match=f"^{name}: "):
        regional_histograms(**{"codes": np.full((8, 8, 4), 200, np.uint8)} | options)

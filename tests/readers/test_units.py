import numpy as np
import pytest
from numpy.testing import assert_allclose
from scan_writers import counts, seen_by

from lbp3d import Camera, read_scan

CAMERA = Camera(525, 530, 319.5, 239.5)
WALL = np.full((480, 640), 800, np.uint16)


@pytest.fixture(scope="module")
def depth(ada):
    return seen_by(ada, CAMERA, 640, 480).depth


@pytest.mark.parametrize("unit", [1, 1000, 10])
def test_a_usual_unit_is_guessed_and_a_given_one_is_final(depth, unit):
    values = counts(depth) if unit == 1 else depth / unit
    guessed, given = read_scan(values, camera=CAMERA), read_scan(values, camera=CAMERA, depth_scale=unit)
    assert (guessed.guessed_unit, given.guessed_unit, given.other_scales) == (unit, None, ())
    assert_allclose(guessed.depth, depth, atol=0.5)
    assert_allclose(given.depth, depth, atol=0.5)


@pytest.mark.parametrize("unit", [0.25, 0.2, 0.125, 0.1])
def test_close_units_are_never_guessed(depth, unit):
    scan = read_scan(counts(depth, unit), camera=CAMERA)
    assert (scan.provenance.unit, scan.other_scales) == (1, ())


@pytest.mark.parametrize(("depth_scale", "unit"), [(8000, 0.125), (0.00025, 0.25), (0.1, 0.1)])
def test_a_camera_file_gives_its_unit_in_any_convention(depth_scale, unit):
    camera = {"fx": 525, "fy": 525, "cx": 320, "cy": 240, "depth_scale": depth_scale}
    assert read_scan(WALL / unit, camera=camera).depth[0, 0] == pytest.approx(800)


def test_a_named_camera_gives_its_unit_unless_a_driver_changed_it():
    own, metres = read_scan(WALL * 4, camera="l515"), read_scan(WALL / 1000, camera="l515")
    assert own.depth[0, 0] == metres.depth[0, 0] == 800
    assert own.provenance.unit_reason == "the camera's own"


@pytest.mark.parametrize("scale", [0, -1, np.nan, 0.001, 1000])
def test_impossible_scales_are_refused(scale):
    with pytest.raises(ValueError, match="millimetres a count"):
        read_scan(WALL, camera=CAMERA, depth_scale=scale)


@pytest.mark.parametrize(("scale", "meant"), [(0.00025, "0.25"), (0.001, "1"), (5000, "0.2")])
def test_a_scale_in_another_convention_is_translated(refusal, scale, meant):
    assert refusal(WALL * 4, camera=CAMERA, depth_scale=scale).endswith(f"that is {meant}")


@pytest.mark.parametrize("unit", [1, 0.25])
def test_swapped_bytes_are_named(depth, refusal, unit):
    assert "bytes of each pixel are swapped" in refusal(counts(depth, unit).byteswap(), camera=CAMERA)
    assert_allclose(
        read_scan(counts(depth, unit).astype(">u2"), camera=CAMERA, depth_scale=unit).depth, depth, atol=0.5
    )

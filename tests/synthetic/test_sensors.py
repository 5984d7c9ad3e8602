"""Each artefact alone, on surfaces whose answer is known."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from lbp3d.errors import InputError
from lbp3d.geometry.camera import Camera
from lbp3d.synthetic import Settings
from lbp3d.synthetic.measure import measure
from lbp3d.synthetic.noise import blur, random_image
from lbp3d.synthetic.sensors import Sensor, draw_sensor
from lbp3d.synthetic.settings import SENSORS

CAMERA = Camera(400, 400, 40, 30)
ACROSS = np.broadcast_to((np.arange(81) - 40) / 400, (61, 81))
PERFECT = Sensor("tof", 800, 2, blur=0, noise=0, grain=0, dimming=0, ripple=0, faintest=0, hair_noise=0)


def read(depth, reflectance=1, roughness=0, translucency=0, reach=np.inf, **traits):
    layers = np.stack(np.broadcast_arrays(depth, reflectance, roughness, translucency, ACROSS)[:4], -1)
    sensor = PERFECT._replace(**traits)
    return measure(layers.astype(np.float32), CAMERA, sensor, reach, np.random.default_rng(0))


def plane(degrees):
    return 800 / (1 - ACROSS * np.tan(np.radians(degrees)))


def edge():
    return np.where(ACROSS < 0, 800.0, 1200.0)


def test_a_perfect_sensor_reads_the_truth_as_far_as_it_reaches():
    np.testing.assert_allclose(read(plane(30)), plane(30), atol=1e-3)
    assert (np.isnan(read(edge(), reach=1000)) == (edge() > 1000)).all()


@pytest.mark.parametrize("degrees", [0, 30, 60])
def test_slanted_surfaces_read_too_far(degrees):
    error = read(plane(degrees), slope_bias=10)[30, 40] - 800
    assert error == pytest.approx(10 * (1 - np.cos(np.radians(degrees))), abs=0.05)


@pytest.mark.parametrize("traits", [{"shade": 8, "shade_width": 6}, {"bounce": (8, 0)}])
def test_light_from_one_side_biases_the_other(traits):
    assert read(plane(60), **traits)[30, 40] > 805
    assert read(plane(-60), **traits)[30, 40] == pytest.approx(800, abs=0.01)


def test_hollows_and_eyes_read_too_deep():
    groove = 800 + 10 * np.exp(-((ACROSS * 800 / 5) ** 2))
    error = read(groove, concavity=0.5) - groove
    assert error[30, 40] > 2 and abs(error[30, 5]) < 0.01
    assert read(800, translucency=1, penetration=6)[30, 40] == pytest.approx(806)


def test_grazing_and_dark_surfaces_drop_out():
    assert np.isfinite(read(plane(20), faintest=0.3)).mean() > 0.99
    assert np.isfinite(read(plane(82), faintest=0.3)[1:-1, 38:43]).mean() < 0.1
    assert np.isfinite(read(800, reflectance=0.1, faintest=0.3)).mean() < 0.01


def test_noise_has_its_stated_size_and_grows_in_the_dark_and_on_hair():
    traits = {"noise": 1.5, "dimming": 0.5, "hair_noise": 2}
    assert read(800, **traits).std() == pytest.approx(1.5, rel=0.05)
    assert read(800, reflectance=0.25, **traits).std() == pytest.approx(3, rel=0.05)
    assert read(800, roughness=1, **traits).std() == pytest.approx(3.5, rel=0.05)


def test_holes_and_spikes_take_about_their_share():
    assert 0.1 < np.isnan(read(800, holes=0.2)).mean() < 0.3
    assert 0.02 < (np.abs(read(800, spikes=0.1) - 800) > 3).mean() < 0.1


def test_pixels_fly_between_surfaces_only_where_the_sensor_lets_them():
    def flying(depth):
        return ((depth > 830) & (depth < 1170)).sum()

    assert flying(read(edge(), blur=1, flying=1)) >= 2 * 61
    assert flying(read(edge(), blur=1, flying=0)) == 0


def test_the_shadow_falls_on_one_side_and_is_as_wide_as_the_parallax():
    lost = [np.isnan(read(edge(), baseline=baseline)[30]) for baseline in (60, -60)]
    assert not lost[1].any() and not lost[0][:40].any()
    assert lost[0].sum() == pytest.approx(60 * 400 * (1 / 800 - 1 / 1200), abs=1)


@pytest.mark.parametrize(("growth", "far_step"), [(0, 4), (1, 8), (2, 16)])
def test_steps_grow_with_distance(growth, far_step):
    for distance, step in ((800, 4), (1600, far_step)):
        levels = np.unique(read(distance + 400 * ACROSS, step=4, step_growth=growth))
        assert np.diff(levels).mean() == pytest.approx(step, rel=0.05)


def test_facets_keep_planes_and_flatten_detail():
    assert np.abs(read(plane(20), facet=10) - plane(20))[5:-5, 5:-5].max() < 0.1
    corrugated = 800 + 2 * (-1) ** np.arange(81)
    assert np.abs(np.diff(read(corrugated, facet=10)[5:-5, 5:-5])).mean() < 1


@pytest.mark.parametrize("sigma", [0, 0.6, 4.0])
def test_blur_agrees_with_scipy(sigma):
    image = np.random.default_rng(0).random((13, 70), np.float32)
    np.testing.assert_allclose(
        blur(image, sigma), gaussian_filter(image, sigma, mode="nearest", truncate=2.5), atol=1e-5
    )


def test_noise_images_have_unit_variance_and_their_grain():
    image = random_image((300, 200), 3.0, 0.0, np.random.default_rng(0))
    assert image.std() == pytest.approx(1, abs=0.05)
    assert (image[1:] * image[:-1]).mean() > 0.85 and abs((image[:, 1:] * image[:, :-1]).mean()) < 0.05


def test_the_default_mix_has_every_sensor_and_one_device_stays_the_same():
    rng = np.random.default_rng(0)
    names = [draw_sensor(Settings(), rng).name for _ in range(500)]
    assert set(names) == set(SENSORS) and 0.45 < names.count("tof") / 500 < 0.6
    first, second = (draw_sensor(Settings(sensors=("tof",), device=3), rng) for _ in range(2))
    assert (first.blur, first.slope_bias) == (second.blur, second.slope_bias)
    assert first.distance != second.distance


@pytest.mark.parametrize(
    "bad",
    [
        {"sensors": ("sonar",)},
        {"yaw": np.nan},
        {"frame": (9000, 10)},
        {"distance": (900, 600)},
        {"focal": 500},
    ],
)
def test_settings_out_of_range_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        Settings(**bad)


def test_traced_light_deepens_a_corner_and_leaves_what_is_flat_or_convex():
    fold = np.abs(ACROSS) * 800
    for surface in (plane(0), plane(40), 800 + fold):
        np.testing.assert_allclose(read(surface, interreflection=1)[5:-5], surface[5:-5], atol=0.05)
    corner = 880 - fold
    weak, strong = ((read(corner, interreflection=gain) - corner)[30, [30, 50]] for gain in (0.5, 2))
    assert (weak > 1).all() and (strong > 2 * weak).all()


def test_outlines_swell_before_a_dim_background():
    bright, dim = (read(edge(), blur=0.7, flying=1, backdrop=share)[30, 40] for share in (1, 0.001))
    assert bright > 900 and dim < 810

import numpy as np
import pytest

from lbp3d._support.network import Network
from lbp3d.errors import InputError
from lbp3d.models import options
from lbp3d.models.networks.architectures import BUILDERS, build
from lbp3d.models.networks.export import export, restore
from lbp3d.models.networks.objectives import OBJECTIVES

# The table of Lee et al. 2016: output side, channels, and thousands of weights. 5B is printed as 6×6.
DEEP_TABLE = {
    "conv1a": (128, 56, 4.2),
    "conv1b": (128, 48, 24),
    "conv2a": (64, 72, 31),
    "conv2b": (64, 64, 41),
    "conv3a": (32, 96, 55),
    "conv3b": (32, 80, 69),
    "conv4a": (16, 160, 115),
    "conv4b": (16, 120, 173),
    "conv5a": (8, 240, 259),
    "conv5b": (8, 200, 432),
    "conv6a": (2, 320, 576),
    "conv6b": (1, 320, 410),
}


def thousands(layer):
    count = np.prod(layer.kernel.shape) / 1000
    return round(count, 1 if count < 10 else None)


def test_the_options_name_what_exists():
    assert (tuple(BUILDERS), tuple(OBJECTIVES)) == (options.ARCHITECTURES, options.LOSSES)


def test_the_deep_network_matches_its_table():
    network = build("deep", "color", (128, 128, 3))
    found = {
        layer.name: (*layer.output.shape[2:], thousands(layer)) for layer in network.layers if layer.weights
    }
    assert found == DEEP_TABLE
    assert network.output_shape == (None, 320)
    assert thousands(build("deep", "depth", (128, 128, 1)).get_layer("conv1a")) == 1.4


@pytest.mark.parametrize(
    ("architecture", "flattened", "convolutions"),
    [
        ("paper", 5 * 5 * 384, [16_448, 307_392, 663_936]),
        ("paper-2conv", 12 * 12 * 192, [16_448, 307_392]),
        ("paper-1conv", 25 * 25 * 64, [16_448]),
    ],
)
def test_the_2019_network_and_its_ablations(architecture, flattened, convolutions, narrow_paper_network):
    network = build(architecture, "3dlbp", (100, 100, 4))
    assert [layer.count_params() for layer in network.layers if layer.name.startswith("conv")] == convolutions
    assert network.get_layer("flatten").output.shape == (None, flattened)
    assert [layer.name for layer in network.layers[-4:]] == ["dropout1", "dense1", "dropout2", "dense2"]


@pytest.mark.parametrize(
    ("architecture", "shape"),
    [("compact", (64, 64, 9)), ("compact", (45, 45, 2)), ("paper", (36, 36, 4)), ("deep", (100, 100, 3))],
)
def test_onnx_runtime_agrees_with_keras_and_weights_come_back(architecture, shape, rng):
    network = build(architecture, "depth", shape)
    for weight in network.weights:
        if weight.name != "kernel":  # These start at 0 or 1, which would hide a mix-up.
            weight.assign(rng.uniform(0.01, 0.1, weight.shape))
    images = rng.normal(size=(2, *shape)).astype(np.float32)
    expected, exported = network.predict_on_batch(images), export(network)
    np.testing.assert_allclose(Network(exported)(images), expected, atol=1e-4 * np.abs(expected).max())

    other = build(architecture, "depth", shape)
    restore(other, exported)
    assert export(other) == exported


def test_a_depth_network_from_a_colour_one_answers_as_that_does_to_grey(rng):
    color, depth = build("deep", "color", (128, 128, 3)), build("deep", "depth", (128, 128, 1))
    restore(depth, export(color))
    grey = rng.normal(size=(2, 128, 128, 1)).astype(np.float32)  # oneDNN is very slow on one image.
    np.testing.assert_allclose(
        depth.predict_on_batch(grey), color.predict_on_batch(grey.repeat(3, -1)), atol=1e-3
    )


def test_weights_of_another_shape_are_refused():
    with pytest.raises(InputError, match="conv1 does not fit"):
        restore(build("compact", "depth", (32, 32, 2)), export(build("compact", "3dlbp", (32, 32, 9))))
    with pytest.raises(InputError, match="too small"):
        build("paper", "depth", (16, 16, 1))

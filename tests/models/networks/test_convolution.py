import numpy as np
import pytest

from lbp3d.models.networks.backend import fastest_precision, keras
from lbp3d.models.networks.convolution import WindowConv2D


def outputs_and_changes(kind, images, side, stride, dtype):
    """The layer under test follows another, whose change shows the gradient of its input."""
    keras.utils.set_random_seed(0)
    options = {"padding": "same", "activation": "relu", "bias_initializer": "random_normal", "dtype": dtype}
    stack = [keras.layers.Dense(6, dtype=dtype), kind(10, side, stride, **options)]
    network = keras.Sequential([keras.Input(images.shape[1:]), *stack])
    network.compile(keras.optimizers.SGD(1.0), "mean_squared_error")
    outputs, before = network.predict_on_batch(images).astype(np.float32), network.get_weights()
    network.train_on_batch(images, np.random.default_rng(1).normal(size=outputs.shape))
    return [outputs, *(new - old for new, old in zip(network.get_weights(), before, strict=True))]


@pytest.mark.parametrize(
    ("size", "side", "stride", "dtype"),
    [
        (8, 4, 4, "float32"),
        (10, 4, 4, "float32"),
        (8, 3, 2, "float32"),
        (7, 3, 2, "float32"),
        (5, 3, 1, "float32"),
        (1, 3, 1, "float32"),
        # TensorFlow may abort on bfloat16 where the CPU lacks it.
        (12, 4, 4, fastest_precision()),
        (6, 3, 2, fastest_precision()),
    ],
)
def test_values_and_gradients_are_those_of_the_stock_layer(size, side, stride, dtype, rng):
    images = rng.normal(size=(3, size, size, 2)).astype(np.float32)
    found, expected = (
        outputs_and_changes(kind, images, side, stride, dtype) for kind in (WindowConv2D, keras.layers.Conv2D)
    )
    for ours, stock in zip(found, expected, strict=True):
        largest = np.abs(stock).max()
        assert largest > 0
        np.testing.assert_allclose(ours, stock, atol=largest * (1e-4 if dtype == "float32" else 0.03))

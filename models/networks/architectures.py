"""The networks. Each maps the output of `network_input` to a feature; objectives add the classifier."""

from functools import partial

from lbp3d.errors import InputError
from lbp3d.models.networks.backend import compute_dtype, keras, slow_kernel_gradients
from lbp3d.models.networks.convolution import WindowConv2D

layers = keras.layers
Shape = tuple[int, ...]

SMALLEST_IMAGE = 28  # Below this the second pooling of the 2019 network has nothing left.
DEEP_SIZE = 128
DEEP_WEIGHT_DECAY = 0.0005


def compact(stream: str, dtype: str) -> list[keras.Layer]:
    """Our SCNN, shaped for accuracy per CPU second.

    It starts with a stride of 4, as the 2019 network does, and has no batch normalisation between
    convolutions, where it would take a third of the time. Faces are aligned, so position is kept.
    """
    kind = WindowConv2D if slow_kernel_gradients(dtype) else layers.Conv2D
    convolution = partial(kind, padding="same", activation="relu", kernel_initializer="he_normal")
    shapes = [(48, 4, 4), (96, 3, 2), (96, 3, 1), (192, 3, 2), (128, 3, 1)]  # Filters, side and stride.
    width = 128 if stream in ("depth", "color") else 64
    return [
        *(convolution(*shape, name=f"conv{n}", dtype=dtype) for n, shape in enumerate(shapes, 1)),
        layers.Flatten(name="flatten", dtype=dtype),
        layers.Dense(width, use_bias=False, name="embedding", dtype=dtype),
        layers.BatchNormalization(momentum=0.9, center=False, scale=False, name="standardize"),
        layers.UnitNormalization(name="unit"),
    ]


def paper(stream: str, dtype: str, convolutions: int = 3) -> list[keras.Layer]:
    """The SCNN of Cardia Neto et al. 2019, or its ablation with one or two convolutions."""
    stack = []
    for n, (filters, side, stride, padding) in enumerate([(64, 8, 4, 2), (192, 5, 1, 2), (384, 3, 1, 1)], 1):
        if n <= convolutions:
            stack.append(layers.ZeroPadding2D(padding, name=f"pad{n}", dtype=dtype))
            stack.append(
                layers.Conv2D(filters, side, stride, activation="relu", name=f"conv{n}", dtype=dtype)
            )
        if 1 < n <= convolutions:
            stack.append(layers.MaxPooling2D(3, 2, name=f"pool{n}", dtype=dtype))
    stack.append(layers.Flatten(name="flatten", dtype=dtype))
    for n in (1, 2):
        stack.append(layers.Dropout(0.5, name=f"dropout{n}", dtype=dtype))
        stack.append(layers.Dense(4096, activation="relu", name=f"dense{n}", dtype=dtype))
    return stack


def deep(stream: str, dtype: str) -> list[keras.Layer]:
    """The network of Lee et al. 2016: six blocks of two convolutions, ending in 320 numbers."""
    convolution = partial(
        layers.Conv2D,
        padding="same",
        activation="relu",
        kernel_initializer="he_normal",
        kernel_regularizer=keras.regularizers.L2(DEEP_WEIGHT_DECAY / 2),
        dtype=dtype,
    )
    stack = []
    for n, (first, second) in enumerate([(56, 48), (72, 64), (96, 80), (160, 120), (240, 200)], 1):
        stack.append(convolution(first, 5 if n == 1 else 3, name=f"conv{n}a"))
        stack.append(convolution(second, 3, name=f"conv{n}b"))
        stack.append(layers.MaxPooling2D(2, name=f"pool{n}", dtype=dtype))
    return [
        *stack,
        convolution(320, 3, padding="valid", name="conv6a"),
        convolution(320, 2, padding="valid", activation=None, name="conv6b"),
        layers.Flatten(name="flatten", dtype=dtype),
    ]


BUILDERS = {
    "compact": compact,
    "paper": paper,
    "paper-1conv": partial(paper, convolutions=1),
    "paper-2conv": partial(paper, convolutions=2),
    "deep": deep,
}


def build(architecture: str, stream: str, shape: Shape, dtype: str = "float32") -> keras.Model:
    """A network with fresh weights, for inputs of `shape` (S, S, C), computing under the policy `dtype`."""
    if shape[0] < SMALLEST_IMAGE:
        raise InputError(f"images of {shape[0]} pixels are too small; extract at {SMALLEST_IMAGE} or more")
    stack = BUILDERS[architecture](stream, dtype)  # type: ignore[operator]
    if architecture == "deep" and shape[0] != DEEP_SIZE:
        stack.insert(0, layers.Resizing(DEEP_SIZE, DEEP_SIZE, name="resize"))
    return keras.Sequential([keras.Input(shape, dtype=compute_dtype(dtype)), *stack], name="network")

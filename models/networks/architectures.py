"""The networks. Each maps the output of `network_input` to a feature; objectives add the classifier."""

from collections.abc import Callable
from functools import partial

from lbp3d.errors import InputError
from lbp3d.models.networks.backend import keras
from lbp3d.models.networks.export import check_export
from lbp3d.models.options import name_of

layers = keras.layers
Shape = tuple[int, ...]
# From the shape (S, S, C) of an input and the name of its stream, to a network with fresh weights.
Builder = Callable[[Shape, str], keras.Model]

SMALLEST_IMAGE = 28  # Below this the second pooling of the 2019 network has nothing left.
PAPER_WIDTH = 4096
DEEP_SIZE = 128
DEEP_WEIGHT_DECAY = 0.0005


def compact(shape: Shape, stream: str, convolutions: int = 5) -> keras.Model:
    """Our SCNN, shaped for accuracy per CPU second, or its ablation with fewer convolutions.

    It starts with a stride of 4, as the 2019 network does, and has no batch normalisation between
    convolutions, where it would take a third of the time. Faces are aligned, so position is kept.
    """
    convolution = partial(layers.Conv2D, padding="same", activation="relu", kernel_initializer="he_normal")
    sizes = [(48, 4, 4), (96, 3, 2), (96, 3, 1), (192, 3, 2), (128, 3, 1)]  # Filters, side and stride.
    width = 128 if stream in ("depth", "color") else 64
    return _chain(
        shape,
        *(convolution(*size, name=f"conv{n}") for n, size in enumerate(sizes[:convolutions], 1)),
        layers.Flatten(name="flatten"),
        layers.Dense(width, use_bias=False, name="embedding"),
        layers.BatchNormalization(
            momentum=0.9, center=False, scale=False, name="standardize", dtype="float32"
        ),
        layers.UnitNormalization(name="unit", dtype="float32"),
    )


def paper(shape: Shape, stream: str, convolutions: int = 3) -> keras.Model:
    """The SCNN of Cardia Neto et al. 2019, or its ablation with one or two convolutions."""
    stack = []
    for n, (filters, side, stride, padding) in enumerate([(64, 8, 4, 2), (192, 5, 1, 2), (384, 3, 1, 1)], 1):
        if n <= convolutions:
            stack.append(layers.ZeroPadding2D(padding, name=f"pad{n}"))
            stack.append(layers.Conv2D(filters, side, stride, activation="relu", name=f"conv{n}"))
        if 1 < n <= convolutions:
            stack.append(layers.MaxPooling2D(3, 2, name=f"pool{n}"))
    stack.append(layers.Flatten(name="flatten"))
    for n in (1, 2):
        stack.append(layers.Dropout(0.5, name=f"dropout{n}"))
        stack.append(layers.Dense(PAPER_WIDTH, activation="relu", name=f"dense{n}"))
    return _chain(shape, *stack)


def deep(shape: Shape, stream: str) -> keras.Model:
    """The network of Lee et al. 2016: six blocks of two convolutions, ending in 320 numbers."""
    convolution = partial(
        layers.Conv2D,
        padding="same",
        activation="relu",
        kernel_initializer="he_normal",
        kernel_regularizer=keras.regularizers.L2(DEEP_WEIGHT_DECAY / 2),
    )
    stack = [] if shape[0] == DEEP_SIZE else [layers.Resizing(DEEP_SIZE, DEEP_SIZE, name="resize")]
    for n, (first, second) in enumerate([(56, 48), (72, 64), (96, 80), (160, 120), (240, 200)], 1):
        stack.append(convolution(first, 5 if n == 1 else 3, name=f"conv{n}a"))
        stack.append(convolution(second, 3, name=f"conv{n}b"))
        stack.append(layers.MaxPooling2D(2, name=f"pool{n}"))
    return _chain(
        shape,
        *stack,
        convolution(320, 3, padding="valid", name="conv6a"),
        convolution(320, 2, padding="valid", activation=None, name="conv6b"),
        layers.Flatten(name="flatten"),
    )


def _chain(shape: Shape, *stack: keras.Layer) -> keras.Model:
    if shape[0] < SMALLEST_IMAGE:
        raise InputError(f"images of {shape[0]} pixels are too small; extract at {SMALLEST_IMAGE} or more")
    return keras.Sequential([keras.Input(shape), *stack], name="network")


BUILDERS: dict[str, Builder] = {
    "compact": compact,
    **{f"compact-{count}conv": partial(compact, convolutions=count) for count in (1, 2, 3)},
    "paper": paper,
    "paper-1conv": partial(paper, convolutions=1),
    "paper-2conv": partial(paper, convolutions=2),
    "deep": deep,
}


def build(architecture: str | Builder, stream: str, shape: Shape, precision: str = "float32") -> keras.Model:
    """A network with fresh weights, which computes under the dtype policy `precision`.

    A user's own network computes in float32, and is tested now for whether it can be saved.
    """
    is_ours, before = isinstance(architecture, str), keras.config.dtype_policy()
    builder = BUILDERS[architecture] if isinstance(architecture, str) else architecture
    keras.config.set_dtype_policy(precision if is_ours else "float32")
    try:
        network = builder(shape, stream)
    finally:
        keras.config.set_dtype_policy(before)
    if not is_ours:
        _check_own(network, shape, name_of(architecture))
    return network


def _check_own(network: keras.Model, shape: Shape, name: str) -> None:
    if getattr(network, "input_shape", None) != (None, *shape) or len(network.output_shape) != 2:
        raise InputError(f"{name}: must return a Keras model from keras.Input({shape}) to one vector")
    for number, layer in enumerate(network.layers):
        layer.name = f"layer{number}"  # Weights are saved by name, and Keras's own names vary between builds.
    check_export(network, name)

"""Keras networks to ONNX, and their weights back from it, so that a model stores them once.

Our networks are plain chains of a few layer types. Writing those directly is instant, needs no
converter, and works on every Keras back end.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper

from lbp3d.errors import InputError
from lbp3d.models.networks.backend import keras
from lbp3d.models.networks.convolution import same_padding

layers = keras.layers

# An operator, its constant inputs by name, and its attributes. Its first input is the step before it.
Step = tuple[str, dict[str, Any], dict[str, Any]]

_KERNEL_TO_ONNX, _KERNEL_TO_KERAS = (3, 2, 0, 1), (2, 3, 1, 0)


def export(network: keras.Model) -> bytes:
    """The network for inference, in float32: `images` (N, S, S, C) to `features` (N, D)."""
    steps: list[tuple[str, Step]] = [("input", ("Transpose", {}, {"perm": [0, 3, 1, 2]}))]
    steps += [(layer.name, step) for layer in network.layers for step in _steps(layer)]
    nodes, constants, source = [], [], "images"
    for number, (layer, (operator, inputs, attributes)) in enumerate(steps, 1):
        named = {f"{layer}/{name}": np.asarray(value) for name, value in inputs.items()}
        constants += [numpy_helper.from_array(value, name) for name, value in named.items()]
        target = "features" if number == len(steps) else f"{layer}:{number}"
        nodes.append(helper.make_node(operator, [source, *named], [target], **attributes))
        source = target
    images, features = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["N", *shape[1:]])
        for name, shape in [("images", network.input_shape), ("features", network.output_shape)]
    )
    graph = helper.make_graph(nodes, "lbp3d", [images], [features], constants)
    return helper.make_model(
        graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]
    ).SerializeToString()


def restore(network: keras.Model, exported: bytes) -> None:
    """Give a network the weights of an exported one of the same architecture.

    From colour to depth, the first layer's filters are summed over colour, and so answer a depth image
    as they would have answered the same picture in grey.
    """
    try:
        tensors = onnx.load_model_from_string(exported).graph.initializer
    except DecodeError:
        raise InputError("the starting model is damaged; restore it from a copy") from None
    stored = {tensor.name: tensor for tensor in tensors if not tensor.external_data}
    for layer in network.layers:
        for weight in layer.weights:
            tensor = stored.get(f"{layer.name}/{weight.name}")
            value = np.empty(0) if tensor is None else numpy_helper.to_array(tensor)
            if value.ndim == 4:
                value = value.transpose(_KERNEL_TO_KERAS)
                if (value.shape[2], weight.shape[2]) == (3, 1):
                    value = value.sum(axis=2, keepdims=True)
            if value.shape != tuple(weight.shape):
                raise InputError(f"the starting model's layer {layer.name} does not fit; train from scratch")
            weight.assign(value)


def _steps(layer: keras.Layer) -> Iterator[Step]:
    weights = {weight.name: keras.ops.convert_to_numpy(weight) for weight in layer.weights}
    match layer:
        case layers.Conv2D():
            weights["kernel"] = weights["kernel"].transpose(_KERNEL_TO_ONNX)
            yield "Conv", weights, {"strides": layer.strides, "pads": _padding(layer)}
        case layers.ZeroPadding2D():
            (top, bottom), (left, right) = layer.padding
            yield "Pad", {"pads": np.array([0, 0, top, left, 0, 0, bottom, right], np.int64)}, {}
        case layers.MaxPooling2D():
            yield "MaxPool", {}, {"kernel_shape": layer.pool_size, "strides": layer.strides}
        case layers.Resizing():
            # A hair over the true scale, because ONNX rounds the scaled size down.
            scale = layer.height / layer.input.shape[1]
            scales = np.array([1, 1, scale, scale], np.float32)
            scales[2:] = np.nextafter(scales[2:], np.float32(np.inf))
            yield "Resize", {"region": np.empty(0, np.float32), "scales": scales}, {"mode": "linear"}
        case layers.Flatten():
            yield "Transpose", {}, {"perm": [0, 2, 3, 1]}
            yield "Flatten", {}, {}
        case layers.Dense():
            yield "Gemm", weights, {}
        case layers.BatchNormalization():
            ones = np.ones_like(weights["moving_mean"])
            yield (
                "BatchNormalization",
                {"gamma": ones, "beta": 0 * ones} | weights,
                {"epsilon": layer.epsilon},
            )
        case layers.UnitNormalization():
            yield "LpNormalization", {}, {"axis": 1}
        case layers.Dropout():
            pass
        case _:
            raise TypeError(f"no ONNX form for the layer {layer.name}")
    if getattr(layer, "activation", None) is keras.activations.relu:
        yield "Relu", {}, {}


def _padding(layer: keras.Layer) -> list[int]:
    same = layer.padding == "same"
    before, after = (
        same_padding(layer.input.shape[1], layer.kernel_size[0], layer.strides[0]) if same else (0, 0)
    )
    return [before, before, after, after]

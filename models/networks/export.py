"""Keras networks to ONNX, and their weights back from it, so that a model stores them once.

Writing the common layers directly is instant, needs no converter, and works on every Keras back end.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from onnx import TensorProto, helper, load_model_from_string, numpy_helper

from lbp3d._support.network import Network
from lbp3d.errors import InputError
from lbp3d.models.networks.backend import keras

layers = keras.layers

# An operator, its constant inputs by name, and its attributes.
Step = tuple[str, dict[str, Any], dict[str, Any]]

_KERNEL_TO_ONNX, _KERNEL_TO_KERAS = (3, 2, 0, 1), (2, 3, 1, 0)
_PADDINGS = {"same": "SAME_UPPER", "valid": "VALID"}
_ACTIVATIONS = {"linear": None, "relu": "Relu", "sigmoid": "Sigmoid", "tanh": "Tanh"}
_REMEDY = "use the layers that docs/extending.md lists"


def export(network: keras.Model) -> bytes:
    """The network for inference, in float32: `images` (N, S, S, C) to `features` (N, D)."""
    nodes, constants = [helper.make_node("Transpose", ["images"], ["input"], perm=[0, 3, 1, 2])], []
    values = {network.inputs[0].name: "input"}  # ONNX's name for each of Keras's tensors.
    latest, is_chain = "input", isinstance(network, keras.Sequential)
    for layer in (layer for layer in network.layers if not isinstance(layer, layers.InputLayer)):
        sources = [latest] if is_chain else [values.get(t.name, "") for t in keras.tree.flatten(layer.input)]
        if not all(sources):
            raise InputError(f"the input of the layer {layer.name} is not made by a layer; {_REMEDY}")
        for operator, inputs, attributes in _steps(layer):
            named = {f"{layer.name}/{name}": np.asarray(value) for name, value in inputs.items()}
            constants += [numpy_helper.from_array(value, name) for name, value in named.items()]
            target = f"{layer.name}:{len(nodes)}"
            nodes.append(helper.make_node(operator, [*sources, *named], [target], **attributes))
            sources = [target]
        latest = values[layer.output.name] = sources[0]
    nodes[-1].output[0] = "features"
    images, features = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["N", *shape[1:]])
        for name, shape in [("images", network.input_shape), ("features", network.output_shape)]
    )
    graph = helper.make_graph(nodes, "lbp3d", [images], [features], constants)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    return model.SerializeToString()


def check_export(network: keras.Model, name: str) -> None:
    """Raise InputError unless the exported network gives the outputs that Keras gives."""
    images = np.random.default_rng(0).standard_normal((2, *network.input_shape[1:]), np.float32)
    exported, expected = export(network), network.predict_on_batch(images)
    refusal = InputError(f"{name}: would give other features once it is saved; {_REMEDY}")
    try:
        found = Network(exported)(images)
    except InputError as error:
        raise refusal from error
    if found.shape != expected.shape or np.abs(found - expected).max() > 0.01 * np.abs(expected).max():
        raise refusal


def restore(network: keras.Model, exported: bytes) -> None:
    """Give a network the weights of an exported one of the same architecture.

    From colour to depth, the first layer's filters are summed over colour, and so answer a depth image
    as they would have answered the same picture in grey.
    """
    try:
        tensors = load_model_from_string(exported).graph.initializer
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
    """The layer's operators. ONNX holds images with their channels first."""
    weights = {weight.name: keras.ops.convert_to_numpy(weight) for weight in layer.weights}
    match layer:
        case layers.Conv2D():
            weights["kernel"] = weights["kernel"].transpose(_KERNEL_TO_ONNX)
            yield "Conv", weights, _window(layer, layer.kernel_size) | {"group": layer.groups}
        case layers.ZeroPadding2D():
            (top, bottom), (left, right) = layer.padding
            yield "Pad", {"pads": np.array([0, 0, top, left, 0, 0, bottom, right], np.int64)}, {}
        case layers.MaxPooling2D():
            yield "MaxPool", {}, _window(layer, layer.pool_size)
        case layers.AveragePooling2D():
            yield "AveragePool", {}, _window(layer, layer.pool_size)
        case layers.GlobalAveragePooling2D():
            yield "GlobalAveragePool", {}, {}
            yield "Flatten", {}, {}
        case layers.Resizing():
            # Slightly over the true scale, because ONNX rounds the scaled size down.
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
            weights = {"gamma": ones, "beta": 0 * ones} | weights
            yield "BatchNormalization", weights, {"epsilon": layer.epsilon}
        case layers.UnitNormalization():
            yield "LpNormalization", {}, {"axis": 1}
        case layers.Add():
            yield "Sum", {}, {}
        case layers.Concatenate():
            yield "Concat", {}, {"axis": 1}
        case layers.ReLU(max_value=None, threshold=0):
            yield "LeakyRelu", {}, {"alpha": float(layer.negative_slope)}
        case layers.Dropout() | layers.GaussianNoise() | layers.Activation():
            pass
        case _:
            raise InputError(f"the layer {layer.name} ({type(layer).__name__}) cannot be saved; {_REMEDY}")
    activation = getattr(layer, "activation", keras.activations.linear)
    name = getattr(activation, "__name__", type(activation).__name__)
    if name not in _ACTIVATIONS:
        raise InputError(f"the activation {name} of the layer {layer.name} cannot be saved; {_REMEDY}")
    if operator := _ACTIVATIONS[name]:
        yield operator, {}, {}


def _window(layer: keras.Layer, size: tuple[int, int]) -> dict[str, Any]:
    return {"kernel_shape": size, "strides": layer.strides, "auto_pad": _PADDINGS[layer.padding]}

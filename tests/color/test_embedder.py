import json
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import lbp3d
from lbp3d import InputError
from lbp3d.color import OnnxEmbedder, describe, embedder


def save(path, nodes, shape, weights=None):
    picture, vector = (
        helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, s) for n, s in (("x", shape), ("y", None))
    )
    tensors = [numpy_helper.from_array(array, name) for name, array in (weights or {}).items()]
    graph = helper.make_graph(nodes, "test", [picture], [vector], tensors)
    path.parent.mkdir(exist_ok=True)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)
    return path


def mean_color(path, shape=("n", 3, 112, 112)):
    """A network whose vector is the mean of each channel that it was given."""
    axes = [2, 3] if shape[1] == 3 else [1, 2]
    return save(path, [helper.make_node("ReduceMean", ["x"], ["y"], axes=axes)], shape)


def load(path):
    return lbp3d.normalize(lbp3d.read_scan(path, color=True))


def assert_sees(model, values):
    vector = model.embed(np.full((112, 112, 3), (255, 51, 102), np.uint8))
    np.testing.assert_allclose(vector, values / np.linalg.norm(values), atol=1e-4)


@pytest.mark.parametrize("shape", [("n", 3, 112, 112), (1, 160, 160, 3), (1, 3, "h", "w")])
def test_pictures_go_in_as_rgb_from_minus_one_to_one(tmp_path, shape):
    assert_sees(OnnxEmbedder(mean_color(tmp_path / "a.onnx", shape)), [1, -0.6, -0.2])


@pytest.mark.parametrize(
    ("config", "values"),
    [
        ({"do_rescale": False, "do_normalize": False}, [255, 51, 102]),
        ({"image_mean": [0.5, 0, 0], "image_std": [1, 1, 0.5], "size": {"height": 64}}, [0.5, 0.2, 0.8]),
        ({"do_flip_channel_order": True}, [-0.2, -0.6, 1]),
    ],
)
def test_settings_beside_the_model(tmp_path, config, values):
    plain = OnnxEmbedder(mean_color(tmp_path / "onnx" / "Face.ONNX"))
    assert OnnxEmbedder(tmp_path).fingerprint == plain.fingerprint
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(config))
    assert_sees(OnnxEmbedder(tmp_path), values)
    assert OnnxEmbedder(tmp_path).fingerprint != plain.fingerprint


def scaling(path, operation, constant):
    """`mean_color`, after one step of arithmetic."""
    nodes = [
        helper.make_node("Identity", ["x"], ["same"]),
        helper.make_node(operation, ["same", "constant"], ["scaled"]),
        helper.make_node("ReduceMean", ["scaled"], ["y"], axes=[2, 3]),
    ]
    return save(path, nodes, (1, 3, 112, 112), {"constant": np.array([constant], np.float32)})


@pytest.mark.parametrize(
    ("operation", "constant", "values"),
    [
        ("Sub", 127.5, [127.5, -76.5, -25.5]),
        ("Mul", 1 / 128, [255, 51, 102]),
        ("Div", 255, [255, 51, 102]),
        ("Sub", 0.5, [0.5, -1.1, -0.7]),
        ("Mul", 2, [1, -0.6, -0.2]),
    ],
)
def test_a_network_that_scales_bytes_itself_gets_them(tmp_path, operation, constant, values):
    assert_sees(OnnxEmbedder(scaling(tmp_path / "a.onnx", operation, constant)), values)


def test_mxnets_names_mean_bytes_unless_the_settings_give_a_range(tmp_path):
    network = onnx.load(path := mean_color(tmp_path / "a.onnx"))
    network.graph.input[0].name = network.graph.node[0].input[0] = "data"
    network.graph.output[0].name = network.graph.node[0].output[0] = "fc1"
    onnx.save(network, path)
    (tmp_path / "preprocessor_config.json").write_text('{"size": 112}')
    assert_sees(OnnxEmbedder(path), [255, 51, 102])
    (tmp_path / "preprocessor_config.json").write_text('{"do_normalize": true}')
    assert_sees(OnnxEmbedder(path), [1, -0.6, -0.2])


@pytest.mark.parametrize("text", ["{", "[]", '{"image_std": 0}', '{"image_mean": [1, 2]}', '{"size": "big"}'])
def test_damaged_settings(tmp_path, text):
    mean_color(tmp_path / "a.onnx")
    (tmp_path / "preprocessor_config.json").write_text(text)
    with pytest.raises(InputError, match=r"preprocessor_config\.json: "):
        OnnxEmbedder(tmp_path)


def test_a_face_with_no_colour_is_zeros(tmp_path, samples):
    model, face = OnnxEmbedder(mean_color(tmp_path / "a.onnx")), load(samples / "gallery/ada/front.png")
    assert np.linalg.norm(describe(face, model)) == pytest.approx(1)
    assert describe(replace(face, color=None), model).tolist() == [0, 0, 0]


def test_what_is_no_embedder_is_refused(tmp_path, monkeypatch):
    def refused(source, message):
        with pytest.raises(InputError, match=message):
            OnnxEmbedder(source)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    refused(tmp_path, "holds no .onnx")
    refused("absent/a.onnx", "not found")
    refused("owner/model", "pip install huggingface_hub")
    whole = mean_color(tmp_path / "models/whole.onnx")
    refused("models/whol", "not found")
    (tmp_path / "cut.onnx").write_bytes(whole.read_bytes()[:40])
    refused("cut.onnx", "not a whole ONNX")
    refused(mean_color(tmp_path / "grey.onnx", (1, 1, 64, 64)), "square RGB")
    refused(mean_color(tmp_path / "huge.onnx", (1, 3, 50_000, 50_000)), "square RGB")
    refused(
        save(tmp_path / "map.onnx", [helper.make_node("Relu", ["x"], ["y"])], (1, 3, 32, 32)),
        "not one vector",
    )
    refused(tmp_path, "holds 4 .onnx files; name one")
    monkeypatch.setattr(embedder, "MAX_EMBEDDER_BYTES", 10)
    refused(whole, "past the limit")


def test_weights_in_another_file_are_refused(tmp_path):
    weights = {"w": np.ones((3, 32, 32), np.float32)}
    path = save(tmp_path / "a.onnx", [helper.make_node("Mul", ["x", "w"], ["y"])], (1, 3, 32, 32), weights)
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="other.bin")
    with pytest.raises(InputError, match="weights inside"):
        OnnxEmbedder(path)


def test_a_hub_model_is_fetched_once(tmp_path, monkeypatch):
    hub = pytest.importorskip("huggingface_hub")
    fetched = []

    def snapshot_download(repository, allow_patterns, local_files_only=False):
        if not local_files_only:
            fetched.append((repository, allow_patterns[0]))
            mean_color(tmp_path / allow_patterns[0])
        return str(tmp_path)

    files = [{"rfilename": name} for name in ("README.md", "onnx/model.onnx", "onnx/model_int8.onnx")]
    monkeypatch.setattr(hub, "model_info", lambda name: hub.ModelInfo(id=name, siblings=files))
    monkeypatch.setattr(hub, "snapshot_download", snapshot_download)
    assert OnnxEmbedder("owner/faces").fingerprint == OnnxEmbedder("owner/faces").fingerprint
    assert fetched == [("owner/faces", "onnx/model.onnx")]


def from_hub(repository, file):
    hub = pytest.importorskip("huggingface_hub")
    try:
        return hub.hf_hub_download(repository, file)
    except Exception as error:
        pytest.skip(f"the hub cannot be reached: {type(error).__name__}")


def test_a_real_hub_model_of_another_kind_is_refused():
    from_hub("Xenova/all-MiniLM-L6-v2", "config.json")
    with pytest.raises(InputError, match="with one input"):
        OnnxEmbedder("Xenova/all-MiniLM-L6-v2/onnx/model_quantized.onnx")


def resnet_to_onnx(weights, path):
    """The first three stages of ResNet-18, averaged over a coarse grid."""
    nodes = []

    def add(kind, *inputs, **options):
        nodes.append(helper.make_node(kind, inputs, [f"t{len(nodes)}"], **options))
        return nodes[-1].output[0]

    def convolve(x, name, norm, stride=1):
        padding = weights[f"{name}.weight"].shape[-1] // 2
        x = add("Conv", x, f"{name}.weight", strides=[stride] * 2, pads=[padding] * 4)
        return add(
            "BatchNormalization",
            x,
            *(f"{norm}.{k}" for k in ("weight", "bias", "running_mean", "running_var")),
        )

    x = add(
        "MaxPool",
        add("Relu", convolve("x", "conv1", "bn1", 2)),
        kernel_shape=[3, 3],
        strides=[2, 2],
        pads=[1] * 4,
    )
    for block in (f"layer{stage}.{index}" for stage in (1, 2, 3) for index in (0, 1)):
        stride = 2 if f"{block}.downsample.0.weight" in weights else 1
        y = add("Relu", convolve(x, f"{block}.conv1", f"{block}.bn1", stride))
        x = convolve(x, f"{block}.downsample.0", f"{block}.downsample.1", 2) if stride == 2 else x
        x = add("Relu", add("Add", x, convolve(y, f"{block}.conv2", f"{block}.bn2")))
    nodes.append(
        helper.make_node("Flatten", [add("AveragePool", x, kernel_shape=[3, 3], strides=[2, 2])], ["y"])
    )
    used = {name: weights[name] for node in nodes for name in node.input if name in weights}
    save(path, nodes, ("n", 3, 112, 112), used)


def test_a_real_pretrained_network_tells_the_samples_apart(tmp_path, samples):
    safetensors = pytest.importorskip("safetensors.numpy")
    resnet_to_onnx(
        safetensors.load_file(from_hub("timm/resnet18.a1_in1k", "model.safetensors")), tmp_path / "model.onnx"
    )
    config = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(config))
    model = OnnxEmbedder(tmp_path)
    names = sorted(folder.name for folder in (samples / "gallery").iterdir() if folder.is_dir())
    gallery = np.array([describe(load(samples / f"gallery/{name}/front.png"), model) for name in names])
    hits = [
        names[np.argmax(gallery @ describe(load(samples / f"probes/{name}/{index}.png"), model))] == name
        for name in names
        for index in (1, 2, 3)
    ]
    assert np.mean(hits) >= 0.5

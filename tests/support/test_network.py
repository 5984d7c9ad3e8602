import numpy as np
import pytest

from lbp3d._support.network import Network
from lbp3d.errors import InputError

onnx = pytest.importorskip("onnx")


def doubler(name="factor"):
    make = onnx.helper
    ends = [[make.make_tensor_value_info(end, onnx.TensorProto.FLOAT, ["n", 3])] for end in "xy"]
    factor = onnx.numpy_helper.from_array(np.full(3, 2, np.float32), name)
    graph = make.make_graph([make.make_node("Mul", ["x", name], ["y"])], "doubler", *ends, [factor])
    return make.make_model(graph, opset_imports=[make.make_opsetid("", 17)], ir_version=8)


@pytest.mark.parametrize("name", ["allocation", "location of the nose"])
def test_a_network_may_mention_a_location(name):
    assert Network(doubler(name).SerializeToString())(np.ones((1, 3))).tolist() == [[2, 2, 2]]


def test_weights_in_another_file_are_refused(tmp_path):
    onnx.save(doubler(), tmp_path / "a.onnx", save_as_external_data=True, location="w", size_threshold=0)
    exported = (tmp_path / "a.onnx").read_bytes()
    for variant in (exported, exported.replace(b"\x08location", b"\x88\x00location")):
        with pytest.raises(InputError, match="refers to other files"):
            Network(variant)


@pytest.mark.parametrize("shape", [(3,), (2, 4), (1, 1, 3)])
def test_a_wrong_shape_is_blamed_on_the_input(shape):
    with pytest.raises(InputError, match=r"^images: got shape .* takes \(any, 3\)"):
        Network(doubler().SerializeToString())(np.ones(shape))

import json

import numpy as np
import pytest
from store_helpers import one_error, run

from lbp3d.errors import InputError
from lbp3d.synthetic import FaceModel

NEUTRAL = (np.arange(24600 * 3).reshape(-1, 3) % 97) / 10
POLYGONS = "f 1/1 2/2 3/3 4/4\nf 11248/1 11249/2 11250/3 11251/4\nusemtl eye\nf 21452/1 21453/2 24591/3\n"


def write_obj(path, points):
    rows = "".join(f"v {x:.2f} {y:.2f} {z:.2f}\r\n" for x, y, z in points.tolist())
    path.write_text(f"# centimetres\nmtllib none.mtl\n{rows}vt 0 0\nvn 0 0 1\n{POLYGONS}")


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "ICT-FaceKit" / "FaceXModel"
    folder.mkdir(parents=True)
    for name, shift in {
        "generic_neutral_mesh": 0,
        "identity000": 0.1,
        "identity001": 0.2,
        "jawOpen": -1,
    }.items():
        write_obj(folder / f"{name}.obj", NEUTRAL + shift)
    index = {"expressions": ["jawOpen"], "idx_to_landmark_verts": list(range(100, 168))}
    (folder / "vertex_indices.json").write_text(json.dumps(index))
    return folder


def test_a_checkout_becomes_a_model_in_millimetres(checkout, tmp_path):
    path = tmp_path / "model.npz"
    assert run("pack", checkout.parent, "-o", path).exit_code == 0
    model = FaceModel.load(path)
    np.testing.assert_allclose(model.mean[[5, 11248]], NEUTRAL[[5, 21451]] * 10, rtol=1e-6)
    assert model.triangles.tolist() == [[0, 1, 2], [0, 2, 3], [11248, 11249, 14387]]
    np.testing.assert_allclose(model.identity.mean((1, 2)), [1, 2], atol=1e-3)
    np.testing.assert_allclose(model.expression, -10)
    assert model.expression_names.tolist() == ["jawOpen"] and model.landmarks[0] == 100
    one_error(run("pack", checkout, "-o", path), "model.npz", "--overwrite")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("identity001.obj", "v 1 2 3\nv 1"),
        ("jawOpen.obj", None),
        ("generic_neutral_mesh.obj", None),
        ("vertex_indices.json", "[]"),
        ("vertex_indices.json", json.dumps({"expressions": ["../other"], "idx_to_landmark_verts": [0] * 68})),
    ],
)
def test_a_broken_checkout_gets_one_line(checkout, tmp_path, name, text):
    (checkout / name).unlink()
    if text:
        (checkout / name).write_text(text)
    one_error(run("pack", checkout, "-o", tmp_path / "model.npz"), name)
    assert not (tmp_path / "model.npz").exists()


@pytest.mark.parametrize("fault", ["empty", "truncated", "foreign", "index", "objects"])
def test_a_bad_model_file_is_named(tmp_path, fault):
    path, offsets = tmp_path / "model.npz", np.zeros((1, 14388, 3))
    triangles = np.array([[0, 1, 14388 if fault == "index" else 2]])
    names = np.array(["jawOpen"], object if fault == "objects" else str)
    FaceModel(offsets[0], triangles, offsets, offsets, names, np.arange(68)).save(path)
    if fault == "foreign":
        np.savez(path, depth=offsets)
    elif fault in ("empty", "truncated"):
        path.write_bytes(path.read_bytes()[: 0 if fault == "empty" else 900])
    with pytest.raises(InputError, match=r"model\.npz: not a face model"):
        FaceModel.load(path)

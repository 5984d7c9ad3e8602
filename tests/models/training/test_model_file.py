import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import onnx
import pytest
from training_helpers import RECIPE, unseen_scans

from lbp3d.errors import InputError
from lbp3d.model.model import Model

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "model-1.h5"


@pytest.fixture
def copy(tmp_path):
    return shutil.copy(FORMAT_1, tmp_path / "copy.h5")


def test_format_1_still_names_its_people():
    model = Model.load(FORMAT_1)
    assert (model.recipe, model.classes.names) == (RECIPE, ["ada", "Zoë", "=1+1"])
    assert model.class_scores(unseen_scans([2, 0, 1]))["depth"].argmax(1).tolist() == [2, 0, 1]


def test_a_fresh_process_gives_the_same_features_without_heavy_imports(trained, tmp_path):
    path, (model, _) = trained
    images = unseen_scans(range(3))
    np.save(tmp_path / "depth.npy", images.depth)
    script = """if True:
        import sys, numpy as np
        from lbp3d.face.surface import FaceImage
        from lbp3d.model import Model
        depth = np.load("depth.npy")
        features = Model.load(sys.argv[1]).embed(FaceImage(depth, depth == depth, None))
        np.save("features.npy", features["depth"])
        assert not {"tensorflow", "keras", "onnx"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", script, path], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "features.npy"), model.embed(images)["depth"])
    assert path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("count", [0, 1, 70])
def test_features_do_not_depend_on_the_batch(count):
    model, images = Model.load(FORMAT_1), unseen_scans(range(70))
    some = model.embed(images._replace(depth=images.depth[70 - count :], measured=images.measured[:count]))
    np.testing.assert_allclose(some["depth"], model.embed(images)["depth"][70 - count :], atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(some["depth"], axis=1), np.ones(count), atol=1e-5)


def test_the_fingerprint_follows_the_features_alone():
    model = Model.load(FORMAT_1)
    assert replace(model, classes=None).fingerprint == model.fingerprint
    assert replace(model, recipe=replace(RECIPE, centre_y=9.0)).fingerprint != model.fingerprint
    assert replace(model, networks={"depth": b"other"}).fingerprint != model.fingerprint


@pytest.mark.parametrize("name", ["networks/depth", "classes/labels", "scoring/tail"])
def test_a_changed_number_is_noticed(copy, name):
    with h5py.File(copy, "r+") as file:
        file[name][1] += 1
    with pytest.raises(InputError, match=r"copy\.h5: damaged model"):
        Model.load(copy)


def test_cut_foreign_and_newer_files_are_named(copy, small_store):
    with h5py.File(copy, "r+") as file:
        file.attrs["version"] = 3
    with pytest.raises(InputError, match="newer"):
        Model.load(copy)
    copy.write_bytes(FORMAT_1.read_bytes()[:5000])
    with pytest.raises(InputError, match="cut short"):
        Model.load(copy)
    with pytest.raises(InputError, match="store, not a model"):
        Model.load(small_store)


def test_parts_that_disagree_are_refused(copy):
    model = Model.load(FORMAT_1)
    for wrong in [
        replace(model, recipe=replace(RECIPE, size=2000)),
        replace(model, classes=replace(model.classes, names=["ada"])),
    ]:
        wrong.save(copy)
        with pytest.raises(InputError, match="its parts disagree"):
            Model.load(copy)


def test_a_network_cannot_read_other_files(copy, tmp_path, monkeypatch):
    model = Model.load(FORMAT_1)
    monkeypatch.chdir(tmp_path)
    graph = onnx.load_model_from_string(model.networks["depth"])
    onnx.save_model(graph, "outside.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    for exported, cause in [(Path("outside.onnx").read_bytes(), "other files"), (b"junk", "cannot be run")]:
        replace(model, networks={"depth": exported}).save(copy)
        with pytest.raises(InputError, match=rf"copy\.h5: .*{cause}"):
            Model.load(copy).embed(unseen_scans([0]))

import csv
import json
import shutil
import threading
from dataclasses import replace

import numpy as np
import onnx
import pytest
from store_helpers import one_error, run
from training_helpers import QUICK, RECIPE, unseen_scans, write_store

from lbp3d.errors import InputError
from lbp3d.model.model import Model
from lbp3d.models.training import TrainingOptions, Watcher, finetune, train, work_folder


def options(**changes):
    return TrainingOptions(**QUICK | changes)


def kernels(model, stream="depth"):
    tensors = onnx.load_model_from_string(model.networks[stream]).graph.initializer
    return {t.name: onnx.numpy_helper.to_array(t) for t in tensors if t.name.endswith("/kernel")}


def test_it_learns_its_people_and_saves_its_curves(trained):
    path, (_, curves) = trained
    model = Model.load(path)
    assert model.classes.names == [f"p000{n}" for n in range(6)]
    assert (model.training["seed"], model.training["epochs"], "jobs" in model.training) == (0, 6, False)
    assert len(model.classes.labels) == 24  # Held-out scans are enrolled too.
    assert model.class_scores(unseen_scans(range(6)))["depth"].argmax(1).tolist() == list(range(6))
    assert curves["depth"][-1]["loss"] < curves["depth"][0]["loss"] / 2
    assert curves["depth"][-1]["validation_rank1"] == 1
    with (work_folder(path) / "curves.csv").open() as file:
        assert [float(row["loss"]) for row in csv.DictReader(file)] == [
            row["loss"] for row in curves["depth"]
        ]
    assert (work_folder(path) / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert [file.stat().st_mode & 0o077 for file in (work_folder(path), work_folder(path) / "depth.npz")] == [
        0,
        0,
    ]


def test_resuming_adds_epochs_and_streams(trained, small_store, tmp_path):
    path, (_, before) = trained
    shutil.copytree(path.parent, tmp_path, dirs_exist_ok=True)
    more = options(epochs=7, streams=("depth", "sigmoid"), resume=True)
    model, curves = train(small_store, tmp_path / path.name, more)
    assert curves["depth"][:6] == before["depth"]  # Timings and all, so these were not trained again.
    assert [len(rows) for rows in curves.values()] == [7, 7]
    assert {name: rows.shape[1] for name, rows in model.embed(unseen_scans([0])).items()} == {
        "depth": 128,
        "sigmoid": 64,
    }


def test_streams_trained_side_by_side_equal_those_trained_alone(small_store, tmp_path):
    told = []
    watcher = Watcher(epoch=lambda stream, *_: told.append((stream, threading.current_thread())))
    both = options(epochs=2, streams=("sigmoid", "depth"), jobs=2)
    together = train(small_store, tmp_path / "both.h5", both, watcher).model
    alone = train(small_store, tmp_path / "one.h5", replace(both, streams=("depth",))).model
    assert together.networks["depth"] == alone.networks["depth"]
    assert sorted(stream for stream, _ in told) == ["depth", "depth", "sigmoid", "sigmoid"]
    assert {thread for _, thread in told} == {threading.main_thread()}


def test_finetuning_replaces_the_classifier_and_keeps_frozen_layers(trained, tmp_path):
    path, (base, _) = trained
    store, notes = write_store(tmp_path / "new.h5", people=3, scans=1, views=3, first=20), []
    model, curves = finetune(
        store, tmp_path / "m.h5", options(epochs=1, freeze=3), Watcher(notes.append), base=path
    )
    assert model.class_scores(unseen_scans([22, 20, 21]))["depth"].argmax(1).tolist() == [2, 0, 1]
    old, new = kernels(base), kernels(model)
    assert [np.array_equal(old[name], new[name]) for name in old] == [True] * 3 + [False] * 3
    assert curves["depth"][0]["validation_rank1"] is None
    assert any("one scan a person" in line for line in notes)


def test_finetuning_the_bundled_model_keeps_its_scoring_until_the_networks_move_far(samples, tmp_path):
    store, bundled = tmp_path / "store.h5", Model.load()
    run("extract", samples / "gallery", "-o", store, "--rotate")
    gentle, curves = finetune(store, tmp_path / "gentle.h5", options(epochs=1))
    np.testing.assert_equal(gentle.scoring.to_arrays(), bundled.scoring.to_arrays())
    assert curves["depth"][0]["accuracy"] > 0.9
    assert len(Model.load(tmp_path / "gentle.h5").classes.faces) == 8
    rough = finetune(store, tmp_path / "rough.h5", options(epochs=2, learning_rate=0.3)).model
    np.testing.assert_equal(
        rough.scoring.to_arrays(), bundled.scoring.for_new_networks(["depth"]).to_arrays()
    )

    scans = [samples / "gallery/ada/front.png", samples / "strangers/ivy/1.png"]
    result = run("identify", *scans, "-m", tmp_path / "gentle.h5", "--color", "--json")
    assert [json.loads(line)["identity"] for line in result.stdout.splitlines()] == ["ada", None]
    assert "depth alone" in result.stderr


def test_many_people_give_an_embedding_with_scoring_fitted_on_held_out_people(tmp_path):
    store = write_store(tmp_path / "many.h5", people=250, scans=2)
    model, curves = train(store, tmp_path / "m.h5", options(embedding_only=True, validation=0.16, epochs=3))
    assert (model.classes, model.classifiers) == (None, {})
    assert (
        model.scoring.stream("depth").weight
        != Model.load().scoring.for_new_networks(["depth"]).stream("depth").weight
    )
    assert curves["depth"][-1]["validation_rank1"] > 0.9
    with pytest.raises(InputError, match="no classes"):
        model.class_scores(unseen_scans([0]))


def test_the_2019_network_learns(small_store, tmp_path):
    chosen = options(
        architecture="paper", streams=("3dlbp",), epochs=2, steps=6, augment="none", validation=0
    )
    model, curves = train(small_store, tmp_path / "m.h5", replace(chosen, learning_rate=0.05))
    assert curves["3dlbp"][1]["loss"] < curves["3dlbp"][0]["loss"]
    np.testing.assert_allclose(model.class_scores(unseen_scans([0]))["3dlbp"].sum(), 1, atol=1e-5)


def test_the_deep_network_carries_colour_over_to_depth_across_stores(small_store, tmp_path):
    colored = write_store(tmp_path / "color.h5", people=2, scans=2, first=10, color=True)
    chosen = options(architecture="deep", streams=None, epochs=1, steps=1, batch_size=4, validation=0)
    model, _ = train([small_store, colored], tmp_path / "m.h5", chosen)
    assert (list(model.networks), model.classes) == (["color", "depth"], None)
    with pytest.raises(InputError, match="--classes"):
        train([small_store, colored], tmp_path / "classes.h5", replace(chosen, embedding_only=False))
    color, depth = kernels(model, "color"), kernels(model)
    color["conv1a/kernel"] = color["conv1a/kernel"].sum(1, keepdims=True)
    for name in color:
        assert 0 < np.abs(color[name] - depth[name]).max() < 0.2 * np.abs(color[name]).max()


def test_the_deep_network_learns(tmp_path):
    store = write_store(tmp_path / "s.h5", people=4, scans=2)
    chosen = options(architecture="deep", epochs=3, steps=5, batch_size=8, augment="none", validation=0)
    curve = train(store, tmp_path / "m.h5", chosen).curves["depth"]
    assert curve[-1]["loss"] < 0.7 * curve[0]["loss"]
    assert curve[-1]["accuracy"] > 0.7


def test_a_small_gallery_stops_once_it_is_learnt_and_stays_finished(tmp_path):
    store, default = (
        write_store(tmp_path / "s.h5", people=8, scans=1),
        TrainingOptions(streams=("depth",), jobs=1),
    )
    curve = train(store, tmp_path / "m.h5", default).curves["depth"]
    assert len(curve) < 30
    assert curve[-1]["accuracy"] > 0.95
    assert curve[-1]["learning_rate"] < max(row["learning_rate"] for row in curve) / 3
    (tmp_path / "m.h5").unlink()
    assert train(store, tmp_path / "m.h5", default).curves["depth"] == curve
    longer = train(store, tmp_path / "m.h5", replace(default, epochs=len(curve) + 3, resume=True))
    assert len(longer.curves["depth"]) == len(curve) + 3


def test_the_commands_go_from_scans_to_a_name(samples, tmp_path):
    store, model = tmp_path / "store.h5", tmp_path / "model"
    run("extract", samples / "gallery", "-o", store, "--rotate")
    result = run("train", store, "-o", model, "--streams", "depth", "--epochs", 10, "--json")
    assert json.loads(result.stdout)["people"] == 8
    assert "Training on the frontal views" in result.stderr
    scans = [samples / "gallery" / "ada" / "front.png", samples / "strangers" / "ivy" / "1.png"]
    member, stranger = map(json.loads, run("identify", *scans, "-m", model, "--json").stdout.splitlines())
    assert (member["candidates"][0]["name"], stranger["identity"]) == ("ada", None)


def test_bad_input_gets_one_line_and_leaves_nothing(trained, small_store, tmp_path):
    path, output = trained[0], tmp_path / "out" / "model.h5"
    alone = write_store(tmp_path / "alone.h5", people=1, scans=2)
    other = write_store(tmp_path / "other.h5", 2, 1, recipe=replace(RECIPE, centre_y=9.0))
    one_error(run("train", tmp_path / "absent.h5", "-o", output), "absent.h5", "no such file")
    one_error(run("train", path, "-o", output), "model, not a store")
    one_error(run("train", alone, "-o", output), "alone.h5", "one person")
    one_error(run("train", small_store, "-o", output, "--streams", "color"), "--color")
    one_error(run("train", small_store, "-o", tmp_path), "is a folder")
    one_error(run("train", other, "-o", other, "--overwrite"), "is a store to train on")
    one_error(run("finetune", other, "-o", output, "--from", path), "other.h5", "another recipe")
    one_error(run("finetune", small_store, "-o", output), "without --aligned")
    one_error(
        run("finetune", small_store, "-o", output, "--from", path, "--streams", "sigmoid"), "no sigmoid"
    )
    assert run("train", small_store, "-o", output, "--streams", "depth,nose").exit_code == 2
    assert not output.parent.exists()


@pytest.mark.parametrize("wrong", [{"epochs": 0}, {"architecture": "huge"}, {"learning_rate": float("nan")}])
def test_options_are_checked_in_python_too(wrong):
    with pytest.raises(InputError):
        TrainingOptions(**wrong)

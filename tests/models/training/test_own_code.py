"""A user's own descriptor, network and loss."""

import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from store_helpers import run
from training_helpers import QUICK, unseen_scans

from lbp3d import InputError, Model, streams
from lbp3d.models.networks.architectures import build
from lbp3d.models.networks.backend import keras
from lbp3d.models.networks.objectives import Objective
from lbp3d.models.training import TrainingOptions, finetune, train

layers = keras.layers

SLOPES = '''
import numpy as np


def slopes(images, recipe):
    """The surface's slope, down and across."""
    down, across = np.gradient(images.depth, recipe.mm_per_pixel, axis=(1, 2))
    return np.stack([down, across], axis=-1).clip(-3, 3)
'''


def residual(shape, stream):
    images = keras.Input(shape)
    first = layers.ReLU()(layers.BatchNormalization(momentum=0.5)(layers.Conv2D(8, 4, 4)(images)))
    second = layers.Conv2D(8, 3, padding="same", activation="tanh")(first)
    both = layers.Concatenate()([layers.Add()([first, second]), first])
    local = layers.Flatten()(layers.AveragePooling2D(3, 2, "same")(both))
    overall = layers.GlobalAveragePooling2D()(layers.Dropout(0.1)(both))
    return keras.Model(images, layers.Dense(16)(layers.Concatenate()([local, overall])))


class OneHot(Objective):
    def call(self, features, labels, margin_share):
        errors = keras.ops.square(features - keras.ops.one_hot(labels, features.shape[1]))
        return keras.ops.sum(errors, axis=1), keras.ops.cast(
            keras.ops.argmax(features, 1) == labels, "float32"
        )


def test_a_descriptor_goes_from_a_short_file_to_a_row_of_compare(samples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(streams, "_DESCRIPTORS", ours := dict(streams._DESCRIPTORS))
    (tmp_path / "my_slopes.py").write_text(SLOPES)
    (tmp_path / "small.yaml").write_text("size: 32\nmm_per_pixel: 5.2\n")
    run("extract", samples / "gallery", "-o", "store.h5", "--recipe", "small.yaml")
    trained = run(
        "train", "store.h5", "-o", "model.h5", "--streams", "my_slopes:slopes", "--epochs", 10, "--json"
    )
    assert json.loads(trained.stdout)["streams"]["slopes"]["accuracy"] > 0.5

    # As in a new process: the model names its descriptor, and does not go looking for it.
    del ours["slopes"], sys.modules["my_slopes"]
    evaluate = ["evaluate", "-g", samples / "gallery", "--probes", samples / "probes"]
    refused = run(*evaluate, "-m", "model.h5")
    assert (refused.exit_code, "--descriptor MODULE:slopes" in refused.stderr) == (1, True)
    assert "my_slopes" not in sys.modules

    run(*evaluate, "-m", "model.h5", "--descriptor", "my_slopes:slopes", "--streams", "slopes", "-o", "mine")
    run(*evaluate, "-o", "bundled")
    table = run("compare", "bundled", "mine")
    assert table.exit_code == 0, table.output
    assert any("slopes" in row for row in table.stdout.splitlines()), table.stdout


def test_a_network_and_a_loss_train_and_fine_tune_and_then_need_no_code(small_store, tmp_path):
    options = TrainingOptions(residual, loss=OneHot, **QUICK)
    curve = train(small_store, tmp_path / "own.h5", options).curves["depth"]
    assert curve[-1]["accuracy"] > 0.9
    model = Model.load(tmp_path / "own.h5")
    assert model.embed(unseen_scans(range(6)))["depth"].argmax(1).tolist() == list(range(6))

    with pytest.raises(InputError, match=r"own\.h5: has the network .*:residual; pass it again"):
        finetune(small_store, tmp_path / "tuned.h5", base=model)
    tuned = finetune(small_store, tmp_path / "tuned.h5", replace(options, epochs=1), base=model)
    assert tuned.curves["depth"][0]["accuracy"] > 0.9


@pytest.mark.parametrize(
    ("middle", "cause"),
    [
        (lambda images: layers.LayerNormalization()(images), "LayerNormalization.* cannot be saved"),
        (lambda images: layers.Activation("gelu")(images), "gelu"),
        (lambda images: images * 2, "not made by a layer"),
        (lambda images: layers.Resizing(12, 12, "nearest")(images), "other features"),
    ],
)
def test_a_network_that_cannot_be_saved_is_refused_before_training(middle, cause):
    def network(shape, stream):
        images = keras.Input(shape)
        return keras.Model(images, layers.Flatten()(middle(images)))

    with pytest.raises(InputError, match=cause):
        build(network, "depth", (8, 8, 2))


def test_other_things_are_not_taken_for_a_network_or_a_loss(small_store, tmp_path):
    with pytest.raises(InputError, match="pass a function that builds one"):
        TrainingOptions(residual((32, 32, 2), "depth"))
    with pytest.raises(InputError, match="must return a Keras model"):
        build(lambda shape, stream: np.zeros(shape), "depth", (8, 8, 2))
    with pytest.raises(InputError, match="pass a subclass"):
        train(small_store, tmp_path / "m.h5", TrainingOptions(loss=keras.losses.mean_squared_error, **QUICK))

"""The 2016 experiments, on simulated photographs."""

import json
import shutil

import dataset_writers
import numpy as np
import pytest
from click.testing import CliRunner

from lbp3d import Model
from lbp3d.cli.main import main
from lbp3d.models.experiments import verification
from lbp3d.models.experiments.defects import spoil


def reproduce(*arguments):
    return CliRunner().invoke(main, ["reproduce", *map(str, arguments), "--json"], catch_exceptions=False)


def figures(result, status=0):
    assert result.exit_code == status, result.output
    return {(next(iter(row.values())), row["measure"]): row for row in json.loads(result.stdout)["results"]}


@pytest.fixture(scope="module")
def lfw(tmp_path_factory):
    return dataset_writers.lfw(tmp_path_factory.mktemp("lfw"))


def test_ten_folds_with_no_training(lfw, tmp_path):
    found = figures(reproduce("lfw", lfw, "-o", tmp_path))
    assert (found["cosine", "accuracy"]["pairs"], found["cosine", "accuracy_at_eer"]["published"]) == (
        40,
        0.981,
    )
    assert found["cosine", "accuracy"]["ours"] > 0.7
    assert (tmp_path / "det.png").exists()


def test_a_photograph_that_fails_makes_its_pairs_wrong(lfw, tmp_path):
    shutil.copytree(lfw.parent, tmp_path / "data")
    (tmp_path / "data/lfw/Ada_Doe/Ada_Doe_0001.jpg").write_bytes(b"cut short")
    row = figures(reproduce("lfw", tmp_path / "data", "-o", tmp_path / "out"), status=1)["cosine", "accuracy"]
    assert row["failed"] == 10
    assert row["ours"] <= 30 / 40


def test_defects_lower_the_scores_of_one_person(lfw, tmp_path):
    found = figures(reproduce("defects", lfw, "-o", tmp_path))
    settings = ("original", "defect-1", "defect-2")
    assert [found[name, "accuracy_at_eer"]["published"] for name in settings] == [0.981, 0.978, 0.967]
    assert found["original", "same_mean"]["ours"] > found["defect-1", "same_mean"]["ours"]
    assert found["defect-1", "same_mean"]["ours"] != found["defect-2", "same_mean"]["ours"]
    assert len(list(tmp_path.glob("scores-*.png"))) == 3


def test_the_defect_is_the_papers():
    image = np.full((100, 200, 3), 128, np.uint8)
    image[:, 100:] = 0
    spoilt = spoil(image, np.random.default_rng(0)) / 255
    assert (spoilt[:, :100].mean(), (2 * spoilt[:, :100]).var()) == pytest.approx((0.25, 0.01), rel=0.03)
    assert not spoilt[:, 100:].any()


def test_the_deep_network_from_casia_with_joint_bayesian(lfw, tmp_path, monkeypatch, untimed):
    options = verification.TrainingOptions
    monkeypatch.setattr(
        verification, "TrainingOptions", lambda *a, **k: options(*a, steps=1, batch_size=4, **k)
    )
    casia, trained = dataset_writers.casia(tmp_path / "casia"), tmp_path / "out/work/pretrained.model.h5"
    found = figures(
        reproduce("lfw", lfw, "--pretrain", casia, "--pretrain-epochs", 1, "-o", tmp_path / "out")
    )
    assert (Model.load(trained).architecture, list(Model.load(trained).networks)) == ("deep", ["color"])

    again = figures(
        reproduce("defects", lfw, "--from", trained, "--pretrain", casia, "-o", tmp_path / "again")
    )
    assert again["original", "accuracy_at_eer"]["ours"] == found["Joint Bayesian", "accuracy_at_eer"]["ours"]


def test_mistakes_are_caught_before_any_work(lfw, samples, tmp_path):
    for arguments, cause in [
        ([samples], "not a set of photographs"),
        ([lfw, "--pretrain", lfw], "holds some of the probes"),
        ([lfw, "--pairs", tmp_path / "pairs.txt"], "no such file"),
        ([lfw / "Ada_Doe", "--epochs", 2], "--epochs does not apply"),
    ]:
        result = reproduce("lfw", *arguments, "-o", tmp_path / "out")
        assert (result.exit_code > 0, cause in result.stderr, (tmp_path / "out").exists()) == (
            True,
            True,
            False,
        )

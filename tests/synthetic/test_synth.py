# ruff: noqa: F811  (fixtures imported from another test module)
import json
import re

import numpy as np
import pytest
from store_helpers import contents, one_error, run, size_of, start, wait_for
from support.test_cluster import dask, scheduler  # noqa: F401

from lbp3d.cli import synth as synth_command
from lbp3d.datasets import open_dataset
from lbp3d.readers import read_scan
from lbp3d.store.reader import Store, journal_path
from lbp3d.synthetic import FaceModel, Settings, Simulator
from lbp3d.synthetic.settings import SENSORS


@pytest.fixture
def synth(face_model_path):
    def call(path, *options, people=2):
        return run(
            "synth", "--face-model", face_model_path, "-o", path, "--people", people, "--scans", 2, *options
        )

    return call


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_folder_is_a_dataset_with_true_poses(synth, face_model_path, tmp_path):
    assert synth(tmp_path, "--color", "--frame", "160x200", "--seed", 4).exit_code == 0
    entries = open_dataset(tmp_path).entries
    assert len(entries) == 4 and len({entry.person for entry in entries}) == 2
    expected = Simulator(FaceModel.load(face_model_path), Settings(frame=(160, 200), color=True), 4).scan(
        1, 1
    )
    scan = read_scan(entries[-1].path, color=True)
    assert scan.camera == expected.scan.camera
    np.testing.assert_allclose(scan.depth, expected.scan.depth, atol=0.5)
    np.testing.assert_array_equal(scan.color, expected.scan.color)
    truth = json.loads(entries[-1].path.with_name("truth.json").read_text())[entries[-1].path.name]
    np.testing.assert_allclose(truth["pose"], expected.pose, atol=1e-5)


def test_a_folder_resumes_and_is_not_overwritten_unasked(synth, tmp_path):
    whole, grown = tmp_path / "whole", tmp_path / "grown"
    synth(whole, "-j", 3, people=3)
    synth(grown, "-j", 1)
    (grown / "person-0000001" / "truth.json").unlink()
    assert json.loads(synth(grown, "--json", people=3).stdout)["added"] == 4
    one_error(synth(grown, "--seed", 1), "other options", "--overwrite")
    assert files(grown) == files(whole)

    (grown / "person-0000000" / "notes.txt").write_text("mine")
    assert synth(grown, "--seed", 1, "--overwrite", people=1).exit_code == 0
    assert len(open_dataset(grown).entries) == 2 and (grown / "person-0000000" / "notes.txt").exists()
    one_error(synth(tmp_path), "other files")


def test_a_store_is_the_same_on_any_threads_and_when_grown(synth, tmp_path):
    whole, grown = tmp_path / "whole.h5", tmp_path / "grown.h5"
    synth(whole, "-j", 3, people=3)
    synth(grown, "-j", 1)
    assert json.loads(synth(grown, "--json", people=3).stdout)["added"] == 2
    one_error(synth(grown, "--yaw", 10), "yaw", "--overwrite")
    assert contents(grown) == contents(whole)
    with Store(whole) as store:
        assert store.labels.tolist() == [0, 0, 1, 1, 2, 2]
        assert store.images([0, 2, 4]).measured.mean() > 0.4


def test_a_cluster_makes_the_same_store_although_a_worker_dies(
    dask, scheduler, synth, face_model_path, tmp_path
):
    workers = [
        dask("worker", scheduler.address, "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path)
        for _ in range(2)
    ]
    local, remote = tmp_path / "local.h5", tmp_path / "remote.h5"
    synth(local, people=100)
    options = ["--people", 100, "--scans", 2, "--scheduler", scheduler.address]
    process = start("synth", "--face-model", face_model_path, "-o", remote, *options)
    wait_for(lambda: size_of(journal_path(remote)) > 500_000, process)
    workers[0].kill()
    assert not remote.exists()
    errors = process.communicate()[1]
    assert process.returncode == 0, errors
    assert contents(remote) == contents(local)


@pytest.mark.parametrize("options", [("--frame", "big"), ("--frame", "9000x9000"), ("--occlusion", 2)])
def test_wrong_usage_writes_nothing(tmp_path, options):
    result = run("synth", "--face-model", "model.npz", "-o", tmp_path / "out", *options)
    assert result.exit_code == 2 and options[0][2:] in result.stderr and not (tmp_path / "out").exists()


def test_a_missing_face_model_gets_one_line(tmp_path):
    one_error(run("synth", "--face-model", tmp_path / "absent.npz", "-o", tmp_path / "out"), "absent.npz")
    assert not (tmp_path / "out").exists()


def test_a_store_leaves_out_what_a_mask_covers(synth, tmp_path):
    assert synth(tmp_path / "masked.h5", "--masks", 1, "--multipath", 1, "--yaw", 20).exit_code == 0
    with Store(tmp_path / "masked.h5") as store:
        below_the_nose = np.isfinite(store.images(np.arange(4)).depth[:, 36:]).any(axis=(1, 2))
    assert below_the_nose.tolist() == [True, False, True, False]  # Each person enrols with a bare face.


def test_the_help_tells_the_true_defaults():
    options = {option.name: option for option in synth_command.command.params}
    assert list(options["sensors"].type.choices) == list(SENSORS)
    numbers = {name: value for name, value in vars(Settings()).items() if type(value) in (int, float)}
    assert numbers == {name: float(re.search(r"default: (.*)]", options[name].help)[1]) for name in numbers}

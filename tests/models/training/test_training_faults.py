"""Stops, reruns, and what must never be overwritten."""

import os
import shutil
import signal
import sys

import pytest
from filelock import FileLock
from store_helpers import one_error, run, start, wait_for
from training_helpers import QUICK

from lbp3d.errors import InputError
from lbp3d.model.model import Model
from lbp3d.models.training import TrainingOptions, Watcher, checkpoint, train, work_folder

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")
ARGUMENTS = ["--streams", "depth", "--steps", 10, "--batch-size", 32, "--augment", "light", "--jobs", 1]


@pytest.fixture
def finished(trained, tmp_path):
    shutil.copytree(trained[0].parent, tmp_path, dirs_exist_ok=True)
    return tmp_path / trained[0].name


def test_a_killed_run_goes_on_to_the_very_same_model(small_store, tmp_path):
    command = ["train", small_store, *ARGUMENTS, "--epochs", 12, "-o"]
    whole, stopped = tmp_path / "whole.h5", tmp_path / "stopped.h5"
    saved = work_folder(stopped) / "depth.npz"
    unbroken, process = start(*command, whole), start(*command, stopped)
    wait_for(saved.exists, process)
    process.kill()
    process.communicate()
    assert not stopped.exists()
    assert 0 < checkpoint.load(saved)[0].step < 120

    _, messages = start(*command, stopped).communicate()
    assert "resuming from its checkpoint" in messages
    _, messages = unbroken.communicate()
    assert all(line.startswith(("6 people", "Holding out", "depth")) for line in messages.splitlines())
    assert Model.load(stopped).fingerprint == Model.load(whole).fingerprint


def test_ctrl_c_stops_with_no_traceback_and_keeps_the_old_model(finished, small_store):
    before = finished.read_bytes()
    process = start("finetune", small_store, *ARGUMENTS, "--from", finished, "-o", finished, "--overwrite")
    assert "6 people" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    _, messages = process.communicate()
    assert process.returncode == 130
    assert "Stopped" in messages or not messages  # TensorFlow may be loading, with messages off.
    assert "Traceback" not in messages
    assert finished.read_bytes() == before


def test_a_full_disk_keeps_the_checkpoint_and_the_model(finished, small_store):
    import resource

    files = [finished, work_folder(finished) / "depth.npz"]
    before, limits = [file.read_bytes() for file in files], resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        result = run("train", small_store, *ARGUMENTS, "-o", finished, "--resume", "--epochs", 7)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result.exit_code == 1
    assert "free space" in result.stderr.splitlines()[-1]
    assert [file.read_bytes() for file in files] == before
    assert not list(finished.parent.rglob("*.partial*"))


def test_nothing_is_overwritten_unasked(finished, small_store):
    one_error(run("train", small_store, "-o", finished), "already exists", "--overwrite")
    finished.write_text("notes")
    one_error(run("train", small_store, "-o", finished, "--resume"), "already exists")
    finished.unlink()
    for change, words in [({"seed": 1, "resume": True}, "seed changed"), ({"epochs": 9}, "of 6 epochs")]:
        with pytest.raises(InputError, match=words):
            train(small_store, finished, TrainingOptions(**QUICK | change))


def test_overwriting_starts_afresh_but_goes_on_after_a_stop(finished, small_store):
    def went_on():
        notes = []
        options = TrainingOptions(**QUICK | {"epochs": 1, "steps": 1}, overwrite=True)
        train(small_store, finished, options, Watcher(notes.append))
        return any("from its checkpoint" in line for line in notes)

    assert not went_on()
    os.utime(finished, (0, 0))  # As if the run had stopped before it replaced the old model.
    assert went_on()
    assert not went_on()


def test_damaged_newer_and_busy_checkpoints_are_named(finished, small_store, monkeypatch):
    saved, resume = work_folder(finished) / "depth.npz", TrainingOptions(**QUICK, resume=True)
    with FileLock(saved.with_name(".depth.lock")), pytest.raises(InputError, match="another run is training"):
        train(small_store, finished, resume)
    monkeypatch.setattr(checkpoint, "VERSION", 0)
    with pytest.raises(InputError, match="newer"):
        train(small_store, finished, resume)
    saved.write_bytes(saved.read_bytes()[:100_000])
    with pytest.raises(InputError, match=r"depth\.npz: damaged"):
        train(small_store, finished, resume)

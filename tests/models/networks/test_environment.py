import os
import subprocess
import sys

import pytest
from store_helpers import one_error, run

from lbp3d import InputError
from lbp3d.models.networks import backend, environment
from lbp3d.models.training import finetune, train


def test_without_the_extra_one_line_says_what_to_install(monkeypatch, small_store, samples, tmp_path):
    monkeypatch.setattr(environment, "find_spec", lambda name: None)
    for command in (
        ["train", small_store],
        ["finetune", small_store],
        ["reproduce", "eurecom", samples, "--protocol", "sets"],
    ):
        one_error(run(*command, "-o", tmp_path / "out"), 'pip install "lbp3d[train]"')
    for function in (train, finetune):
        with pytest.raises(InputError, match=r"lbp3d\[train\]"):
            function(small_store, tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_help_and_the_python_names_need_no_keras(tmp_path):
    program = """if True:
        import sys
        sys.modules.update(keras=None, tensorflow=None)
        from lbp3d.models.training import TrainingOptions, finetune, train
        from lbp3d.cli.main import main
        for command in ("train", "finetune", "reproduce"):
            main([command, "--help"], standalone_mode=False)
    """
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stderr, done.stdout.count("Usage:")) == ("", 3)


def test_the_users_variables_are_kept(monkeypatch):
    names = ("NUM_INTRAOP_THREADS", "NUM_INTEROP_THREADS", "ENABLE_ONEDNN_OPTS", "CPP_MIN_LOG_LEVEL")
    for name in names:
        monkeypatch.setenv(f"TF_{name}", "0")
    environment.prepare_for_keras()
    environment.use_cores(4)
    assert {os.environ[f"TF_{name}"] for name in names} == {"0"}


@pytest.mark.parametrize(
    ("gpus", "native", "limit", "precision"),
    [
        ([], True, "DEFAULT", "mixed_bfloat16"),
        ([], False, "DEFAULT", "float32"),
        ([], True, "AVX2", "float32"),
        (["gpu:0"], True, "DEFAULT", "float32"),
    ],
)
def test_the_precision_is_that_of_the_device(monkeypatch, gpus, native, limit, precision):
    monkeypatch.setattr(backend.keras.distribution, "list_devices", lambda kind: gpus)
    monkeypatch.setattr(backend, "get_host_cpu_features", lambda: {"avx512bf16": native})
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", limit)
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "1")
    assert backend.fastest_precision() == precision

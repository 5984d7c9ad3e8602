import os
import subprocess
import sys

import pytest

KERNELS = """
import numpy as np
from lbp3d._support.jit import inlined_kernel, kernel, when_compiling

@inlined_kernel
def doubled(values):
    result = np.empty_like(values)
    for i in range(len(values)):
        result[i] = 2 * values[i]
    return result

@kernel
def quadrupled(values):
    return doubled(doubled(values))

compiled = []
with when_compiling(lambda: compiled.append(1)):
    assert quadrupled(np.ones(2)).tolist() == [4, 4]
    assert doubled(np.ones(2)).tolist() == [2, 2]
print("compiled" if compiled else "loaded")
"""


@pytest.fixture
def run_kernels(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)

    def run(**variables):
        environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
        command = [sys.executable, "kernels.py"]
        return subprocess.check_output(command, cwd=tmp_path, env=environment | variables, text=True).strip()

    return run


def test_kernels_compile_once_and_then_load(run_kernels):
    assert run_kernels() == "compiled"
    assert run_kernels() == "loaded"


def test_kernels_run_where_no_cache_can_be_written(run_kernels, tmp_path):
    blocked = tmp_path / "__pycache__"  # A file in a folder's place stops even root.
    blocked.touch()
    assert run_kernels(HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == "compiled"

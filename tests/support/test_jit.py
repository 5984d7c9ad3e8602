import os
import subprocess
import sys

import pytest

KERNELS = """
import sys
import numpy as np
from lbp3d.jit import fast_kernel, kernel, on_compiling

@fast_kernel
def doubled(values):
    result = np.empty_like(values)
    for i in range(len(values)):
        result[i] = 2 * values[i]
    return result

@kernel
def quadrupled(values):
    return doubled(doubled(values))

assert "numba" not in sys.modules
compiled = []
on_compiling.append(lambda: compiled.append(1))
assert quadrupled(np.ones(2)).tolist() == [4, 4]
assert doubled(np.ones(2, sys.argv[1])).tolist() == [2, 2]
print("compiled" if compiled else "loaded", "numba.np.linalg" in sys.modules)
"""


@pytest.fixture
def run_kernels(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)

    def run(dtype="f8", **variables):
        environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
        command = [sys.executable, "kernels.py", dtype]
        return subprocess.check_output(command, cwd=tmp_path, env=environment | variables, text=True).strip()

    return run


def test_kernels_compile_once_and_load_without_the_compiler(run_kernels):
    assert run_kernels() == "compiled True"
    assert run_kernels() == "loaded False"
    assert run_kernels("f4") == "compiled True"  # After another kernel was loaded.


def test_kernels_run_where_no_cache_can_be_written(run_kernels, tmp_path):
    blocked = tmp_path / "__pycache__"  # A file in a folder's place stops even root.
    blocked.touch()
    for _ in range(2):
        assert run_kernels(HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == "compiled True"

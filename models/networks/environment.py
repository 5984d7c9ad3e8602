"""What must be settled before Keras loads. Importing this loads nothing heavy."""

import os
import platform
from importlib.util import find_spec

from lbp3d.errors import InputError

_BACKENDS = ("tensorflow", "jax", "torch")


def prepare_for_keras() -> None:
    """Raise InputError unless the `train` extra is installed, and set the variables that the user has not."""
    if not (find_spec("keras") and any(map(find_spec, _BACKENDS))):
        raise InputError('training needs Keras and TensorFlow; run pip install "lbp3d[train]"')
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if platform.machine() in ("x86_64", "AMD64"):
        # TensorFlow leaves oneDNN off on a CPU without AVX-512, where it saves two fifths of a step.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


def use_cores(jobs: int, networks: int = 1) -> None:
    """Limit TensorFlow's threads, unless the user has. It reads the limit once, at its first operation.

    With a network for every core, splitting each operation among threads only adds waiting.
    """
    within, between = (1, jobs) if networks >= jobs else (jobs, min(jobs, 2 * networks))
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(within))
    os.environ.setdefault("TF_NUM_INTEROP_THREADS", str(between))

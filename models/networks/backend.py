"""Keras, loaded after its environment is prepared. The other modules take it from here."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from llvmlite.binding import get_host_cpu_features

from lbp3d.models.networks.environment import prepare_for_keras


@contextmanager
def _without_native_logs() -> Iterator[None]:
    """TensorFlow's C++ side writes to standard error while it loads, before it reads its log level."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


prepare_for_keras()
with nullcontext() if os.environ["TF_CPP_MIN_LOG_LEVEL"] == "0" else _without_native_logs():
    import keras
# TensorFlow traces each stream's network once, mistakes that for needless retracing, and warns of it.
logging.getLogger("tensorflow").setLevel(logging.ERROR)

__all__ = ["fastest_precision", "keras"]


def fastest_precision() -> str:
    """The Keras dtype policy for the device that trains.

    That is bfloat16 only where it is known to be faster: under TensorFlow's oneDNN, on a CPU that multiplies
    it. The CPU's instructions say nothing about a GPU, so a GPU gets float32.
    """
    if keras.backend.backend() != "tensorflow" or keras.distribution.list_devices("gpu"):
        return "float32"
    features, allowed = get_host_cpu_features(), os.environ.get("ONEDNN_MAX_CPU_ISA", "DEFAULT").upper()
    is_native = features.get("avx512bf16") or features.get("amx-bf16")
    is_allowed = any(word in allowed for word in ("DEFAULT", "ALL", "BF16", "AMX"))
    uses_onednn = os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "1"
    return "mixed_bfloat16" if is_native and is_allowed and uses_onednn else "float32"

"""Keras, imported quietly and set up for this machine. The other modules take it from here."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from llvmlite.binding import get_host_cpu_features


@contextmanager
def _without_native_logs() -> Iterator[None]:
    """TensorFlow's C++ side writes to descriptor 2 while it loads, before it reads its log level."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
with _without_native_logs():
    import keras
# It takes one trace for each stream's network for needless retracing, and warns of it.
logging.getLogger("tensorflow").setLevel(logging.ERROR)

__all__ = ["compute_dtype", "fastest_precision", "keras", "slow_kernel_gradients", "use_cores"]


def use_cores(jobs: int, networks: int = 1) -> None:
    """Limit TensorFlow's threads. It reads the limit once, at its first operation in a process.

    Where there are networks enough for every core, sharing out each operation only adds waiting.
    """
    within, between = (1, jobs) if networks >= jobs else (jobs, min(jobs, 2 * networks))
    os.environ.update(TF_NUM_INTRAOP_THREADS=str(within), TF_NUM_INTEROP_THREADS=str(between))


def fastest_precision() -> str:
    """The Keras dtype policy to train with: bfloat16 where the CPU multiplies it, since emulation is slow."""
    features = get_host_cpu_features()
    return "mixed_bfloat16" if features.get("avx512bf16") or features.get("amx-bf16") else "float32"


def compute_dtype(precision: str) -> str:
    return keras.DTypePolicy(precision).compute_dtype


def slow_kernel_gradients(precision: str) -> bool:
    """Whether this precision gains from `WindowConv2D`. AMX and GPUs have other kernels."""
    return (
        precision == "mixed_bfloat16"
        and keras.backend.backend() == "tensorflow"
        and not get_host_cpu_features().get("amx-bf16")
        and not any(device.startswith("gpu") for device in keras.distribution.list_devices())
    )

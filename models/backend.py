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

__all__ = ["fastest_precision", "keras", "use_cores"]


def use_cores(jobs: int) -> None:
    """Limit TensorFlow's threads. It reads the limit once, at its first operation in a process."""
    os.environ.update(TF_NUM_INTRAOP_THREADS=str(jobs), TF_NUM_INTEROP_THREADS=str(min(jobs, 2)))


def fastest_precision() -> str:
    """The Keras dtype policy to train with: bfloat16 where the CPU multiplies it, since emulation is slow."""
    features = get_host_cpu_features()
    return "mixed_bfloat16" if features.get("avx512bf16") or features.get("amx-bf16") else "float32"

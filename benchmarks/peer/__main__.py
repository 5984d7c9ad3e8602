"""python -m peer JOB ARGUMENT..., where JOB is a module with `main`, which takes the arguments."""

import argparse
import os
from importlib import import_module

JOBS = "demo enroll identify verify gallery calibrate extract train finetune evaluate show synth pack info"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("job", choices=JOBS.split())
parser.add_argument("arguments", nargs=argparse.REMAINDER)
given = parser.parse_args()
if given.job not in ("train", "finetune"):
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # Batches take a process for each core instead.
import_module(f"peer.{given.job}").main(*given.arguments)

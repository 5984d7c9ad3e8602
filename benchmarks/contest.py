"""Timing a function beside its peer, each in a fresh process.

Cold is the imports, NumPy's too, whatever must be opened, and the first call. Warm is the best of the later
calls. Numba's cache is filled beforehand, and loading the arguments is not counted.
"""

import argparse
import os
import pickle
import pkgutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from timing import print_table

WARM_SECONDS, WARM_CALLS, TOO_SLOW_TO_REPEAT = 0.3, 3, 3.0


class Case(NamedTuple):
    """`ours` and `peer` each take the arguments, and return the call to time.

    Attributes:
        maker: the method of `Inputs` that gives the arguments for a size. They must not need lbp3d to load.
        sizes: each input's size under its label, the small one first.
        agree: whether the first calls' results are comparable. A result that is a function is called first.
    """

    name: str
    maker: str
    sizes: dict[str, object]
    ours: Callable
    peer: Callable
    agree: Callable[[object, object], bool]


def calling(name):
    """A side that passes the arguments to "module:function"."""
    return lambda *arguments: partial(pkgutil.resolve_name(name), *arguments)


def main(script, description):
    """Run the `CASES` of the module `script`."""
    from api_inputs import Inputs

    cases = import_module(script).CASES
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", help="run only the cases whose names contain one of these")
    parser.add_argument("--face-model", required=True)
    parser.add_argument("--small", action="store_true", help="leave out the large inputs")
    parser.add_argument("--cpu", action="store_true", help="count processor time, on a busy machine")
    options = parser.parse_args()
    chosen = [case for case in cases if any(name in case.name for name in options.names or [""])]
    if not chosen:
        parser.error(f"no such case; choose from {', '.join(case.name for case in cases)}")
    columns = [f"{state}{what}" for state in ("Cold", "Warm") for what in (", ms", " peer, ms", " speed-up")]
    with tempfile.TemporaryDirectory() as folder:
        inputs = Inputs(Path(folder), options.face_model)
        rows = (row for case in chosen for row in _rows(script, case, inputs, options))
        print_table(["Function", "Input", *columns, "Agree"], rows)


def _rows(script, case, inputs, options):
    clock, exchange = "process_time" if options.cpu else "perf_counter", inputs.folder / "exchange.pickle"

    def run(side, size, seconds=WARM_SECONDS):
        exchange.write_bytes(pickle.dumps(getattr(inputs, case.maker)(size)))
        words = [sys.executable, __file__, script, case.name, side, clock, str(seconds), exchange]
        done = subprocess.run(words, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{case.name}, {side}: {done.stderr}")
        return pickle.loads(exchange.read_bytes())

    sizes = list(case.sizes.items())[: 1 if options.small else None]
    for side in ("ours", "peer"):  # Brings the libraries into the page cache, and compiles.
        run(side, sizes[0][1], seconds=0)
    for label, size in sizes:
        (*ours, result), (*theirs, expected) = run("ours", size), run("peer", size)
        cells = [
            [_ms(mine), _ms(other), f"{other / mine:.{2 if other < mine else 1}f}x"]
            for mine, other in zip(ours, theirs, strict=True)
        ]
        yield case.name, label, *cells[0], *cells[1], "yes" if case.agree(result, expected) else "NO"


def _ms(seconds):
    return f"{seconds * 1000:,.0f}" if seconds >= 0.1 else f"{seconds * 1000:.3g}"


def _time_side(script, name, side, clock, seconds, exchange):
    clock, exchange = getattr(time, clock), Path(exchange)
    start = clock()
    import_module("numpy")
    importing = clock() - start
    case = next(case for case in import_module(script).CASES if case.name == name)
    arguments = pickle.loads(exchange.read_bytes())
    start = clock()
    call = getattr(case, side)(*arguments)
    result = call()
    cold = importing + clock() - start
    result = result() if callable(result) else result
    warm = []
    while sum(warm) < float(seconds) or (warm and len(warm) < WARM_CALLS and sum(warm) < TOO_SLOW_TO_REPEAT):
        start = clock()
        try:
            call()
        except StopIteration:  # It has used up its arguments.
            break
        warm.append(clock() - start)
    exchange.write_bytes(pickle.dumps((cold, min(warm, default=cold), result)))


if __name__ == "__main__":
    _time_side(*sys.argv[1:])
    os._exit(0)  # Some peers take a second to shut down.

"""The coding kernels beside scikit-image, plain NumPy, mahotas and fastlbp, and a memory copy as the limit.

The other libraries compute ordinary LBP, which is one plane where ours are four. They and NumPy are slow, so
they are timed on about the first 260,000 pixels of each input, which also keeps their arrays in cache.
"""

import argparse
import importlib
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from peer.descriptors import numpy_3dlbp
from skimage.feature import local_binary_pattern
from timing import best_time, print_table

from lbp3d import descriptor_image
from lbp3d._support.parallel import cores

FACES = (256, 100, 100)
SIDES = (32, 64, 128, 256, 512, 1024, 2048, 4096)
STACKS = [(1024, 32, 32), (256, 64, 64), FACES, (2048, 100, 100)]
CIRCLES = [(1, 8), (2, 16), (3, 24)]
OURS = {"3×3 3DLBP": ("3dlbp", None), "Bilinear 3DLBP": ("3dlbp", 1), "Bilinear sigmoid": ("sigmoid", 1)}
PEER_PIXELS = 2**18

Coder = Callable[[np.ndarray], object]


def surfaces(shape: tuple[int, int, int]) -> np.ndarray:
    """Face-sized bumps at 0.8 m, with a millimetre of noise."""
    rows, columns = (np.cos(np.arange(side, dtype=np.float32) / 16) for side in shape[1:])
    return (
        800 + 25 * np.add.outer(rows, columns) + np.random.default_rng(0).standard_normal(shape, np.float32)
    )


def peers(radius: int, points: int) -> dict[str, Coder]:
    found: dict[str, Coder] = {
        "scikit-image": lambda stack: [local_binary_pattern(image, points, radius) for image in stack],
        "NumPy": partial(numpy_3dlbp, radius=radius, points=points),
    }
    if mahotas := optional("mahotas.features.lbp", "lbp_transform"):
        found["mahotas"] = lambda stack: [mahotas(image, radius, points) for image in stack]
    if fastlbp := optional("fastlbp.lbp", "uniform_lbp_uint8"):
        found["fastlbp"] = lambda stack: [fastlbp(image.astype(np.uint8), points, radius) for image in stack]
    return found


def optional(module: str, name: str) -> Callable | None:
    try:
        return getattr(importlib.import_module(module), name, None)
    except ImportError:
        return None


def cost(coder: Coder, stack: np.ndarray) -> float:
    """Nanoseconds a pixel."""
    return best_time(lambda: coder(stack), seconds=0.15) / stack.size * 1e9


def peer_cost(coder: Coder, stack: np.ndarray) -> float:
    return cost(coder, stack[: max(1, PEER_PIXELS // stack[0].size), : PEER_PIXELS // stack.shape[2]])


def ours(method: str, radius: int | None, points: int = 8, jobs: int | None = 1) -> Coder:
    return partial(descriptor_image, method=method, radius=radius, points=points, jobs=jobs)


def by_size(shape: tuple[int, int, int]) -> dict[str, float]:
    stack = surfaces(shape)
    costs = {name: peer_cost(coder, stack) for name, coder in peers(1, 8).items()}
    costs |= {name: cost(ours(*options), stack) for name, options in OURS.items()}
    return costs | {"Copy": cost(np.copy, stack)}


def by_points(radius: int, points: int) -> dict[str, float]:
    stack = surfaces(FACES)
    costs = {name: peer_cost(coder, stack) for name, coder in peers(radius, points).items()}
    return costs | {method: cost(ours(method, radius, points), stack) for method in ("3dlbp", "sigmoid")}


def cell(nanoseconds: float, baseline: float) -> str:
    ratio = baseline / nanoseconds
    return f"{nanoseconds:.2f} ({ratio:.{0 if ratio >= 10 else 1}f}x)"


def print_costs(heading: str, rows: dict[str, dict[str, float]]) -> None:
    names = list(next(iter(rows.values())))
    cells = ([cell(costs[name], costs["scikit-image"]) for name in names] for costs in rows.values())
    print_table([heading, *names], ([label, *row] for label, row in zip(rows, cells, strict=True)))


def label(shape: tuple[int, int, int]) -> str:
    return f"{shape[1]}²" if shape[0] == 1 else f"{shape[0]} × {shape[1]}²"


def print_threads() -> None:
    rows = []
    for shape in [(2048, 100, 100), (1, 4096, 4096)]:
        stack = surfaces(shape)
        for name, options in OURS.items():
            one, every = (cost(ours(*options, jobs=jobs), stack) for jobs in (1, None))
            rows.append([label(shape), name, f"{one:.2f}", f"{every:.2f}", f"{one / every:.2f}x"])
    print_table(["Input", "Kernel", "One thread", f"{cores()} threads", "Gain"], rows)


def plot(costs: list[dict[str, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    for name in costs[0]:
        axes.loglog(SIDES, [1000 / row[name] for row in costs], "o-" if name in OURS else ".--", label=name)
    axes.set_xticks(SIDES, [f"{side}²" for side in SIDES])
    axes.set_xticks([], minor=True)
    axes.set(xlabel="One image a call", ylabel="Million pixels a second", title="Eight neighbours, one core")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, help="also draw speed against size, as a PNG or SVG file")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Applying `local_binary_pattern`")
    sample = surfaces((2, 50, 50))
    start = time.perf_counter()
    codes = descriptor_image(sample)
    print(f"The first call, which compiles or loads the kernel, took {time.perf_counter() - start:.2f} s.")
    np.testing.assert_array_equal(codes, numpy_3dlbp(sample))

    print("Nanoseconds a pixel, and speed against scikit-image. One thread, P=8 and R=1 unless stated.\n")
    costs = {label(shape): by_size(shape) for shape in [*STACKS, *((1, side, side) for side in SIDES)]}
    print_costs("Input", costs)
    print_costs(label(FACES), {f"P={p}, R={r}": by_points(r, p) for r, p in CIRCLES})
    print_threads()
    if options.plot:
        plot(list(costs.values())[len(STACKS) :], options.plot)


if __name__ == "__main__":
    main()

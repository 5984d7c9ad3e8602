"""`descriptor_image` beside scikit-image's LBP, on one core. It prints the kernel table of docs/speed.md.

python benchmarks/kernels.py

scikit-image computes ordinary LBP, which is one plane where ours are four.
"""

import time
import warnings
from functools import partial

import numpy as np
from skimage.feature import local_binary_pattern
from timing import print_table

from lbp3d import descriptor_image

# The method, the radius and the number of neighbours.
CODINGS = {
    "3×3 3DLBP": ("3dlbp", None, 8),
    "Bilinear 3DLBP": ("3dlbp", 1, 8),
    "Bilinear sigmoid": ("sigmoid", 1, 8),
    "3DLBP, 16 points": ("3dlbp", 2, 16),
}
ROUNDS = 30
# scikit-image is slow, so it gets only the first pixels of each input, which also stay in its cache.
SKIMAGE_PIXELS = 40_000


def surfaces(*shape):
    """Face-sized bumps at 0.8 m, with a millimetre of noise."""
    rows, columns = (np.cos(np.arange(side, dtype=np.float32) / 16) for side in shape[1:])
    noise = np.random.default_rng(0).standard_normal(shape, np.float32)
    return 800 + 25 * np.add.outer(rows, columns) + noise


def nanoseconds_a_pixel(call, stack):
    start = time.process_time()
    call(stack)
    return (time.process_time() - start) / stack.size * 1e9


def compare(stack, method, radius, points, reuse_result):
    """The two take turns, and each one's shortest call counts."""
    ours = partial(descriptor_image, method=method, radius=radius, points=points, jobs=1)
    if reuse_result:
        ours = partial(ours, out=ours(stack))

    def theirs(images):
        return [local_binary_pattern(image, points, radius or 1) for image in images]

    part = stack[: max(1, SKIMAGE_PIXELS // stack[0].size), : SKIMAGE_PIXELS // stack.shape[2]]
    rounds = [(nanoseconds_a_pixel(ours, stack), nanoseconds_a_pixel(theirs, part)) for _ in range(ROUNDS)]
    our_time, their_time = np.min(rounds, axis=0)
    return f"{our_time:.2f} ({their_time / our_time:.0f}x)"


def main():
    warnings.filterwarnings("ignore", "Applying `local_binary_pattern`")
    faces, many = surfaces(256, 100, 100), surfaces(2048, 100, 100)
    inputs = [
        ("256 faces of 100², float32", faces, False),
        ("256 faces, uint16", faces.astype(np.uint16), False),
        ("256 faces, float64", faces.astype(np.float64), False),
        ("2,048 faces, float32", many, False),
        ("2,048 faces, float32, with `out`", many, True),
        ("One face, float32", faces[:1], False),
        ("One 640×480 frame, uint16", surfaces(1, 480, 640).astype(np.uint16), False),
    ]
    print_table(
        ["Input", *CODINGS],
        (
            [name, *(compare(stack, *coding, reuse) for coding in CODINGS.values())]
            for name, stack, reuse in inputs
        ),
    )


if __name__ == "__main__":
    main()

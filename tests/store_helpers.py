"""What the tests of stores share."""

import hashlib
import shutil
import subprocess
import sys
import time

import h5py
import numpy as np
from click.testing import CliRunner

from lbp3d.cli.main import main
from lbp3d.face.surface import FaceImage


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def start(*arguments, **options):
    command = [sys.executable, "-m", "lbp3d", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def one_error(result, *words):
    assert result.exit_code == 1
    (line,) = result.stderr.splitlines()
    assert all(word in line for word in words), line


def wait_for(condition, process):
    deadline = time.monotonic() + 300
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.001)


def size_of(path):
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def make_dataset(folder, samples, people=("ada", "ben"), scans=2):
    """Copies of the sample probes, which repeat past the third."""
    for person in people:
        (folder / person).mkdir(parents=True, exist_ok=True)
        for index in range(scans):
            for suffix in (".png", ".color.png"):
                original = samples / "probes" / person / f"{index % 3 + 1}{suffix}"
                shutil.copy(original, folder / person / f"{index}{suffix}")
    shutil.copy(samples / "camera.json", folder)
    return folder


def random_images(seed, views=1, size=16, color=False):
    rng = np.random.default_rng(seed)
    depth = rng.uniform(0, 30, (views, size, size)).astype(np.float32)
    depth[rng.random(depth.shape) < 0.1] = np.nan
    return FaceImage(depth, depth < 20, rng.integers(0, 256, (*depth.shape, 3), np.uint8) if color else None)


def contents(path):
    """As digests: pytest would take hours to explain a difference between megabytes."""
    with h5py.File(path) as file:
        return {name: hashlib.sha256(file[name][()].tobytes()).hexdigest() for name in file} | dict(
            file.attrs
        )

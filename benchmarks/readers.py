"""How long `read_scan` takes on each format, in milliseconds of processor time.

python benchmarks/readers.py
"""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from timing import best_time, print_table

import lbp3d

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import scan_writers as write

SAMPLE = Path(lbp3d.__file__).parent / "data" / "samples" / "gallery" / "ada" / "front.png"
FRAMES = ["png", "tif", "pgm", "pfm", "exr", "raw", "npy", "npz", "mat", "csv"]
MESHES = ["obj", "ply", "stl", "off", "glb", "wrl"]
CLOUDS = ["pcd", "xyz"]


def main(folder: Path) -> None:
    scan = write.seen_by(lbp3d.read_scan(SAMPLE), lbp3d.Camera(1200, 1200, 320, 240), 640, 480)
    scan.depth[:] += np.random.default_rng(0).normal(0, 0.3, scan.depth.shape)
    points, triangles, _ = write.mesh_of(scan)
    files = [
        *(write.write_frame(folder / f"frame.{kind}", scan) for kind in FRAMES),
        *(write.write_mesh(folder / f"mesh.{kind}", points, triangles) for kind in MESHES),
        *(write.write_mesh(folder / f"cloud.{kind}", points) for kind in CLOUDS),
        write.write_frgc(folder / "frgc.abs.gz", scan),
        write.write_bosphorus(folder / "bosphorus.bnt", scan),
    ]
    print(f"Frames are 640×480, and meshes and clouds have {len(points):,} points.\n")
    times = (best_time(partial(lbp3d.read_scan, file), seconds=0.1, cpu=True) for file in files)
    print_table(
        ["File", "MB", "Milliseconds"],
        (
            [file.name, f"{file.stat().st_size / 1e6:.1f}", f"{1000 * seconds:.1f}"]
            for file, seconds in zip(files, times, strict=True)
        ),
    )


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        main(Path(name))

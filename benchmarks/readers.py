"""Each reader beside numpy.loadtxt on the same numbers, or beside the library that a user would call."""

import argparse
import gzip
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from pypcd4 import Encoding, PointCloud
from timing import best_time, print_table

import lbp3d

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
import scan_writers as write

Case = tuple[str, Path, str, Callable[[], object]]


def frame() -> lbp3d.Scan:
    """A bundled scan, enlarged to 640×480 and given noise so that it compresses as real frames do."""
    sample = lbp3d.read_scan(Path(lbp3d.__file__).parent / "data/samples/gallery/ada/front.png")
    scan = write.seen_by(sample, lbp3d.Camera(1200, 1200, 320, 240), 640, 480)
    scan.depth[:] += np.random.default_rng(0).normal(0, 1, scan.depth.shape)
    return scan


def cases(folder: Path) -> Iterator[Case]:
    scan = frame()
    points, triangles, _ = write.mesh_of(scan)

    def loadtxt(path: Path, **options: object) -> tuple[Path, str, Callable[[], object]]:
        opened = gzip.open if path.suffix == ".gz" else open
        return path, "numpy.loadtxt", lambda: np.loadtxt(opened(path, "rt"), **options)

    yield "XYZ", *loadtxt(write.write_mesh(folder / "a.xyz", points))
    (folder / "a.csv").write_text("x,y,z\n" + write.lines(points / 1000, "%.6f,%.6f,%.6f\n"))
    yield "CSV points", *loadtxt(folder / "a.csv", delimiter=",", skiprows=1)
    yield "CSV frame", *loadtxt(write.write_frame(folder / "frame.csv", scan), delimiter=",")
    yield "FRGC .abs", *loadtxt(write.write_frgc(folder / "a.abs", scan), skiprows=3)
    yield "FRGC .abs.gz", *loadtxt(write.write_frgc(folder / "a.abs.gz", scan), skiprows=3)
    yield "EURECOM text", *loadtxt(write.write_eurecom(folder / "s1/a/b/depth_0001_s1_Neutral.txt", scan))
    path = write.write_eurecom(folder / "s1/a/depth_0001_s1_Neutral.obj", scan)
    yield "EURECOM OBJ", *loadtxt(path, comments=("#", "g"), usecols=(1, 2, 3))
    PointCloud.from_xyz_points(points).save(folder / "text.pcd", Encoding.ASCII)
    yield "PCD text", *loadtxt(folder / "text.pcd", skiprows=10)

    np.savetxt(folder / "faces.txt", triangles, "%d")
    for kind in ("wrl", "obj", "off"):
        yield (
            kind.upper(),
            write.write_mesh(folder / f"a.{kind}", points, triangles),
            "numpy.loadtxt",
            lambda: (np.loadtxt(folder / "a.xyz"), np.loadtxt(folder / "faces.txt")),
        )
    for kind in ("obj", "off", "stl", "ply", "glb"):
        path = write.write_mesh(folder / f"a.{kind}", points, triangles)
        yield kind.upper(), path, "trimesh.load", lambda path=path: trimesh.load(path)
    path = write.write_frame(folder / "a.png", scan)
    yield "PNG", path, "Pillow, decoding alone", lambda: np.asarray(Image.open(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", action="store_true", help="count processor time, on a busy machine")
    cpu = parser.parse_args().cpu

    def row(name: str, path: Path, peer: str, call: Callable[[], object]) -> list[str]:
        ours, theirs = (best_time(job, seconds=0.2, cpu=cpu) for job in (lambda: lbp3d.read_scan(path), call))
        megabytes = path.stat().st_size / 1e6
        return [
            name,
            f"{megabytes:.1f}",
            f"{ours * 1e3:.1f}",
            peer,
            f"{theirs * 1e3:.1f}",
            f"{theirs / ours:.1f}x",
        ]

    with tempfile.TemporaryDirectory() as folder:
        header = ["Format", "MB", "read_scan, ms", "Peer", "Peer, ms", "Speed-up"]
        print_table(header, (row(*case) for case in cases(Path(folder))))


if __name__ == "__main__":
    main()

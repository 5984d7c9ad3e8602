"""Time recognition: frames to names, a cold `identify`, and a large gallery.

python benchmarks/identification.py [--people 100000]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
from PIL import Image
from timing import best_time, print_table

import lbp3d
from lbp3d.demo import SAMPLES
from lbp3d.geometry.vectors import unit
from lbp3d.matching import rows
from lbp3d.matching.features import GEOMETRY, streams_of, take
from lbp3d.matching.table import Table, write_table
from lbp3d.parallel import cores, ordered_map
from lbp3d.readers import scan_files

WIDTH, HEIGHT, WALL = 640, 480, 2500
USUAL_PEOPLE = 100


def full_frames(folder: Path) -> list[Path]:
    """The sample probes, each in the middle of a 640×480 frame with a noisy wall behind."""
    rng, paths = np.random.default_rng(0), []
    for number, sample in enumerate(scan_files(SAMPLES / "probes")):
        scan = lbp3d.read_scan(sample)
        top, left = (HEIGHT - scan.depth.shape[0]) // 2, (WIDTH - scan.depth.shape[1]) // 2
        frame = rng.normal(WALL, 3, (HEIGHT, WIDTH))
        window = frame[top : top + scan.depth.shape[0], left : left + scan.depth.shape[1]]
        np.copyto(window, scan.depth, where=np.isfinite(scan.depth))
        paths.append(folder / f"{sample.parent.name}-{number}.png")
        Image.fromarray(frame.astype(np.uint16)).save(paths[-1])
    fx, fy, cx, cy = scan.camera.intrinsics
    matrix = [fx, 0, 0, 0, fy, 0, cx + left, cy + top, 1]
    (folder / "camera.json").write_text(
        json.dumps({"width": WIDTH, "height": HEIGHT, "intrinsic_matrix": matrix})
    )
    return paths


def crowded(path: Path, members: lbp3d.Gallery, people: int, *, faces: bool) -> lbp3d.Gallery:
    """The members among made-up people, who have random embeddings and borrow the strangers' surfaces.

    Without `faces` the file is a fifth of the size. A search never reads them.
    """
    extras = lbp3d.Gallery(path.with_name("extras.h5"))
    extras.enroll_many((scan.parent.name, scan) for scan in scan_files(SAMPLES / "strangers"))
    table, rng = Table(members.path), np.random.default_rng(0)
    (real,), (pattern,) = table.blocks(), Table(extras.path).blocks()
    if not faces:
        del real["face"], pattern["face"]
    columns = rows.feature_names(pattern)

    def block(start: int) -> dict[str, np.ndarray]:
        numbers = np.arange(start, min(start + 1000, people))
        made = take(pattern, numbers % len(pattern["name"]))
        for key in ("name", "shape_digest"):
            made[key] = numbers.astype(made[key].dtype)
        for column in (columns[name] for name in streams_of(columns) if name != GEOMETRY):
            made[column] = unit(rng.standard_normal(made[column].shape, np.float32))
        return made

    blocks = (block(start) if start else real for start in [0, *range(len(table), people, 1000)])
    write_table(path, blocks, people, table.attributes)
    return lbp3d.Gallery(path)


def frame_rates(gallery: lbp3d.Gallery, frames: list[Path]):
    for label, probes in (("in memory", list(map(lbp3d.read_scan, frames))), ("PNG files", frames)):
        for jobs in sorted({1, cores()}):

            def identify_all(probes=probes, jobs=jobs):
                return list(ordered_map(gallery.identify, probes * 2, jobs=jobs))

            yield label, jobs, f"{2 * len(frames) / best_time(identify_all, repeats=2):.0f}"


def process_time(*words: object) -> float:
    command = [sys.executable, *map(str, words)]
    return best_time(lambda: subprocess.run(command, check=True, capture_output=True), seconds=0)


def searches(gallery: lbp3d.Gallery, frames: list[Path], people: int):
    probes = [gallery.describer.features(frame) for frame in frames]
    matcher, each = gallery.matcher(), cycle(probes)
    found = sum(
        frame.name.startswith(matcher.identify(probe).candidates[0].name + "-")
        for frame, probe in zip(frames, probes, strict=True)
    )
    ours = best_time(lambda: [matcher.identify(probe) for probe in probes]) / len(probes)
    saved = matcher.enrolled.features
    embeddings = {name: np.array(saved[name]) for name in streams_of(saved) if name != GEOMETRY}

    def with_numpy():
        probe = next(each)
        return np.argpartition(sum(values @ probe[name][0] for name, values in embeddings.items()), -5)[-5:]

    figures = [f"{1000 * seconds:.1f}" for seconds in (ours, best_time(with_numpy))]
    adding = f"{1000 * adding_time(gallery, frames[0]):.1f}" if "face" in Table(gallery.path) else "–"
    return f"{people:,}", *figures, adding, f"{found} of {len(frames)}"


def adding_time(gallery: lbp3d.Gallery, frame: Path) -> float:
    face = lbp3d.normalize(frame)
    newcomers = (replace(face, radius=face.radius + n / 50) for n in range(9))
    return best_time(lambda: gallery.enroll("newcomer", next(newcomers)), seconds=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=100_000)
    people = parser.parse_args().people
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        frames, members = full_frames(folder), lbp3d.Gallery(folder / "members.h5")
        members.enroll_many((scan.parent.name, scan) for scan in scan_files(SAMPLES / "gallery"))
        usual = crowded(folder / "usual.h5", members, USUAL_PEOPLE, faces=True)
        print_table(
            (f"640×480 frames, {USUAL_PEOPLE} people", "Threads", "Names a second"),
            frame_rates(usual, frames),
        )
        ours = process_time("-m", "lbp3d", "identify", frames[0], "-g", usual.path)
        peer = process_time("-c", "import tensorflow")
        cold = [
            ("lbp3d identify", f"{ours:.2f}", f"{ours / peer:.2f}"),
            ("import tensorflow", f"{peer:.2f}", "1"),
        ]
        print_table(("Whole process", "Seconds", "Ratio"), cold)
        header = ("People", "Search, ms", "NumPy, cosine alone, ms", "Adding one, ms", "Ranked first")
        sizes = (USUAL_PEOPLE, 50 * USUAL_PEOPLE, people)
        galleries = (crowded(folder / "crowd.h5", members, size, faces=size < 10_000) for size in sizes)
        print_table(header, (searches(gallery, frames, len(gallery)) for gallery in galleries))


if __name__ == "__main__":
    main()

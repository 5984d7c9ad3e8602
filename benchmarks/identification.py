"""Time recognition: frames to names, and the search of a large gallery on its own.

python benchmarks/identification.py [--people 100000]
"""

import argparse
import json
import tempfile
from itertools import cycle
from pathlib import Path

import numpy as np
from crowds import crowded
from PIL import Image
from timing import best_time, print_table

import lbp3d
from lbp3d._support.parallel import cores, ordered_map
from lbp3d.demo import SAMPLES
from lbp3d.readers import scan_files
from lbp3d.scoring.features import GEOMETRY, streams_of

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


def frame_rates(gallery: lbp3d.Gallery, frames: list[Path]):
    for label, probes in (("in memory", list(map(lbp3d.read_scan, frames))), ("PNG files", frames)):
        for jobs in sorted({1, cores()}):

            def identify_all(probes=probes, jobs=jobs):
                return list(ordered_map(gallery.identify, probes * 2, jobs=jobs))

            yield label, jobs, f"{2 * len(frames) / best_time(identify_all, repeats=2):.0f}"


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
    return f"{people:,}", *figures, f"{found} of {len(frames)}"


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
        header = ("People", "Search, ms", "NumPy, cosine alone, ms", "Ranked first")
        sizes = (USUAL_PEOPLE, 50 * USUAL_PEOPLE, people)
        galleries = (crowded(folder / "crowd.h5", members, size, faces=False) for size in sizes)
        print_table(header, (searches(gallery, frames, len(gallery)) for gallery in galleries))


if __name__ == "__main__":
    main()

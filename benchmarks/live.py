"""How well and how fast the tracker names visitors.

python benchmarks/live.py real DATA       # DATA has kinect-near/ and kinect-far/, with gallery/ and probes/
python benchmarks/live.py walks DATA      # and face-model/ict-light.npz
python benchmarks/live.py speed DATA      # and no-face/, with empty frames of 640×480
python benchmarks/live.py memory DATA
"""

import argparse
import resource
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, cycle, islice
from pathlib import Path

import numpy as np
from timing import print_table

import lbp3d
from lbp3d._support.failures import attempt
from lbp3d.demo import SAMPLES
from lbp3d.readers import scan_files
from lbp3d.synthetic import FaceModel, Settings, Simulator
from lbp3d.synthetic.figures import figure_of
from lbp3d.synthetic.walks import Walker, Waypoint, lingering, record

SEED = 2025  # Used for neither training nor tuning.
IN_RANGE = 1200  # mm
MEMBERS, SITES = 12, ("tof", "structured-light", "active-stereo")


@contextmanager
def gallery_of(faces, **options):
    with tempfile.TemporaryDirectory() as folder:
        gallery = lbp3d.Gallery(Path(folder) / "gallery.db", **options)
        for name, face in faces.items():
            gallery.enroll(name, face, force=True)
        yield gallery


def names_in(visits):
    return {visit.identity for visit in visits} - {None}


def share(flags):
    return f"{sum(flags)} of {len(flags)}"


def real_rows(folder, repeats):
    """Each person's probes are one visit: as a member, and then as a stranger, taken out of the gallery."""
    fronts = {path.parent.name: lbp3d.normalize(path) for path in scan_files([folder / "gallery"])}
    probes = {name: list(map(lbp3d.read_scan, scan_files([folder / "probes" / name]))) for name in fronts}
    named, misnamed, whole, strangers, passed_on = [], [], [], [], []
    with gallery_of(fronts) as gallery:

        def visit(tracker, name, repeats=repeats):
            return [seen for scan in probes[name] for _ in range(repeats) for seen in tracker.update(scan)]

        for name, before in zip(fronts, np.roll(list(fronts), 1), strict=True):
            visits = visit(lbp3d.Tracker(gallery), name)
            named.append(names_in(visits) == {name})
            misnamed.append(bool(names_in(visits) - {name}))
            whole.append(len({seen.id for seen in visits}) == 1)
            gallery.remove(name)
            strangers.append(bool(names_in(visit(lbp3d.Tracker(gallery), name))))
            visit(tracker := lbp3d.Tracker(gallery), before, 1)
            passed_on.append(before in names_in(visit(tracker, name)))
            gallery.enroll(name, fronts[name], force=True)
    return folder.name, repeats, *map(share, (named, misnamed, whole, strangers, passed_on))


def real(data, _):
    header = ["Set", "Repeats", "Members named", "Misnamed", "One visit", "Strangers named", "Name passed on"]
    sets = ("kinect-near", "kinect-far")
    print_table(header, (real_rows(data / name, repeats) for repeats in (1, 30) for name in sets))


def figures(model, seed):
    """Walkers with the faces of clean, frontal scans of simulated people."""
    clean = Simulator(model, Settings(("laser",), glasses=0), seed)
    for person in count():
        yield figure_of(lbp3d.normalize(clean.scan(person, 0).scan), np.random.default_rng(person))


def site_row(model, site, stranger_count):
    """One sensor enrols the members from a frame each, and watches them, strangers, and pairs who cross."""
    seed, rng = SEED + site, np.random.default_rng(SEED + site)
    sensor, people = Settings((SITES[site],), device=seed, distance=(800, 800)), figures(model, seed)
    members = {str(number): next(people) for number in range(MEMBERS)}
    fronts = {
        name: next(record([Walker(figure, [Waypoint(0, 0, 700)])], [0], replace(sensor, frame=(160, 180))))
        for name, figure in members.items()
    }
    delays, strangers, jumps = [], [], []
    with gallery_of(fronts) as gallery:

        def watched(walkers, times, frame):
            tracker = lbp3d.Tracker(gallery)
            frames = record(walkers, times, replace(sensor, frame=frame), rng.integers(1 << 32))
            return zip(times, map(tracker.update, frames, times), strict=True)

        for name, figure in members.items():
            walker = Walker(figure, lingering(5, rng))
            in_range = np.interp(-IN_RANGE, [-point.distance for point in walker.path[:2]], [0, 1.8])
            steps = watched([walker], np.arange(0, 5, 1 / 30), (160, 180))
            delays.append(next((at for at, seen in steps if name in names_in(seen)), np.inf) - in_range)
        for figure in islice(people, stranger_count):
            steps = watched([Walker(figure, lingering(62, rng))], np.arange(0, 62, 1 / 4), (160, 180))
            strangers.append(any(names_in(seen) for _, seen in steps))
        for (name, member), other in zip(members.items(), people, strict=False):
            behind = Walker(member, [Waypoint(0, -200, 950), Waypoint(1, 200, 950)])
            before = Walker(other, [Waypoint(0, 170, 750), Waypoint(1, -170, 750)])
            steps = watched([behind, before], np.arange(0, 1, 1 / 30), (320, 170))
            near = [visit for _, seen in steps for visit in seen if visit.face.distance < 850]
            jumps.append(name in names_in(near))
    delays = np.array(delays)
    return SITES[site], *map(share, (delays <= 0.5, np.isfinite(delays), strangers, jumps))


def walks(data, arguments):
    model = FaceModel.load(data / "face-model" / "ict-light.npz")
    header = ["Sensor", "Named in 0.5 s", "Named at all", "Strangers named in a minute", "Name jumped"]
    print_table(header, (site_row(model, site, arguments.strangers) for site in range(len(SITES))))


def sample_walk(names, seconds, frame):
    """Frames as a camera gives them, of sample people who sway and turn, and the camera."""
    walkers = []
    for place, name in enumerate(names):
        figure = figure_of(lbp3d.normalize(SAMPLES / name / "1.png"), np.random.default_rng(place))
        right, distance = 260 * (place - (len(names) - 1) / 2), 1000 + 60 * (place % 2)
        path = [Waypoint(at, right + 30 * (-1) ** at, distance, 20 * (-1) ** at) for at in range(seconds + 1)]
        walkers.append(Walker(figure, path))
    settings = Settings(("tof",), device=77, background=1, distance=(900, 900), frame=frame)
    frames = record(walkers, np.arange(0, seconds, 1 / 30), settings)
    return list(map(as_counts, frames)), settings.camera


def as_counts(scan):
    return np.nan_to_num(scan.depth).astype(np.uint16)


def sample_gallery(camera):
    fronts = {path.parent.name: lbp3d.normalize(path) for path in scan_files([SAMPLES / "gallery"])}
    return gallery_of(fronts, camera=camera)


def speed_rows(data):
    rooms = list(map(lbp3d.read_scan, scan_files([data / "no-face"])))
    group = ["probes/ada", "strangers/ivy", "probes/ben", "strangers/jon"]
    scenes = {
        "One member": sample_walk(group[:1], 4, (640, 480)),
        "One stranger": sample_walk(group[1:2], 4, (640, 480)),
        "Two members and two strangers": sample_walk(group, 4, (640, 480)),
        "Nobody, simulated": sample_walk([], 4, (640, 480)),
        "Nobody, a different real room in every frame": (list(map(as_counts, rooms)) * 30, rooms[0].camera),
    }
    for name, (frames, camera) in scenes.items():
        with sample_gallery(camera) as gallery:
            for _ in range(2):  # The first pass compiles and loads.
                tracker, start = lbp3d.Tracker(gallery), time.process_time()
                faces = np.mean([len(tracker.update(frame)) for frame in frames])
            yield name, f"{faces:.1f}", f"{len(frames) / (time.process_time() - start):.0f}"
    with sample_gallery(camera) as gallery:
        start = time.process_time()
        assert all(isinstance(attempt(gallery.identify, frame), lbp3d.NoFaceError) for frame in frames[:20])
        yield "`identify` on each real empty frame", "0.0", f"{20 / (time.process_time() - start):.0f}"


def speed(data, _):
    print_table(["640×480 frames", "Faces found", "Frames a CPU-second"], speed_rows(data))


def memory(_, arguments):
    """A member and a stranger take turns, with an empty spell after each."""
    (ada, camera), (ivy, _) = (sample_walk([name], 2, (200, 180)) for name in ("probes/ada", "strangers/ivy"))
    empty = [np.zeros_like(ada[0])] * 190
    frames, part = cycle(ada + empty + ivy + empty), arguments.frames // 5
    with sample_gallery(camera) as gallery:
        tracker = lbp3d.Tracker(gallery)

        def row(parts):
            visit = max(seen.id for frame in islice(frames, part) for seen in tracker.update(frame))
            return parts * part, visit, f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.1f}"

        print_table(["Frames", "Visits", "Peak memory, MB"], map(row, range(1, 6)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (real, walks, speed, memory)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("data", type=Path)
    parser.add_argument("--strangers", type=int, default=15, help="at each of the three simulated sites")
    parser.add_argument("--frames", type=int, default=100_000, help="over which memory is measured")
    arguments = parser.parse_args()
    parts[arguments.part](arguments.data, arguments)

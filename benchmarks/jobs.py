"""Plain timings of the jobs that users wait for. It prints the job tables of docs/speed.md.

python benchmarks/jobs.py --face-model ict-light.npz [JOB ...]

With no JOB, all but `train` run. The inputs are simulated, from a seed that nothing was tuned on.
"""

import argparse
import os
import secrets
import shutil
import subprocess
import sys
import time
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from timing import best_time, print_table

import lbp3d
from lbp3d.synthetic import FaceModel, Settings, Simulator

LBP3D = [sys.executable, "-m", "lbp3d"]
PEOPLE, SCANS, EMPTY_FRAMES, CLIP_FRAMES, SEED = 25, 8, 20, 100, 2718
FRAMES = f"{PEOPLE * SCANS} frames"


def run(*arguments, status=0, **variables):
    """The seconds and the processor seconds of one whole command. `status=1` lets some scans be refused."""
    start = time.perf_counter()
    command, environment = [*LBP3D, *map(str, arguments)], os.environ | variables
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as child:
        messages = child.stderr.read().decode()
        _, ending, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(ending) not in (0, status) or "Traceback" in messages:
        sys.exit(f"lbp3d {arguments[0]} failed:\n{messages}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime


class Inputs:
    """The files that the jobs work on. Each is made when it is first needed."""

    def __init__(self, folder, face_model):
        self.folder, self.output = folder, folder / "output"
        self.synth = ["synth", "--face-model", face_model, "--seed", SEED, "--yaw", 45, "--pitch", 25]
        self._face_model = face_model

    def timed(self, *arguments, status=0, repeats=2):
        """The quickest run of a command, each time into an empty `output` folder."""
        runs = []
        for _ in range(repeats):
            shutil.rmtree(self.output, ignore_errors=True)
            runs.append(run(*arguments, status=status))
        return min(runs)

    def simulate(self, folder):
        return [*self.synth, "-o", folder, "--people", PEOPLE, "--scans", SCANS, "--frame", "640x480"]

    @cached_property
    def dataset(self):
        run(*self.simulate(self.folder / "dataset"))
        return self.folder / "dataset"

    @cached_property
    def members(self):
        """The first scan of each person, which is near-frontal."""
        folder = self.folder / "members"
        shutil.copytree(self.dataset, folder, ignore=shutil.ignore_patterns("scan-*[1-9].png"))
        return folder

    @cached_property
    def frame(self):
        return min(self.members.glob("*/*.png"))

    @cached_property
    def gallery(self):
        run("enroll", self.members, "-g", self.folder / "people.db", status=1)
        return self.folder / "people.db"

    @cached_property
    def store(self):
        run("extract", self.members, "-o", self.folder / "store.h5", "--rotate", status=1)
        return self.folder / "store.h5"

    @cached_property
    def simulator(self):
        settings = Settings(frame=(640, 480), yaw=45, pitch=25)
        return Simulator(FaceModel.load(self._face_model), settings, SEED)

    @cached_property
    def clip(self):
        return self._save("clip", (frame.scan for frame in self.simulator.clip(0, 0, CLIP_FRAMES)))

    @cached_property
    def no_faces(self):
        return self._save("no-faces", map(self.simulator.faceless, range(EMPTY_FRAMES)))

    def _save(self, name, scans):
        folder = self.folder / name
        folder.mkdir()
        shutil.copy(self.dataset / "camera.json", folder)
        for index, scan in enumerate(scans):
            Image.fromarray(np.nan_to_num(scan.depth).round().astype(np.uint16)).save(
                folder / f"{index:04}.png"
            )
        return folder


def demo(inputs):
    cache = str(inputs.folder / "kernels")
    for label in ("the first run after an install", "a later run"):
        yield label, run("demo", "-o", inputs.folder / label, NUMBA_CACHE_DIR=cache)


def enroll(inputs):
    command = partial(inputs.timed, "enroll", "-g", inputs.output / "people.db", status=1)
    yield "one frame", command("--name", "ada", inputs.frame)
    yield FRAMES, command(inputs.dataset)


def identify(inputs):
    command = partial(inputs.timed, "identify", "-g", inputs.gallery, status=1)
    yield "one frame", command(inputs.frame)
    yield FRAMES, command(inputs.dataset)
    yield f"{EMPTY_FRAMES} frames with no face", command(inputs.no_faces)


def watch(inputs):
    yield f"{CLIP_FRAMES} frames of one visitor", inputs.timed("watch", inputs.clip, "-g", inputs.gallery)


def extract(inputs):
    command = partial(inputs.timed, "extract", "-o", inputs.output / "store.h5", status=1)
    yield f"{PEOPLE} frames", command(inputs.members)
    yield FRAMES, command(inputs.dataset)
    yield f"{FRAMES}, `--rotate`", command(inputs.dataset, "--rotate")


def evaluate(inputs):
    command = partial(inputs.timed, "evaluate", "-g", inputs.members, "--probes", inputs.dataset, status=1)
    yield f"{FRAMES} against {PEOPLE}, with the report", command("-o", inputs.output)


def synth(inputs):
    yield FRAMES, inputs.timed(*inputs.simulate(inputs.output))
    yield "800 faces into a store", inputs.timed(*inputs.synth, "-o", inputs.output / "s.h5", "--people", 100)


def finetune(inputs):
    model = inputs.output / "model.h5"
    yield f"{PEOPLE} scans, `--rotate`", inputs.timed("finetune", inputs.store, "-o", model, repeats=1)


def train(inputs):
    model = inputs.output / "model.h5"
    yield f"{PEOPLE} scans, `--rotate`", inputs.timed("train", inputs.store, "-o", model, repeats=1)


def python(inputs):
    gallery, scan = lbp3d.Gallery(inputs.gallery), lbp3d.read_scan(inputs.frame)
    face, empty = lbp3d.normalize(scan), [lbp3d.read_scan(path) for path in inputs.no_faces.glob("*.png")]
    head = inputs.simulator.scan(0, 0).head
    points = np.random.default_rng(0).normal(size=(100_000, 3))
    ball = lbp3d.Scan(points=120 * points / np.linalg.norm(points, axis=1, keepdims=True))
    yield "`read_scan`, a PNG frame", best_time(partial(lbp3d.read_scan, inputs.frame))
    yield "`normalize`, a frame", best_time(partial(lbp3d.normalize, scan))
    yield f"`normalize`, a mesh of {len(head.points):,} points", best_time(partial(lbp3d.normalize, head))
    yield "`Gallery.identify`, a frame", best_time(partial(gallery.identify, scan))
    yield "`Gallery.identify`, a normalised face", best_time(partial(gallery.identify, face))
    slowest = max(best_time(partial(lbp3d.find_faces, frame), seconds=0) for frame in empty)
    yield f"`find_faces`, the slowest of {EMPTY_FRAMES} frames with no face", slowest
    yield "`find_faces`, 100,000 points with no face", best_time(partial(lbp3d.find_faces, ball))


def serve(inputs):
    import httpx

    token, camera = secrets.token_urlsafe(), lbp3d.read_scan(inputs.frame).camera
    command = [*LBP3D, "serve", "-g", inputs.gallery, "--port", "0"]
    environment = os.environ | {"LBP3D_TOKEN": token}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            address, headers = server.stdout.readline().split()[-1], {"Authorization": f"Bearer {token}"}
            with httpx.Client(base_url=address, headers=headers, timeout=60, trust_env=False) as client:
                files = {"scan": (inputs.frame.name, inputs.frame.read_bytes())}
                fields = {"camera": ",".join(map(str, camera.intrinsics))}
                seconds = best_time(
                    lambda: client.post("/identify", files=files, data=fields).raise_for_status()
                )
        finally:
            server.terminate()
    yield "`POST /identify` to `lbp3d serve`, a PNG frame", seconds


COMMANDS = {
    job.__name__: job for job in (demo, enroll, identify, watch, extract, evaluate, synth, finetune, train)
}
CALLS = {job.__name__: job for job in (python, serve)}


def main():
    names = [*COMMANDS, *CALLS]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"some of {', '.join(names)}")
    parser.add_argument("--face-model", type=Path, required=True, help="as made by `lbp3d pack`")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(names):
        parser.error(f"no such job: {', '.join(unknown)}")
    chosen = options.jobs or [name for name in names if name != "train"]
    with TemporaryDirectory() as folder:
        inputs = Inputs(Path(folder), options.face_model)
        if commands := [name for name in chosen if name in COMMANDS]:
            rows = (
                [f"`{name}`", label, f"{seconds:.1f}", f"{processor:.1f}"]
                for name in commands
                for label, (seconds, processor) in COMMANDS[name](inputs)
            )
            print_table(["Command", "Input", "Seconds", "Processor seconds"], rows)
        if calls := [CALLS[name] for name in chosen if name in CALLS]:
            rows = ([label, f"{1000 * seconds:.0f}"] for job in calls for label, seconds in job(inputs))
            print_table(["Call", "Milliseconds"], rows)


if __name__ == "__main__":
    main()

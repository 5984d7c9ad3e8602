"""Time each command as a whole process, on a small and a large input, beside the same job in `peer/`.

pip install open3d-cpu scikit-image
python benchmarks/commands.py --face-model ict-light.npz [COMMAND...]
"""

import argparse
import re
import resource
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from command_inputs import ENVIRONMENT, Inputs
from timing import print_table

from lbp3d.demo import SAMPLES
from lbp3d.parallel import cores

SMALL = {"people": 5, "each": 2, "frame": "256x256", "enrolled": 5, "meshes": 2}
LARGE = {"people": 50, "each": 4, "frame": "640x480", "enrolled": 5000, "meshes": 100}
# A few simulated scans show no face, such as those behind a sheet of paper.
LEAST_SHARE = 0.8


class Case(NamedTuple):
    """Each run starts in an empty folder.

    Attributes:
        ours, peer: the arguments after the command's name.
        proof, amount: a pattern in the output of both, whose numbers, or else matches, add up to `amount`.
        edited: our file and the peer's, of which a run gets a fresh copy called "edited.h5".
    """

    input: str
    ours: list
    peer: list
    proof: str
    amount: int = 1
    edited: tuple = (None, None)


def demo(_):
    yield Case("the 35 bundled scans", [], [SAMPLES, "demo"], "Picture: ")


def enroll(data):
    ours, peer = [data.dataset, "-g", "new.h5"], [data.dataset, "new.h5"]
    yield Case(data.label, ours, peer, r"Scans: (\d+) added", data.scans)


def identify(data):
    scans, amount = (data.dataset, data.scans) if data.people > SMALL["people"] else (data.fronts[0], 1)
    (ours, peer), label = data.galleries, f"{data.label if amount > 1 else 'one frame'}, {data.people} people"
    yield Case(label, [scans, "-g", ours], [scans, peer], r"\.png: \S+  \(", amount)


def verify(data):
    scans = data.fronts[:2]
    yield Case(f"2 frames of {data.size}", scans, scans, r"\(score ")


def gallery(data):
    (ours, peer), people = data.crowds, f"{data.enrolled:,} people"
    yield Case(f"list, {people}", ["list", ours], ["list", peer], r"person-\d+ +1", data.enrolled)
    for action, names, proof in (
        ("rename", ["person-1", "ada"], "Renamed"),
        ("remove", ["person-1"], "Removed"),
    ):
        words = [action, "edited.h5", *names]
        yield Case(f"{action}, {people}", words, words, proof, edited=data.crowds)


def calibrate(data):
    ours, peer = [data.dataset, "-o", "model.h5"], [data.dataset, "threshold.json"]
    yield Case(data.label, ours, peer, r"Calibrated on (\d+)", data.scans)


def extract(data):
    ours, peer = [data.dataset, "-o", "store.h5", "--rotate"], [data.dataset, "store.h5", "--rotate"]
    yield Case(f"{data.label}, 19 views each", ours, peer, r"([\d,]+) views of", 19 * data.scans)


def learning(data, small, large, *base):
    """Both take as many steps, of 256 images, for each of three streams."""
    (epochs, steps), (ours, peer) = large if data.people > SMALL["people"] else small, data.stores
    return Case(
        f"{19 * data.scans:,} views, {epochs * steps} steps",
        [ours, "-o", "model.h5", "--batch-size", 256, "--epochs", epochs, "--steps", steps],
        [peer, "model", epochs * steps, *base],
        r"Saved .* (\d+) people",
        data.people,
    )


def train(data):
    yield learning(data, (20, 5), (30, 15))


def finetune(data):
    yield learning(data, (4, 5), (8, 10), data.peer_model)


def evaluate(data):
    enrolled, probes = data.split
    ours, peer = ["--gallery", enrolled, "--probes", probes, "-o", "report"], [enrolled, probes, "report"]
    yield Case(f"{data.label}, with plots", ours, peer, r"Probes: (\d+)", data.scans - data.people)


def show(data):
    is_large = data.people > SMALL["people"]
    scans, label = (data.clip, "a clip of 30 frames") if is_large else (data.fronts[0], "one frame")
    yield Case(label, [scans, "-o", "stages.png"], [scans, "stages.png"], "the stages of")


def synth(data):
    peer = [data.face_model, "made", data.people, data.each, data.frame, data.seed]
    yield Case(data.label, ["-o", "made", *data.synth_options()], peer, r"(\d+) new scans", data.scans)


def pack(data):
    ours, peer = [data.checkout, "-o", "model.npz"], [data.checkout, "model.npz"]
    meshes = len(list(data.checkout.rglob("*.obj")))
    yield Case(f"{meshes} meshes", ours, peer, r"(\d+) identity modes", data.meshes)


def info(data):
    yield Case(f"a dataset of {data.label}", [data.dataset], [data.dataset], ": dataset")
    yield Case(f"a frame of {data.size}", data.fronts[:1], data.fronts[:1], "nose")
    yield Case(f"a store of {19 * data.scans:,} views", data.stores[:1], data.stores[1:], ": store")
    yield Case(f"a gallery of {data.enrolled:,}", data.crowds[:1], data.crowds[1:], ": gallery")


def usage(_):
    yield Case("", [], [], "calibrate")


COMMANDS = {
    cases.__name__: cases
    for cases in (
        demo,
        enroll,
        identify,
        verify,
        gallery,
        calibrate,
        extract,
        train,
        finetune,
        evaluate,
        show,
        synth,
        pack,
        info,
    )
} | {"--help": usage}


def children_time():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def run_once(words, case, edited, clock, environment=ENVIRONMENT):
    with tempfile.TemporaryDirectory() as folder:
        if edited:
            shutil.copy(edited, Path(folder, "edited.h5"))
        command, start = [sys.executable, "-m", *map(str, words)], clock()
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        seconds = clock() - start
    found = [text.replace(",", "") for text in re.findall(case.proof, done.stdout)]
    amount = sum(int(text) if text.isdigit() else 1 for text in found)
    if done.returncode > 1 or "Traceback" in done.stderr or amount < LEAST_SHARE * case.amount:
        sys.exit(f"{' '.join(command)} did {amount} of {case.amount}:\n{done.stdout}{done.stderr}")
    return seconds


def best_run(*arguments):
    """The shortest of up to seven runs, or of those that start within two seconds."""
    durations = []
    while len(durations) < 7 and sum(durations) < 2:
        durations.append(run_once(*arguments))
    return min(durations)


def row(name, case, clock, is_warm):
    ours = ["lbp3d", name, *case.ours], case, case.edited[0], clock
    with tempfile.TemporaryDirectory() as cache:
        environment = ENVIRONMENT | ({} if is_warm else {"NUMBA_CACHE_DIR": cache})
        first, later = run_once(*ours, environment), best_run(*ours, environment)
    peer = best_run(["peer", name, *case.peer], case, case.edited[1], clock)
    return (
        name,
        case.input,
        "–" if is_warm else f"{first:.2f}",
        f"{later:.2f}",
        f"{peer:.2f}",
        f"{peer / later:.1f}x",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="COMMAND", help="`help` stands for --help")
    parser.add_argument("--face-model", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**9))
    parser.add_argument("--cpu", action="store_true", help="count processor time, for a busy machine")
    parser.add_argument("--warm", action="store_true", help="leave out the first runs, which compile")
    parser.add_argument("--small", action="store_true", help="leave out the large inputs")
    given = parser.parse_args()
    names = [name for name in COMMANDS if name.lstrip("-") in given.names or not given.names]
    if len(names) < len(given.names):
        parser.error(f"choose from {', '.join(name.lstrip('-') for name in COMMANDS)}")
    clock = children_time if given.cpu else time.perf_counter
    print(f"Seconds{' of processor time' * given.cpu} on {cores()} cores, with seed {given.seed}.\n")
    with tempfile.TemporaryDirectory() as folder:
        sizes = [
            Inputs(Path(folder, str(place)), given.face_model.resolve(), given.seed + place, **size)
            for place, size in enumerate((SMALL, LARGE))
        ]
        rows = (
            row(name, case, clock, given.warm)
            for name in names
            for data in sizes[: 1 if given.small or name in ("demo", "--help") else 2]
            for case in COMMANDS[name](data)
        )
        print_table(["Command", "Input", "First run", "Later runs", "Peer", "Speed-up"], rows)


if __name__ == "__main__":
    main()

"""How the time and memory of `lbp3d extract` grow with ten times the scans, and the speed of stores.

python benchmarks/extract.py [--data DATASET] [--scans N]
"""

import argparse
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from timing import best_time, print_table

import lbp3d
from lbp3d._support.parallel import cores
from lbp3d.datasets import Entry, open_dataset
from lbp3d.readers import companion_files
from lbp3d.store.writer import StoreWriter

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from scan_writers import seen_by, write_frgc

SAMPLES = Path(lbp3d.__file__).parent / "data" / "samples"
FRGC_SCANS = 4007


def copy_dataset(entries: list[Entry], folder: Path, scans: int) -> Path:
    """Repeat the entries, and list them in a manifest: a known layout would skip the copies."""
    rows = ["path,person"]
    for index, entry in zip(range(scans), itertools.cycle(entries)):
        (folder / str(index)).mkdir(parents=True)
        for file in (entry.path, *companion_files(entry.path)):
            shutil.copy(file, folder / str(index))
        rows.append(f"{index}/{entry.path.name},person-{index // 8}")
    (folder / "list.csv").write_text("\n".join(rows))
    return folder / "list.csv"


def frgc_sized(folder: Path) -> list[Entry]:
    """A few simulated scans as FRGC has them: 640×480, in gzipped text, with a face that fills the frame."""
    entries = []
    for entry in open_dataset(SAMPLES / "gallery").entries[:2]:
        scan = seen_by(lbp3d.read_scan(entry.path), lbp3d.Camera(1200, 1200, 320, 240), 640, 480)
        scan.depth[:] += np.random.default_rng(0).normal(0, 0.3, scan.depth.shape)
        entries.append(Entry(write_frgc(folder / f"{entry.person}.abs.gz", scan), entry.person))
    return entries


def extract(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak MiB of a whole process."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "lbp3d", "extract", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    _, _, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if b" views of " not in process.communicate()[0]:
        sys.exit("extract made no store")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def extraction_rows(entries: list[Entry], work: Path, few: int) -> Iterator[list[object]]:
    store = work / "store.h5"
    frgc_entries = frgc_sized(work)
    extract(copy_dataset([*frgc_entries, *entries], work / "warm", 3), "-o", store, "--rotate")  # Compiles.
    small, large = (copy_dataset(entries, work / str(scans), scans) for scans in (few, 10 * few))
    frgc = copy_dataset(frgc_entries, work / "frgc", few)
    for label, dataset, options in [
        ("--rotate, FRGC's size", frgc, ["--overwrite", "--rotate"]),
        ("frontal view", small, ["--overwrite"]),
        ("frontal view", large, ["--overwrite"]),
        ("--rotate, one thread", small, ["--overwrite", "--rotate", "--jobs", 1]),
        ("--rotate", small, ["--overwrite", "--rotate"]),
        ("--rotate", large, ["--overwrite", "--rotate"]),
        ("--rotate, rerun with nothing new", large, ["--rotate"]),
    ]:
        seconds, memory = extract(dataset, "-o", store, *options)
        scans = len(lbp3d.Store(store).sources)
        scaled = f"{seconds / scans * FRGC_SCANS / 60:.1f}"
        size = f"{store.stat().st_size / 1e6:.0f}"
        yield [label, scans, f"{seconds:.1f}", f"{scans / seconds:.0f}", scaled, f"{memory:.0f}", size]


def store_rows(work: Path) -> Iterator[list[object]]:
    """Beside plain h5py, used as its manual shows: chunked datasets that grow, read by sorted indices."""
    store, faces = lbp3d.Store(work / "store.h5"), 1000
    image, record = store.images([0]), store.array("faces")[:1]

    def write() -> None:
        with StoreWriter(work / "ours.h5", store.recipe, overwrite=True) as writer:
            for index in range(faces):
                writer.add(str(index), str(index // 8), image, face=record)

    def write_plainly() -> None:
        rows = {name: store.array(name)[:1] for name in store.arrays}
        with h5py.File(work / "plain.h5", "w") as file:
            sets = {
                name: file.create_dataset(name, data=row, chunks=row.shape, maxshape=(None, *row.shape[1:]))
                for name, row in rows.items()
            }
            for index in range(faces):
                for name, dataset in sets.items():
                    dataset.resize(index + 1, axis=0)
                    dataset[index] = rows[name][0]
                file.flush()

    def row(label: str, count: int, ours: float, plain: float) -> list[object]:
        return [label, f"{count / ours:,.0f}", f"{count / plain:,.0f}", f"{plain / ours:.1f}x"]

    timed = partial(best_time, seconds=0.5, repeats=2)
    yield row("Write one face at a time", faces, timed(write), timed(write_plainly))
    store, rng = lbp3d.Store(work / "ours.h5"), np.random.default_rng(0)
    with h5py.File(work / "plain.h5") as file:
        depth, measured = file["depth"], file["measured"]

        def read_plainly() -> object:
            rows = np.sort(rng.choice(faces, 256, replace=False))
            return depth[rows], measured[rows]

        ours = timed(lambda: store.images(rng.choice(faces, 256, replace=False)))
        yield row("Read random batches of 256, from the page cache", 256, ours, timed(read_plainly))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SAMPLES, help="scans, repeated as often as needed")
    parser.add_argument("--scans", type=int, default=60, help="the smaller of the two sizes")
    arguments = parser.parse_args()
    print(f"Whole processes on {cores()} cores, with the kernels already compiled.\n")
    with tempfile.TemporaryDirectory() as folder:
        header = [
            "extract",
            "Scans",
            "Seconds",
            "Scans/s",
            f"Minutes for {FRGC_SCANS:,}",
            "Peak MiB",
            "Store MB",
        ]
        entries = open_dataset(arguments.data).entries
        print_table(header, extraction_rows(entries, Path(folder), arguments.scans))
        print_table(["Store", "Views/s", "Plain h5py", "Ratio"], store_rows(Path(folder)))


if __name__ == "__main__":
    main()

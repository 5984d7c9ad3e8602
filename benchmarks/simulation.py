"""The simulator's time-of-flight scans beside real ones.

python benchmarks/simulation.py [--data FOLDER]

FOLDER holds face-model/ict-light.npz, kinect-near and kinect-far. Only their gallery scans are read.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter
from timing import print_table

from lbp3d.face.normalize import normalize
from lbp3d.face.template import mean_depth
from lbp3d.readers import read_scan, scan_files
from lbp3d.recipe import Recipe
from lbp3d.synthetic import FaceModel, Settings, Simulator

RECIPE = Recipe(size=64, mm_per_pixel=2.5, centre_y=5)
STATISTICS = (
    "Noise before repair, mm",
    "Relief finer than 8 mm, RMS mm",
    "Distance from the mean face, RMS mm",
    "Eyes behind the mean face's, mm",
    "Left unlike right, RMS mm",
    "Measured share of the image, %",
)


def statistics(face):
    image = face.render(RECIPE)
    away = (image.depth - mean_depth(RECIPE))[12:52, 14:50]  # From the brows to the mouth.
    away = np.nan_to_num(away - np.nanmedian(away))
    eyes = away[6:11, np.r_[3:9, 27:33]].mean()
    relief = away - gaussian_filter(away, 8 / RECIPE.mm_per_pixel)
    return (
        face.noise,
        relief.std(),
        away.std(),
        eyes,
        (away - away[:, ::-1]).std(),
        100 * image.measured.mean(),
    )


def compare(model, gallery):
    real = [normalize(read_scan(path)) for path in scan_files([gallery])]
    distance = tuple(np.percentile([-face.pose[2, 3] for face in real], [5, 95]))
    simulator = Simulator(model, Settings(sensors=("tof",), distance=distance), seed=77)
    simulated = [normalize(s.scan, pose=s.pose) for s in (simulator.scan(person, 0) for person in range(300))]
    real, simulated = (np.array([statistics(face) for face in faces]).T for faces in (real, simulated))

    def spread(values):
        return "{:.1f} ({:.1f} to {:.1f})".format(*np.percentile(values, [50, 5, 95]))

    def covered(values, by):
        low, high = np.percentile(by, [1, 99])
        return f"{np.mean((low <= values) & (values <= high)):.0%}"

    print_table(
        [
            f"{gallery.parent.name}: median (5% to 95%)",
            "Real",
            "Simulated",
            "Real within the simulated 1% to 99%",
        ],
        (
            [name, spread(a), spread(b), covered(a, b)]
            for name, a, b in zip(STATISTICS, real, simulated, strict=True)
        ),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared" / "data")
    data = parser.parse_args().data
    model = FaceModel.load(data / "face-model" / "ict-light.npz")
    for name in ("kinect-near", "kinect-far"):
        compare(model, data / name / "gallery")


if __name__ == "__main__":
    main()

"""The bundled demo scans: `python -m lbp3d.synthetic.samples FACE_MODEL FOLDER` makes them again."""

import sys
from dataclasses import replace
from pathlib import Path

from lbp3d.synthetic.folder import camera_file, png_files, write_files
from lbp3d.synthetic.morphable import FaceModel
from lbp3d.synthetic.settings import Settings
from lbp3d.synthetic.simulator import Simulator

MEMBERS = ("ben", "ada", "cleo", "dev", "eva", "gia", "finn", "hugo")
STRANGERS = ("kai", "jon", "ivy")
_SEED = 424242  # Apart from the seeds of any training.
_SETTINGS = Settings(
    sensors=("tof",),
    device=77,  # Millimetre steps and mild biases.
    yaw=30,
    pitch=18,
    roll=10,
    occlusion=0,
    glasses=0,
    same_hair=1,
    background=0,
    distance=(680, 800),
    frame=(144, 176),
    color=True,
)


def write_samples(face_model: FaceModel, folder: Path) -> None:
    simulator = Simulator(face_model, _SETTINGS, _SEED)
    scans = {}
    for person, name in enumerate(MEMBERS):
        scans[f"gallery/{name}/front"] = simulator.scan(person, 0)
        scans |= {f"probes/{name}/{index}": simulator.scan(person, index) for index in (1, 2, 3)}
    for person, name in enumerate(STRANGERS, len(MEMBERS)):
        scans[f"strangers/{name}/1"] = simulator.scan(person, 1)
    for stem, simulated in scans.items():
        assert simulated.scan.color is not None
        coarse = replace(simulated.scan, color=simulated.scan.color & 0b11111100)  # A third smaller as PNG.
        write_files(folder, png_files(replace(simulated, scan=coarse), stem))
    for part in ("gallery", "probes", "strangers"):  # Each part still works when copied away alone.
        write_files(folder / part, camera_file(_SETTINGS))
    write_files(folder, camera_file(_SETTINGS))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    write_samples(FaceModel.load(sys.argv[1]), Path(sys.argv[2]))

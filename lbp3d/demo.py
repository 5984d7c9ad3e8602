"""The whole job on the bundled simulated scans."""

import shutil
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from lbp3d._support.files import replacing
from lbp3d._support.parallel import ordered_map
from lbp3d.errors import InputError
from lbp3d.face.clip import average_faces
from lbp3d.face.normalize import normalize
from lbp3d.face.stages import lit
from lbp3d.face.surface import Face
from lbp3d.matching.gallery import Gallery
from lbp3d.readers import scan_files
from lbp3d.readers.recordings.capture import USUAL_FRAME_RATE
from lbp3d.recipe import RECIPES
from lbp3d.scoring.answer import Identification
from lbp3d.synthetic import Settings
from lbp3d.synthetic.figures import figure_of
from lbp3d.synthetic.folder import camera_file, write_files
from lbp3d.synthetic.walks import Walker, Waypoint, record

SAMPLES = Path(__file__).parent / "data" / "samples"
GALLERY, PICTURE, WALK = "gallery.h5", "result.png", "walk"
_MARKER = ".lbp3d-demo"
_LEGEND = "Simulated visitors, each with an answer and a score: green is right, orange missed, red wrong"
_COLUMNS, _LINE, _TILE = 9, 22, RECIPES["deep"]
_CELL = _TILE.size + 8, _TILE.size + 2 * _LINE + 10

WALK_STORY = "Ada and a stranger walk up to the camera, and Ben crosses in front of both."
_WALK_SECONDS = 6
_WALK_CAMERA = Settings(("tof",), device=77, background=0, distance=(800, 800), frame=(400, 200))
# Each walker's face is made of these scans, none of which is enrolled.
_PATHS = {
    "probes/ada": [
        Waypoint(0, 300, 2000),
        Waypoint(1, 170, 950),
        Waypoint(1.6, 170, 950, yaw=-25, talking=6),
        Waypoint(2.2, 170, 950, yaw=25, talking=6),
        Waypoint(4.4, 170, 950),
        Waypoint(5.4, 850, 1000, yaw=110),
    ],
    "strangers/ivy": [
        Waypoint(0.8, -400, 2000),
        Waypoint(1.8, -250, 1000),
        Waypoint(3.5, -250, 1000, yaw=25, pitch=10),
        Waypoint(6, -200, 900, yaw=-20, talking=8),
    ],
    "probes/ben": [Waypoint(2.4, -550, 650, yaw=30), Waypoint(4.4, 550, 650, yaw=5)],
}


class Probe(NamedTuple):
    """A scan that was identified. `truth` is None for a stranger."""

    scan: Path
    truth: str | None
    face: Face
    answer: Identification

    @property
    def is_right(self) -> bool:
        return self.answer.identity == self.truth


def copy_samples(folder: Path, overwrite: bool = False) -> None:
    """Fill a new folder, or one that an earlier demo made."""
    if not overwrite and not (folder / _MARKER).exists() and folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder}: holds other files; choose another folder with -o, or pass --overwrite")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()
    for sample in filter(Path.is_file, SAMPLES.rglob("*")):
        copy = folder / sample.relative_to(SAMPLES)
        if overwrite or not copy.exists():
            with replacing(copy) as scratch:
                shutil.copyfile(sample, scratch)


def _samples(folder: Path, part: str) -> list[Path]:
    """The copies of the bundled scans, without any that the user has added since."""
    return [folder / scan.relative_to(SAMPLES) for scan in scan_files(SAMPLES / part)]


def enroll_members(folder: Path) -> Gallery:
    gallery = Gallery(folder / GALLERY)
    for outcome in gallery.enroll_many((scan.parent.name, scan) for scan in _samples(folder, "gallery")):
        if isinstance(outcome, InputError):
            raise outcome
    return gallery


def identify_probes(folder: Path, gallery: Gallery) -> list[Probe]:
    scans: list[tuple[Path, str | None]] = [(scan, scan.parent.name) for scan in _samples(folder, "probes")]
    scans += [(scan, None) for scan in _samples(folder, "strangers")]

    def identify(labelled: tuple[Path, str | None]) -> Probe:
        face = gallery.describer.face(labelled[0])
        return Probe(*labelled, face, gallery.identify(face))

    return list(ordered_map(identify, scans))


def record_walk(folder: Path, overwrite: bool = False) -> Path:
    """Simulate a recording of some of the people, as a folder of frames, unless an earlier demo has."""
    walk, camera = folder / WALK, camera_file(_WALK_CAMERA)
    if overwrite or not all((walk / name).exists() for name in camera):
        rng = np.random.default_rng(0)
        walkers = [
            Walker(figure_of(average_faces([*map(normalize, scan_files(SAMPLES / scans))]), rng), path)
            for scans, path in _PATHS.items()
        ]
        times = np.arange(0, _WALK_SECONDS, 1 / USUAL_FRAME_RATE)
        for number, frame in enumerate(record(walkers, times, _WALK_CAMERA)):
            assert frame.depth is not None
            millimetres = np.nan_to_num(frame.depth).round().astype(np.uint16)
            with replacing(walk / f"{number:03}.png") as scratch:
                Image.fromarray(millimetres).save(scratch, compress_level=1)
        write_files(walk, camera)  # Last, so that a walk that was cut short is made again.
    return walk


def draw(probes: list[Probe], path: Path) -> None:
    """Each visitor's normalised face, with the answer."""
    rows, (width, height) = -(-len(probes) // _COLUMNS), _CELL
    sheet = Image.new("RGB", (_COLUMNS * width, rows * height + 2 * _LINE), "white")
    write = partial(ImageDraw.Draw(sheet).text, font=ImageFont.load_default(15), anchor="mm")
    write((sheet.width / 2, _LINE), _LEGEND, "black")
    for place, probe in enumerate(probes):
        middle, top = place % _COLUMNS * width + width // 2, place // _COLUMNS * height + 3 * _LINE
        sheet.paste(
            Image.fromarray(lit(probe.face.render(_TILE).depth, _TILE)), (middle - _TILE.size // 2, top)
        )
        color = "green" if probe.is_right else "firebrick" if probe.answer.identity else "darkorange"
        write(
            (middle, top - _LINE / 2),
            f"{probe.answer.identity or 'unknown'}  {probe.answer.score:z.1f}",
            color,
        )
        write((middle, top + _TILE.size + _LINE / 2), f"truly {probe.truth or 'a stranger'}", "black")
    with replacing(path) as scratch:
        sheet.save(scratch, compress_level=1)

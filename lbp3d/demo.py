"""The whole job on the bundled simulated scans."""

import shutil
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from lbp3d._support.files import replacing
from lbp3d._support.parallel import ordered_map
from lbp3d.errors import InputError
from lbp3d.face.stages import lit
from lbp3d.face.surface import Face
from lbp3d.matching.gallery import Gallery
from lbp3d.readers import scan_files
from lbp3d.recipe import RECIPES
from lbp3d.scoring.answer import Identification

SAMPLES = Path(__file__).parent / "data" / "samples"
GALLERY, PICTURE = "gallery.h5", "result.png"
_MARKER = ".lbp3d-demo"
_LEGEND = "Simulated visitors, each with an answer and a score: green is right, orange missed, red wrong"
_COLUMNS, _LINE, _TILE = 9, 22, RECIPES["deep"]
_CELL = _TILE.size + 8, _TILE.size + 2 * _LINE + 10


class Visit(NamedTuple):
    """`truth` is None for a stranger."""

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


def receive_visitors(folder: Path, gallery: Gallery) -> list[Visit]:
    visitors: list[tuple[Path, str | None]] = [
        (scan, scan.parent.name) for scan in _samples(folder, "probes")
    ]
    visitors += [(scan, None) for scan in _samples(folder, "strangers")]

    def receive(visitor: tuple[Path, str | None]) -> Visit:
        face = gallery.describer.face(visitor[0])
        return Visit(*visitor, face, gallery.identify(face))

    return list(ordered_map(receive, visitors))


def draw(visits: list[Visit], path: Path) -> None:
    """Each visitor's normalised face, with the answer."""
    rows, (width, height) = -(-len(visits) // _COLUMNS), _CELL
    sheet = Image.new("RGB", (_COLUMNS * width, rows * height + 2 * _LINE), "white")
    write = partial(ImageDraw.Draw(sheet).text, font=ImageFont.load_default(15), anchor="mm")
    write((sheet.width / 2, _LINE), _LEGEND, "black")
    for place, visit in enumerate(visits):
        middle, top = place % _COLUMNS * width + width // 2, place // _COLUMNS * height + 3 * _LINE
        sheet.paste(
            Image.fromarray(lit(visit.face.render(_TILE).depth, _TILE)), (middle - _TILE.size // 2, top)
        )
        color = "green" if visit.is_right else "firebrick" if visit.answer.identity else "darkorange"
        write(
            (middle, top - _LINE / 2),
            f"{visit.answer.identity or 'unknown'}  {visit.answer.score:z.1f}",
            color,
        )
        write((middle, top + _TILE.size + _LINE / 2), f"truly {visit.truth or 'a stranger'}", "black")
    with replacing(path) as scratch:
        sheet.save(scratch, compress_level=1)

"""The whole job on the bundled simulated scans."""

import shutil
from pathlib import Path
from typing import NamedTuple

from lbp3d.errors import InputError
from lbp3d.face.surface import Face
from lbp3d.files import replacing
from lbp3d.matching.gallery import Gallery
from lbp3d.matching.matcher import Identification
from lbp3d.readers import scan_files
from lbp3d.recipe import RECIPES

SAMPLES = Path(__file__).parent / "data" / "samples"
GALLERY, PICTURE = "gallery.h5", "result.png"
_MARKER = ".lbp3d-demo"
_COLUMNS = 9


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
    faces = [gallery.describer.face(scan) for scan, _ in visitors]
    return [
        Visit(*visitor, face, gallery.identify(face)) for visitor, face in zip(visitors, faces, strict=True)
    ]


def draw(visits: list[Visit], path: Path) -> None:
    """Each visitor's normalised face, with the answer."""
    from matplotlib.figure import Figure

    from lbp3d.stages import lit

    recipe, rows = RECIPES["deep"], -(-len(visits) // _COLUMNS)
    figure = Figure(figsize=(1.5 * _COLUMNS, 1.9 * rows + 0.5), layout="constrained")
    figure.suptitle(
        "Simulated visitors, each with an answer and a score: green is right, orange missed, red wrong"
    )
    for place, visit in enumerate(visits, 1):
        axes = figure.add_subplot(rows, _COLUMNS, place)
        axes.imshow(lit(visit.face.render(recipe).depth, recipe))
        color = "tab:green" if visit.is_right else "tab:red" if visit.answer.identity else "tab:orange"
        axes.set_title(f"{visit.answer.identity or 'unknown'}  {visit.answer.score:z.1f}", color=color)
        axes.set(xticks=[], yticks=[], xlabel=f"truly {visit.truth or 'a stranger'}", frame_on=False)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=90)

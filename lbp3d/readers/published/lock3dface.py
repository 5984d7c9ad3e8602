"""Lock3DFace clips: PNG frames, with one landmark file for the first frame of each clip."""

from pathlib import Path

from lbp3d.readers.contents import Beside, Contents
from lbp3d.readers.formats import png
from lbp3d.readers.published.landmarks import numbered_landmark

_NOSE = 2


def beside(path: Path) -> Beside:
    if path.stem.lstrip("0") != "1":
        return Beside()
    clip = path.absolute().parent
    name = f"{clip.name[: -len('DEPTH')]}INFRARED.txt"
    labels = [above / "label" / "infrared" / name for above in clip.parents[:3]]
    return Beside(landmarks=[clip.with_name(name), *labels])


def read(path: Path, color: bool) -> Contents:
    depth = png.read(path, color).depth
    return Contents(depth=depth, unit=1.0, nose=numbered_landmark(beside(path).landmarks, _NOSE, 2))

"""Lock3DFace clips: PNG frames, with one landmark file for the first frame of each clip."""

from pathlib import Path

from lbp3d.readers import png
from lbp3d.readers.contents import Contents
from lbp3d.readers.landmarks import numbered_landmark

_NOSE = 2


def read(path: Path, color: bool) -> Contents:
    contents = png.read(path, color)
    contents.unit = 1.0
    if path.stem.lstrip("0") == "1":
        clip = path.absolute().parent
        name = f"{clip.name[: -len('DEPTH')]}INFRARED.txt"
        places = [clip.with_name(name), *(above / "label" / "infrared" / name for above in clip.parents[:3])]
        contents.nose = numbered_landmark(places, _NOSE, 2)
    return contents

"""EURECOM KinectFaceDB: a window of a Kinect frame, as text depth or as OBJ."""

import math
from contextlib import suppress
from pathlib import Path

import numpy as np

from lbp3d.geometry.camera import Camera
from lbp3d.readers.color import first_color
from lbp3d.readers.contents import Beside, Contents, Unusable, check_promise, damaged
from lbp3d.readers.decimals import parse_numbers
from lbp3d.readers.formats import obj, table
from lbp3d.readers.published.landmarks import numbered_landmark
from lbp3d.readers.text import read_text

_FRAME = Camera(575.816, 575.816, 320.0, 240.0)
_WINDOW = 256
_NOSE = 2


def beside(path: Path) -> Beside:
    def places(folder: str, name: str) -> list[Path]:
        return [path.with_name(name), *(above / folder / name for above in path.absolute().parents[1:3])]

    in_frame = places("Mark/MarkDepth", f"{path.stem}_Points_TXT.txt")
    in_space = places("Mark/Mark3DObj", f"{path.stem}_Points_OBJ.txt")
    return Beside(places("RGB", f"rgb{path.stem[len('depth') :]}.bmp"), in_frame + in_space)


def read(path: Path, color: bool) -> Contents:
    depth, left, top = _from_obj(path) if path.suffix.lower() == ".obj" else _from_text(path)
    camera = Camera(_FRAME.fx, _FRAME.fy, _FRAME.cx - left, _FRAME.cy - top)
    contents, places = Contents(depth=depth, camera=camera, unit=1.0), beside(path)
    if (mark := numbered_landmark(places.landmarks, _NOSE, 3)) is not None:
        # The OBJ's landmarks are points, with z negative; the others are a column, a row and a depth.
        contents.nose = (_FRAME.project(mark) if mark[2] < 0 else mark)[:2] - (left, top)
    if color:
        contents.color = first_color(places.color)
    return contents


def _from_text(path: Path) -> tuple[np.ndarray, float, float]:
    pixels = _listed_pixels(path)
    columns, rows, depths = pixels.T
    width = int((rows != rows[0]).argmax()) or len(rows)
    if width == _WINDOW:
        check_promise(_WINDOW**2, len(pixels), "pixels")
    across, down = columns[0] + np.arange(width), rows[0] + np.arange(len(pixels) // width)[:, None]
    if (
        len(pixels) % width
        or ((columns.reshape(-1, width) != across) | (rows.reshape(-1, width) != down)).any()
    ):
        raise damaged("does not list a whole window of pixels, row by row")
    return depths.reshape(-1, width), float(columns[0]), float(rows[0])


def _listed_pixels(path: Path) -> np.ndarray:
    with suppress(Unusable):  # A file as it was published needs none of the slower work of reading a table.
        text = read_text(path)
        is_whole = text.endswith(b"\n") and b"," not in text
        if is_whole and len(numbers := parse_numbers(text)) == 3 * _WINDOW**2:
            return numbers.reshape(-1, 3)
    pixels = table.read(path, color=False).points
    if pixels is None or np.isnan(pixels[:, 0]).all():
        raise damaged("is not lines of column, row and depth")
    return pixels[np.isfinite(pixels[:, 0])]


def _from_obj(path: Path) -> tuple[np.ndarray, float, float]:
    points = obj.read(path, color=False).points
    assert points is not None
    side = math.isqrt(len(points))
    if side**2 != len(points) or not side:
        raise damaged(f"has {len(points):,} vertices, which do not make a square window of pixels")
    seen = np.flatnonzero(np.isfinite(points).all(1) & (points[:, 2] < 0))
    offsets = _FRAME.project(points[seen])[:, :2] - np.stack([seen % side, seen // side], axis=1)
    left, top = np.median(offsets[:: 1 + len(seen) // 999], axis=0).round() if len(seen) else (0, 0)
    return -points[:, 2].reshape(side, side), float(left), float(top)

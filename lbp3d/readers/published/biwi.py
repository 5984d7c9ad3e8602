"""BIWI Kinect Head Pose depth: runs of empty and filled pixels, with the cameras in .cal files."""

from pathlib import Path

import numpy as np

from lbp3d._support.jit import kernel
from lbp3d.geometry.camera import Camera
from lbp3d.limits import MAX_PIXELS
from lbp3d.readers.color import first_color, sampled
from lbp3d.readers.contents import Beside, Contents, check_limit, damaged, reading
from lbp3d.readers.intrinsics import checked
from lbp3d.readers.text import first_file, numbers_in, read_sidecar

_KINECT = Camera(575.816, 575.816, 320.0, 240.0)


def beside(path: Path) -> Beside:
    photograph = path.with_name(f"{path.stem.rpartition('_')[0]}_rgb.png")
    return Beside([photograph], cameras=[path.with_name("depth.cal"), path.with_name("rgb.cal")])


def read(path: Path, color: bool) -> Contents:
    data = path.read_bytes()
    width, height = (int.from_bytes(data[start : start + 4], "little") for start in (0, 4))
    check_limit(width * height, MAX_PIXELS, "pixels")
    depth = np.zeros(width * height, np.uint16)
    if not depth.size or not _expand(np.frombuffer(data, "<u2", len(data) // 2), depth):
        raise damaged("its runs of pixels do not fill the frame")
    contents = Contents(depth=depth.reshape(height, width), unit=1.0)
    places = beside(path)
    if calibration := _calibration(places.cameras[0]):
        contents.camera = calibration[0]
    elif (width, height) == (640, 480):
        contents.camera = _KINECT
    if color and contents.camera and (calibration := _calibration(places.cameras[1])):
        photograph = first_color(places.color)
        if photograph is not None:
            points = contents.camera.unproject(np.where(depth, depth, np.nan).reshape(height, width))
            contents.color = _registered(points, photograph, *calibration)
    return contents


@kernel
def _expand(words: np.ndarray, depth: np.ndarray) -> bool:
    at, filled = 4, 0
    while filled < len(depth):
        if at + 4 > len(words):
            return False
        # Read as unsigned, a negative count overruns the frame.
        empty = int(words[at]) + 65536 * int(words[at + 1])
        full = int(words[at + 2]) + 65536 * int(words[at + 3])
        at, filled = at + 4, filled + empty
        if empty + full == 0 or filled + full > len(depth) or at + full > len(words):
            return False
        for i in range(full):
            depth[filled + i] = words[at + i] if words[at + i] < 32768 else 0
        at, filled = at + full, filled + full
    return True


def _calibration(place: Path) -> tuple[Camera, np.ndarray, np.ndarray] | None:
    if not (path := first_file([place])):
        return None
    with reading(path):
        numbers = np.array(numbers_in(read_sidecar(path)))
        if len(numbers) != 27:
            raise damaged(f"holds {len(numbers)} numbers instead of 27")
        return checked(numbers[[0, 4, 2, 5]].tolist()), numbers[13:22].reshape(3, 3), numbers[22:25]


def _registered(
    points: np.ndarray, photograph: np.ndarray, camera: Camera, rotation: np.ndarray, shift: np.ndarray
) -> np.ndarray:
    flip = np.array([1, -1, -1])  # BIWI has y down and z away.
    pixels = camera.project(((points * flip) @ rotation.T + shift) * flip) + 0.5
    return sampled(photograph, pixels[..., 0] / photograph.shape[1], pixels[..., 1] / photograph.shape[0])

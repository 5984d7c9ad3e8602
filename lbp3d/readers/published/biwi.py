"""BIWI Kinect Head Pose depth: runs of empty and filled pixels, with the cameras in .cal files."""

import struct
from pathlib import Path

import numpy as np

from lbp3d.geometry.camera import Camera
from lbp3d.readers.color import first_color, sampled
from lbp3d.readers.contents import Beside, Contents, damaged, decoding, reading
from lbp3d.readers.intrinsics import checked
from lbp3d.readers.text import first_file, numbers_in, read_sidecar

_KINECT = Camera(575.816, 575.816, 320.0, 240.0)
_TWO_COUNTS = struct.Struct("<II")
_LONGEST_SIDE = 4096


def beside(path: Path) -> Beside:
    photograph = path.with_name(f"{path.stem.rpartition('_')[0]}_rgb.png")
    return Beside([photograph], cameras=[path.with_name("depth.cal"), path.with_name("rgb.cal")])


def read(path: Path, color: bool) -> Contents:
    data = path.read_bytes()
    width, height = _TWO_COUNTS.unpack_from(data.ljust(_TWO_COUNTS.size))
    if not (0 < width <= _LONGEST_SIDE and 0 < height <= _LONGEST_SIDE):
        return Contents(headerless=data)  # Other programs give their frames such names too.
    depth = _expand(data, width * height)
    contents = Contents(depth=depth.reshape(height, width), unit=1.0)
    places = beside(path)
    if calibration := _calibration(places.cameras[0]):
        contents.camera = calibration[0]
    elif (width, height) == (640, 480):
        contents.camera = _KINECT
    if color and contents.camera and (calibration := _calibration(places.cameras[1])):
        photograph = first_color(places.color)
        if photograph is not None:
            points = contents.camera.unproject(np.where(depth > 0, depth, np.nan).reshape(height, width))
            contents.color = _registered(points, photograph, *calibration)
    return contents


def _expand(data: bytes, pixels: int) -> np.ndarray:
    depth = np.zeros(pixels, np.int16)
    at, done = _TWO_COUNTS.size, 0
    with decoding("BIWI frame"):
        while done < pixels:
            empty, filled = _TWO_COUNTS.unpack_from(data, at)
            start, done = done + empty, done + empty + filled
            if empty + filled == 0 or done > pixels:
                raise damaged("its runs of pixels do not fill the frame")
            depth[start:done] = np.frombuffer(data, "<i2", filled, at + _TWO_COUNTS.size)
            at += _TWO_COUNTS.size + 2 * filled
    return depth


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

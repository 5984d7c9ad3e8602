"""Choosing a frame's intrinsics: from what the user gave, a file beside the scan, or the frame's size."""

import os
from collections.abc import Sequence
from pathlib import Path

from lbp3d._support.files import PathLike
from lbp3d.geometry.camera import Camera
from lbp3d.readers.contents import Unusable, excerpt, reading
from lbp3d.readers.intrinsics import Intrinsics, checked, read_intrinsics
from lbp3d.readers.text import numbers_in

CameraLike = Camera | PathLike | Sequence[float]
CAMERA_FILES = ("camera.json", "camera.yaml", "camera.yml", "camera.JSON", "Camera.json", "CAMERA.JSON")


def _mode(width: int, height: int, f: float, *centre: float, unit: float | None = None) -> Intrinsics:
    return Intrinsics(Camera(f, f, *(centre or (width / 2, height / 2))), (width, height), True, unit)


# Nominal values: units of one model differ by a few percent. Each mode also serves its halves and doubles.
NAMED = {
    "kinect-v1": [_mode(640, 480, 575.816)],
    "kinect-v1-color": [_mode(640, 480, 525, 319.5, 239.5)],
    "tum-freiburg1": [Intrinsics(Camera(517.3, 516.5, 318.6, 255.3), (640, 480), True, 0.2)],
    "kinect-v2": [_mode(512, 424, 365.5, 254.9, 205.4)],
    "kinect-v2-color": [_mode(1920, 1080, 1060, 975.7, 546)],
    "azure-kinect": [_mode(640, 576, 504, 321, 329), _mode(1024, 1024, 504, 513, 509)],
    "azure-kinect-color": [_mode(1920, 1080, 919, 953, 552)],
    "realsense-d435": [_mode(640, 480, 384), _mode(848, 480, 424), _mode(1280, 720, 640)],
    "realsense-d435-color": [_mode(640, 480, 610, 323.5, 240.5), _mode(848, 480, 610), _mode(1280, 720, 915)],
    "realsense-d415": [_mode(640, 480, 600), _mode(848, 480, 600), _mode(1280, 720, 900)],
    "realsense-d405": [_mode(848, 480, 430, unit=0.1)],
    "realsense-l515": [_mode(640, 480, 460, unit=0.25)],
    "realsense-sr300": [_mode(640, 480, 473, 310, 245, unit=0.125)],
}
# Only these cameras make frames of these sizes. At 640×480, focal lengths run from 384 to 610.
_BY_SIZE = {
    (512, 424): "kinect-v2",
    (640, 576): "azure-kinect",
    (320, 288): "azure-kinect",
    (1024, 1024): "azure-kinect",
}
_HOW = "a camera file, four numbers fx,fy,cx,cy, or a name"


def intrinsics_for(width: int, height: int, given: CameraLike | None, scan: Path | None) -> Intrinsics:
    if given is None:
        given = (scan and _file_above(scan)) or _BY_SIZE.get((width, height))
    if given is None:
        remedy = "put a camera.json beside it, or pass --camera" if scan else "pass camera="
        raise Unusable(
            f"the camera of this {width}×{height} frame is unknown; "
            f"{remedy} with {_HOW} such as kinect-v1 or realsense-d435"
        )
    modes = _modes(given)
    for mode in sorted(modes, key=lambda mode: mode.size != (width, height)):
        if mode.size in (None, (width, height)):
            return mode
        if mode.resizable and (resized := mode.resized(width, height)):
            return resized
    sizes = " or ".join("{}×{}".format(*mode.size) for mode in modes if mode.size)
    remedy = "give the intrinsics of this size with --camera fx,fy,cx,cy"
    if resized := modes[0].resized(width, height):
        numbers = ",".join(f"{value:.6g}" for value in resized.camera.intrinsics)
        remedy = f"if the frame was resized, not cropped, pass --camera {numbers}"
    raise Unusable(f"is {width}×{height}, but {given} is for {sizes}; {remedy}")


def check_camera(given: CameraLike) -> None:
    """Refuse a bad camera once, before any scan is read."""
    with reading("--camera"):
        _modes(given)


def camera_file(given: CameraLike | None, scan: Path) -> Path | None:
    if given is None:
        return _file_above(scan)
    is_file = (
        isinstance(given, str | os.PathLike) and not _named(os.fspath(given)) and os.access(given, os.F_OK)
    )
    return Path(str(given)) if is_file else None


def _file_above(scan: Path) -> Path | None:
    for folder in Path(os.path.normpath(scan.absolute())).parents:
        for name in CAMERA_FILES:
            if os.access(place := f"{folder}{os.sep}{name}", os.F_OK):
                return Path(place)
    return None


def _modes(given: CameraLike) -> list[Intrinsics]:
    if isinstance(given, Camera):
        checked(list(given.intrinsics))
        return [Intrinsics(given)]
    if not isinstance(given, str | os.PathLike):
        return [Intrinsics.from_numbers(given)]
    text = os.fspath(given)
    if modes := _named(text):
        return modes
    if os.access(text, os.F_OK):
        return [read_intrinsics(Path(text))]
    if len(numbers := numbers_in(text)) == 4 and not any(map(str.isalpha, text)):
        return [Intrinsics(checked(numbers))]
    raise Unusable(f"there is no camera '{excerpt(text)}'; give {_HOW}: {', '.join(NAMED)}")


def _named(text: str) -> list[Intrinsics] | None:
    """Look a name up, whatever its case, its punctuation, and with or without "RealSense"."""
    return _BY_PLAIN_NAME.get(_plain(text))


def _plain(name: str) -> str:
    letters = "".join(filter(str.isalnum, name.lower())).replace("colour", "color")
    return letters.replace("realsense", "").replace("kinectv", "kinect")


_BY_PLAIN_NAME = {_plain(name): modes for name, modes in NAMED.items()}

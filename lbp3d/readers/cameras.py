"""Choosing a frame's camera: from what the user gave, a file beside the scan, or the frame's size."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from lbp3d._support.files import PathLike
from lbp3d.geometry.camera import Camera
from lbp3d.readers.camera_fields import modes_of
from lbp3d.readers.camera_files import read_camera_file
from lbp3d.readers.camera_models import BY_SIZE, NAMED, known_name
from lbp3d.readers.contents import Unusable, decoding, excerpt, reading
from lbp3d.readers.intrinsics import CameraMode, check_fits, checked, quarter_turned
from lbp3d.readers.text import numbers_in


class SdkIntrinsics(Protocol):
    """Such as `rs.intrinsics`, or a ROS `CameraInfo` message."""

    width: int
    height: int


CameraLike = Camera | PathLike | Sequence[float] | np.ndarray | Mapping[str, Any] | SdkIntrinsics
CAMERA_FILES = (
    "camera.json",
    "camera.yaml",
    "camera.yml",
    "camera.xml",
    "camera.JSON",
    "Camera.json",
    "CAMERA.JSON",
)
_HOW = "a camera file, four numbers fx,fy,cx,cy, or a name"
_RECTIFIED = re.compile(r"(?<![a-z])rect(ified)?(?![a-z])")  # as in ROS's topic image_rect_raw


class ChosenCamera(NamedTuple):
    """A frame's camera, why it was chosen, its usual millimetres a count, and its name if it has one."""

    camera: Camera
    reason: str
    unit: float | None = None
    name: str | None = None


def choose_camera(
    width: int, height: int, given: CameraLike | None, scan: Path | None = None, label: str = ""
) -> ChosenCamera:
    """The camera of a frame. `label` is its file name or its topic, which may say that it is rectified."""
    why = "as given"
    if given is None and scan:
        given, why = _file_above(scan), "the nearest camera file"
    if given is None:
        given, why = BY_SIZE.get((width, height)), f"the usual source of {width}×{height} frames"
    if given is None:
        remedy = "put a camera.json beside it, or pass --camera" if scan else "pass camera="
        raise Unusable(
            f"the camera of this {width}×{height} frame is unknown; "
            f"{remedy} with {_HOW} such as kinect-v1 or realsense-d435"
        )
    is_text = isinstance(given, str | os.PathLike)
    name = known_name(str(given)) if is_text else None
    called = name or (str(given) if is_text else "the camera")
    modes = _modes(given)
    if modes[0].rectified and _RECTIFIED.search(label.lower()):
        modes, why = [modes[0]._replace(camera=modes[0].rectified)], f"{why}, for rectified frames"
    if found := _at_size(modes, width, height):
        camera, unit = found
    elif found := _at_size(modes, height, width):
        camera, unit, why = quarter_turned(found[0], width, height), found[1], f"{why}, turned on its side"
    else:
        raise Unusable(f"is {width}×{height}, but {called} is for {_size_advice(modes, width, height)}")
    check_fits(camera, width, height)
    return ChosenCamera(camera, f"{called}, {why}" if is_text else why, unit, name)


def _at_size(modes: list[CameraMode], width: int, height: int) -> tuple[Camera, float | None] | None:
    for mode in sorted(modes, key=lambda mode: mode.size != (width, height)):
        if camera := mode.at_size(width, height):
            return camera, mode.unit
    return None


def _size_advice(modes: list[CameraMode], width: int, height: int) -> str:
    sizes = " or ".join("{}×{}".format(*mode.size) for mode in modes if mode.size)
    if not (resized := modes[0].resized(width, height)):
        return f"{sizes}; give the intrinsics of this size with --camera fx,fy,cx,cy"
    numbers = ",".join(f"{value:.6g}" for value in resized.intrinsics)
    remedy = f"a camera file with its lens and {numbers}" if resized.distortion else f"--camera {numbers}"
    return f"{sizes}; if the frame was resized, not cropped, pass {remedy}"


def frame_sizes(given: CameraLike | None, scan: Path | None) -> list[tuple[int, int]]:
    """The widths and heights that a scan's camera has, for a file that records none."""
    if given is None and scan:
        given = _file_above(scan)
    return [] if given is None else [mode.size for mode in _modes(given) if mode.size]


def check_camera(given: CameraLike) -> None:
    """Refuse a bad camera once, before any scan is read."""
    with reading("--camera"):
        _modes(given)


def camera_file(given: CameraLike | None, scan: Path) -> Path | None:
    if given is None:
        return _file_above(scan)
    is_file = (
        isinstance(given, str | os.PathLike) and not known_name(str(given)) and os.access(given, os.F_OK)
    )
    return Path(str(given)) if is_file else None


def _file_above(scan: Path) -> Path | None:
    for folder in Path(os.path.normpath(scan.absolute())).parents:
        for name in CAMERA_FILES:
            if os.access(place := f"{folder}{os.sep}{name}", os.F_OK):
                return Path(place)
    return None


def _modes(given: CameraLike) -> list[CameraMode]:
    if isinstance(given, Camera):
        checked(given.intrinsics)
        return [CameraMode(given)]
    if not isinstance(given, str | os.PathLike):
        with decoding("camera"):
            return modes_of(given)
    text = os.fspath(given)
    if name := known_name(text):
        return NAMED[name]
    if os.access(text, os.F_OK):
        return read_camera_file(Path(text))
    if len(numbers := numbers_in(text)) == 4 and not any(map(str.isalpha, text)):
        return [CameraMode(checked(numbers))]
    raise Unusable(f"there is no camera '{excerpt(text)}'; give {_HOW}: {', '.join(NAMED)}")

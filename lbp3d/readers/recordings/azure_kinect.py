"""The Matroska recordings of the Azure Kinect SDK, and of Orbbec's Femto cameras, through PyAV."""

import json
from collections.abc import Generator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from lbp3d._support.extras import require_extra
from lbp3d.limits import MAX_COLOR_PIXELS
from lbp3d.readers.contents import Contents, Unusable, check_limit
from lbp3d.readers.options import Reading
from lbp3d.readers.recordings.capture import Capture, Captures, depth_scan
from lbp3d.readers.recordings.registration import rigid_motion, with_color, with_nearest_color
from lbp3d.scan import Scan


def captures(path: Path, reading: Reading) -> Captures:
    require_extra("cameras", f"{path}: an Azure Kinect recording", "av")
    with _opened(path) as container:
        if _track(container, "DEPTH") is None:
            raise Unusable("has no DEPTH track; record it with k4arecorder, in a depth mode other than OFF")
        attached = (s.data for s in container.streams.attachments if s.name == "calibration.json")
        calibration = dict(json.loads(next(attached, b"{}").rstrip(b"\0")))
    with closing(_packets(path, "DEPTH")) as depths, closing(_packets(path, "COLOR")) as colors:
        for time, depth, color in with_nearest_color(depths, colors if reading.color else ()):
            yield Capture(time, partial(_scan, depth, color, calibration, reading))


def _opened(path: Path) -> Any:
    import av

    # The format is named, since FFmpeg would take a playlist in disguise and fetch what it lists.
    return av.open(str(path.absolute()), format="matroska")


def _track(container: Any, title: str) -> Any:
    return next((stream for stream in container.streams.video if stream.metadata.get("title") == title), None)


def _packets(path: Path, title: str) -> Generator[tuple[float, Any], None, None]:
    with _opened(path) as container:
        if track := _track(container, title):
            check_limit(track.codec_context.width * track.codec_context.height, MAX_COLOR_PIXELS, "pixels")
            for packet in container.demux(track):
                if packet.size:
                    yield float(packet.pts * packet.time_base), packet


def _scan(depth: Any, color: Any, calibration: dict[str, Any], reading: Reading, name: str) -> Scan:
    scan = depth_scan(
        Contents(depth=depth.decode()[0].to_ndarray(), unit=1), calibration or None, reading, name
    )
    if color is None or not calibration:
        return scan
    picture = color.decode()[0].to_ndarray(format="rgb24")
    cameras = calibration["CalibrationInformation"]["Cameras"]
    (place,) = (camera["Rt"] for camera in cameras if camera["Location"].endswith("PV0"))
    return with_color(scan, picture, calibration, rigid_motion(place["Rotation"], place["Translation"]))

"""RealSense cameras, and the recordings of their SDK, through pyrealsense2."""

import time
from collections.abc import Generator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lbp3d._support.extras import require_extra
from lbp3d.readers.contents import Contents, Unusable, damaged, excerpt
from lbp3d.readers.options import Reading
from lbp3d.readers.recordings.capture import Capture, Captures, depth_scan
from lbp3d.readers.recordings.registration import rigid_motion, with_color
from lbp3d.scan import Scan

_PATIENCE = 3.0  # Seconds without a frame, after which a camera counts as lost. Some take two to start.
_RETRY = 1.0  # Seconds between attempts to start a lost camera.
_POLL_MS, _MOST_EMPTY_POLLS = 100, 100  # A recording that is silent for ten seconds has stalled.


def live_captures(serial: str | None, reading: Reading) -> Captures:
    """The SDK keeps only the newest frame, so a slow reader skips frames and never falls behind."""
    require_extra("cameras", "a RealSense camera", "pyrealsense2")
    try:
        pipeline = _started(serial, reading)
    except RuntimeError as error:
        raise Unusable(
            f"cannot be started ({excerpt(str(error))}); plug it in, and close other programs that use it"
        ) from None
    while True:
        try:
            with suppress(RuntimeError):  # The SDK's one error, for a timeout and for a pulled cable alike.
                while True:
                    frames = pipeline.wait_for_frames(round(1000 * _PATIENCE))
                    # The camera's own clock starts again when it is plugged in again.
                    yield Capture(time.monotonic(), partial(_scan, frames, reading))
        finally:
            with suppress(RuntimeError):
                pipeline.stop()
        pipeline = None
        while pipeline is None:
            yield None
            time.sleep(_RETRY)
            with suppress(RuntimeError):
                pipeline = _started(serial, reading)


def recorded_captures(path: Path, reading: Reading) -> Captures:
    require_extra("cameras", f"{path}: a RealSense recording", "pyrealsense2")
    # On a busy machine, the SDK can run through a short file before it is ready to deliver, and then stall.
    for _ in range(2):
        if (yield from _played(path, reading)):
            return


def _played(path: Path, reading: Reading) -> Generator[Capture, None, bool]:
    """Returns whether it gave any frame."""
    import pyrealsense2 as rs

    pipeline, config = rs.pipeline(rs.context()), rs.config()
    config.enable_device_from_file(str(path), repeat_playback=False)
    _choose_streams(pipeline, config, reading)
    playback = config.resolve(pipeline).get_device().as_playback()
    playback.set_real_time(False)  # Before the start, so that no frame is skipped.
    pipeline.start(config)
    try:
        latest, empty_polls = None, 0
        while empty_polls < _MOST_EMPTY_POLLS:
            has_ended = playback.current_status() == rs.playback_status.stopped
            has_frames, frames = pipeline.try_wait_for_frames(_POLL_MS)
            if not has_frames and has_ended:
                return latest is not None
            empty_polls = 0 if has_frames else empty_polls + 1
            # A depth frame comes again with each new colour frame.
            if has_frames and (depth := frames.get_depth_frame()) and depth.frame_number != latest:
                latest = depth.frame_number
                yield Capture(depth.timestamp / 1000, partial(_scan, frames, reading))
        if latest is not None:
            raise damaged("stops playing before its end")
        return False
    finally:
        pipeline.stop()


def _started(serial: str | None, reading: Reading) -> Any:
    import pyrealsense2 as rs

    context = rs.context()
    connected = [device.get_info(rs.camera_info.serial_number) for device in context.query_devices()]
    if not connected or serial not in (None, *connected):  # The pipeline would wait 15 seconds for it.
        raise RuntimeError(f"cameras connected: {', '.join(connected) or 'none'}")
    pipeline, config = rs.pipeline(context), rs.config()
    if serial:
        config.enable_device(serial)
    _choose_streams(pipeline, config, reading)
    pipeline.start(config)
    return pipeline


def _choose_streams(pipeline: Any, config: Any, reading: Reading) -> None:
    import pyrealsense2 as rs

    config.enable_stream(rs.stream.depth)
    if not reading.color:
        return
    for layout in (rs.format.rgb8, rs.format.bgr8):
        config.enable_stream(rs.stream.color, format=layout, framerate=0)
        if config.can_resolve(pipeline):
            return
    config.disable_stream(rs.stream.color)


def _scan(frames: Any, reading: Reading, name: str) -> Scan:
    import pyrealsense2 as rs

    depth, color = frames.get_depth_frame(), frames.get_color_frame()
    contents = Contents(depth=np.asarray(depth.get_data()), unit=1000 * depth.get_units())
    scan = depth_scan(contents, _intrinsics(depth), reading, name)
    if not color:
        return scan
    picture = np.asarray(color.get_data())[..., :: -1 if color.profile.format() == rs.format.bgr8 else 1]
    extrinsics = depth.profile.get_extrinsics_to(color.profile)
    by_rows = np.reshape(extrinsics.rotation, (3, 3)).T
    return with_color(scan, picture, _intrinsics(color), rigid_motion(by_rows, extrinsics.translation))


def _intrinsics(frame: Any) -> Any:
    return frame.profile.as_video_stream_profile().intrinsics

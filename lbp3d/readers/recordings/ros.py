"""ROS 1 bags, ROS 2 bags and MCAP files, through rosbags: finding the depth, its camera and its colour."""

import re
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lbp3d._support.extras import require_extra
from lbp3d.readers.contents import Unusable, damaged, excerpt
from lbp3d.readers.options import Reading
from lbp3d.readers.recordings import ros_images
from lbp3d.readers.recordings.capture import Capture, Captures, depth_scan
from lbp3d.readers.recordings.registration import rigid_motion, with_color, with_nearest_color
from lbp3d.scan import Scan

_IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
# Images that have the encodings of depth and are something else.
_NOT_DEPTH = re.compile(r"(?<![a-z])(ir|infra\w*|confidence|disparity|amplitude)(?![a-z])")
_ALIGNED = re.compile("aligned|_to_|registered")
_TRANSPORT = re.compile("/compressed(Depth)?$")


class _Bag:
    """A bag's messages, decoded as the standard types. Its own type definitions would be compiled to code."""

    def __init__(self, path: Path) -> None:
        require_extra("cameras", f"{path}: a bag", "rosbags")
        from rosbags import rosbag1, rosbag2
        from rosbags.typesys import Stores, get_types_from_msg, get_typestore

        is_ros1 = path.suffix.lower() == ".bag" and not path.is_dir()
        self._reader: Any = rosbag1.Reader(path) if is_ros1 else rosbag2.Reader(path)
        types = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.LATEST)
        types.register(
            get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage")
        )
        self._decode = types.deserialize_ros1 if is_ros1 else types.deserialize_cdr
        self._reader.open()
        self.types: dict[str, str] = {link.topic: link.msgtype for link in self._reader.connections}

    def close(self) -> None:
        self._reader.close()

    def messages(self, topic: str | None) -> Iterator[tuple[float, Any]]:
        """Each message of a topic, or None for a damaged one, with its time in seconds.

        That is the time in its header, or else when it was recorded.
        """
        from rosbags.serde import SerdeError

        links = [link for link in self._reader.connections if link.topic == topic]
        for link, recorded, data in self._reader.messages(links) if links else ():
            try:
                message = self._decode(data, link.msgtype)
            except SerdeError:
                message = None
            stamp = message.header.stamp if hasattr(message, "header") else None
            yield (stamp and stamp.sec + stamp.nanosec / 1e9) or recorded / 1e9, message

    def first_messages(self, *types: str) -> dict[str, Any]:
        """The first message of each topic of these types."""
        return {
            topic: first
            for topic, kind in self.types.items()
            if kind in types
            and (first := next((message for _, message in self.messages(topic) if message), None))
        }


def is_from_realsense_sdk(path: Path) -> bool:
    """The RealSense SDK records in ROS's containers, with topics of its own."""
    with closing(_Bag(path)) as bag:
        return "/file_version" in bag.types


def captures(path: Path, reading: Reading, topic: str | None) -> Captures:
    # Colour has a reader to itself, so that each of the two moves through the file at its own pace.
    with closing(_Bag(path)) as bag, closing(_Bag(path)) as color_bag:
        images, infos = bag.first_messages(*_IMAGES), bag.first_messages(_CAMERA_INFO)
        topic = _depth_topic(images, topic, reading.color)
        camera = _camera_info(topic, images[topic], infos) if reading.camera is None else None
        color_topic = _color_topic(images, topic) if reading.color else None
        if color_topic:
            color_camera = _camera_info(color_topic, images[color_topic], infos)
            motion = _motion_between(bag, images[topic].header.frame_id, images[color_topic].header.frame_id)

        def decode(depth: Any, color: Any, name: str) -> Scan:
            if depth is None:
                raise damaged("is not a readable message")
            scan = depth_scan(ros_images.depth_of(depth), camera, reading, name, topic)
            if color is None:
                return scan
            return with_color(scan, ros_images.picture_of(color), color_camera, motion, str(color_topic))

        for time, depth, color in with_nearest_color(bag.messages(topic), color_bag.messages(color_topic)):
            yield Capture(time, partial(decode, depth, color))


def _depth_topic(images: dict[str, Any], given: str | None, wants_color: bool) -> str:
    topics = [topic for topic, image in images.items() if ros_images.is_depth(image)]
    if given is not None:
        if given not in topics:
            raise Unusable(f"has no depth on {given}; choose among: {_listed(topics)}")
        return given

    def preference(topic: str) -> tuple[bool, ...]:
        # Aligning depth to colour resamples it, so it is worth having only for the colour.
        is_aligned = bool(_ALIGNED.search(topic))
        return "depth" in topic, is_aligned == wants_color, "rect" in topic, not _TRANSPORT.search(topic)

    topics = [topic for topic in topics if not _NOT_DEPTH.search(topic)]
    if not topics:
        raise Unusable(
            f"has no depth images (its image topics: {_listed(list(images))}); record a depth topic"
        )
    best = [topic for topic in topics if preference(topic) == max(map(preference, topics))]
    if len(best) > 1:
        raise Unusable(f"has several depth topics ({_listed(best)}); choose one with --topic")
    return best[0]


def _color_topic(images: dict[str, Any], depth_topic: str) -> str | None:
    """The colour in the depth's own frame of reference, or else with the most similar name."""

    def preference(topic: str) -> tuple[bool, bool, int]:
        same_frame = images[topic].header.frame_id == images[depth_topic].header.frame_id
        shared_words = set(topic.split("/")) & set(depth_topic.split("/")[:-1])
        return same_frame, bool(re.search("colou?r|rgb", topic)), len(shared_words)

    return max(
        (topic for topic in images if ros_images.is_color(images[topic])), key=preference, default=None
    )


def _camera_info(topic: str, image: Any, infos: dict[str, Any]) -> Any:
    """The camera_info beside the image's topic, or else one with the image's frame of reference."""
    beside = _TRANSPORT.sub("", topic).rpartition("/")[0] + "/camera_info"
    in_same_frame = (info for info in infos.values() if info.header.frame_id == image.header.frame_id)
    info = infos.get(beside) or next(in_same_frame, None)
    if info is None:
        raise Unusable(f"has no {excerpt(beside)}; record it too, or for depth alone pass --camera")
    return info


def _motion_between(bag: _Bag, source: str, target: str) -> np.ndarray:
    """The rigid motion from one frame of reference to another, by way of their common root in /tf_static."""
    from scipy.spatial.transform import Rotation

    links = {
        link.child_frame_id.lstrip("/"): link
        for _, message in bag.messages("/tf_static")
        if message
        for link in message.transforms
    }

    def to_root(frame: str) -> tuple[str, np.ndarray]:
        motion, unused = np.eye(4), dict(links)
        while link := unused.pop(frame.lstrip("/"), None):
            turn, shift = link.transform.rotation, link.transform.translation
            rotation = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()
            frame, motion = link.header.frame_id, rigid_motion(rotation, [shift.x, shift.y, shift.z]) @ motion
        return frame.lstrip("/"), motion

    (source_root, from_source), (target_root, from_target) = to_root(source), to_root(target)
    if source_root != target_root:
        raise Unusable(
            f"does not say where {excerpt(target)} is from {excerpt(source)}; "
            "record /tf_static or depth aligned to colour, or leave out --color"
        )
    return np.linalg.inv(from_target) @ from_source


def _listed(topics: list[str]) -> str:
    return ", ".join(map(excerpt, topics[:8])) or "none"

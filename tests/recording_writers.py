"""Real containers of frames, written with the libraries that read them."""

import json
import struct
import time
import zipfile
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from io import BytesIO

import numpy as np
from PIL import Image

from lbp3d import Camera


def encoded(pixels, kind):
    buffer = BytesIO()
    Image.fromarray(pixels).save(buffer, kind, quality=95)
    return buffer.getvalue()


def write_folder(folder, depths, camera):
    folder.mkdir()
    (folder / "camera.json").write_text(
        json.dumps(dict(zip(("fx", "fy", "cx", "cy"), camera.intrinsics, strict=True)))
    )
    for number, depth in enumerate(depths):
        Image.fromarray(depth.astype(np.uint16)).save(folder / f"frame{number}.png", compress_level=1)
    return folder


def write_r3d(path, depths, camera, pictures=(), **metadata):
    """Depth in millimetres. As in the app, the camera is given for pictures of twice the depth's size."""
    import liblzfse

    height, width = depths[0].shape
    by_columns = [2 * camera.fx, 0, 0, 0, 2 * camera.fy, 0, 2 * camera.cx + 0.5, 2 * camera.cy + 0.5, 1]
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "metadata", json.dumps({"K": by_columns, "w": 2 * width, "h": 2 * height} | metadata)
        )
        for number, depth in reversed(list(enumerate(depths))):
            whole = isinstance(depth, np.ndarray)
            data = liblzfse.compress((depth / 1000).astype("<f4").tobytes()) if whole else depth
            archive.writestr(f"rgbd/{number}.depth", data)
        for number, picture in enumerate(pictures):
            archive.writestr(f"rgbd/{number}.jpg", encoded(picture, "JPEG"))
    return path


def azure_camera(location, camera, size, translation=(0, 0, 0)):
    """An entry of calibration.json, from a camera at the sensor's full size."""
    k1, k2, p1, p2, k3, k4, k5, k6 = camera.distortion or [0] * 8
    pinhole = np.divide([camera.cx + 0.5, camera.cy + 0.5, camera.fx, camera.fy], size * 2).tolist()
    return {
        "Location": f"CALIBRATION_CameraLocation{location}",
        "SensorWidth": size[0],
        "SensorHeight": size[1],
        "Intrinsics": {
            "ModelParameterCount": 14,
            "ModelParameters": [*pinhole, k1, k2, k3, k4, k5, k6, 0, 0, p2, p1],
            "ModelType": "CALIBRATION_LensDistortionModelBrownConrady",
        },
        "Rt": {"Rotation": np.eye(3).ravel().tolist(), "Translation": list(translation)},
    }


def write_mkv(path, depths, cameras, pictures=()):
    """As k4arecorder does: Motion JPEG, then depth and infrared as raw big-endian grey, at 15 Hz."""
    import av

    tracks = [("COLOR", "mjpeg", "yuvj422p", pictures), ("DEPTH", "rawvideo", "gray16be", depths)]
    tracks.append(("IR", "rawvideo", "gray16be", [depth * 0 + 7 for depth in depths]))
    with av.open(str(path), "w", options={"allow_raw_vfw": "1", "write_crc32": "0"}) as container:
        streams = []
        for title, codec, layout, frames in tracks:
            if len(frames):
                stream = container.add_stream(codec, 15)
                stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
                stream.codec_context.pix_fmt, stream.metadata["title"] = layout, title
                streams.append((stream, frames))
        if cameras:
            calibration = json.dumps({"CalibrationInformation": {"Cameras": cameras}}).encode()
            container.add_attachment("calibration.json", "application/octet-stream", calibration)
        for number in range(max(len(depths), len(pictures))):
            for stream, frames in streams:
                pixels = frames[number] if frames[number].ndim == 3 else frames[number].astype(np.uint16)
                frame = av.VideoFrame.from_ndarray(pixels, "rgb24" if pixels.ndim == 3 else "gray16be")
                frame.pts, frame.time_base = number, Fraction(1, 15)
                container.mux(stream.encode(frame))
        for stream, _ in streams:
            container.mux(stream.encode())
    # FFmpeg leaves out the four letters that follow a raw track's planes and bits.
    path.write_bytes(path.read_bytes().replace(b"\1\0\x10\0\0\0\0\0", b"\1\0\x10\0b16g", 2))
    return path


class BagWriter:
    """Writes a ROS 1 bag to `name`.bag, or else a ROS 2 bag's folder with SQLite or MCAP storage."""

    def __init__(self, path, storage="SQLITE3"):
        from rosbags import rosbag1, rosbag2
        from rosbags.typesys import Stores, get_types_from_msg, get_typestore

        self.is_ros1 = path.suffix == ".bag"
        self.store = get_typestore(Stores.ROS1_NOETIC if self.is_ros1 else Stores.LATEST)
        self.store.register(
            get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage")
        )
        plugin = rosbag2.StoragePlugin[storage]
        self.writer = (
            rosbag1.Writer(path) if self.is_ros1 else rosbag2.Writer(path, version=9, storage_plugin=plugin)
        )
        self.connections = {}

    def __enter__(self):
        self.writer.open()
        return self

    def __exit__(self, *_):
        self.writer.close()

    def new(self, kind, *values, **fields):
        package, name = kind.split("/")
        return self.store.types[f"{package}/msg/{name}"](*values, **fields)

    def header(self, seconds, frame):
        stamp = self.new("builtin_interfaces/Time", int(seconds), round(seconds % 1 * 1e9))
        return self.new("std_msgs/Header", *[0] * self.is_ros1, stamp, frame)

    def write(self, topic, seconds, message, cut_short=False):
        kind = message.__msgtype__
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(topic, kind, typestore=self.store)
        data = (self.store.serialize_ros1 if self.is_ros1 else self.store.serialize_cdr)(message, kind)
        self.writer.write(
            self.connections[topic], round((seconds + 0.5) * 1e9), data[:40] if cut_short else data
        )

    def image(self, topic, seconds, pixels, encoding, frame="depth", padding=0, cut_short=False):
        rows = np.pad(pixels.reshape(len(pixels), -1).view(np.uint8), [(0, 0), (0, padding)])
        big_endian = int(pixels.dtype.byteorder == ">")
        fields = (*pixels.shape[:2], encoding, big_endian, rows.shape[1], rows.ravel())
        self.write(
            topic, seconds, self.new("sensor_msgs/Image", self.header(seconds, frame), *fields), cut_short
        )

    def compressed(self, topic, seconds, data, kind, frame="depth"):
        fields = (self.header(seconds, frame), kind, np.frombuffer(data, np.uint8))
        self.write(topic, seconds, self.new("sensor_msgs/CompressedImage", *fields))

    def camera_info(self, topic, camera, shape, frame="depth", rectified=None):
        def matrix(camera):
            return np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1.0]])

        lens = np.array(camera.distortion[:5] or [0.0] * 5)
        projection = np.pad(matrix(rectified or camera), [(0, 0), (0, 1)])
        matrices = (lens, matrix(camera).ravel(), np.eye(3).ravel(), projection.ravel())
        region = self.new("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        fields = (self.header(100, frame), *shape, "plumb_bob", *matrices, 0, 0, region)
        self.write(topic, 100, self.new("sensor_msgs/CameraInfo", *fields))

    def static_transform(self, parent, child, metres, quaternion):
        shift, turn = (
            self.new("geometry_msgs/Vector3", *metres),
            self.new("geometry_msgs/Quaternion", *quaternion),
        )
        transform = self.new("geometry_msgs/Transform", shift, turn)
        link = self.new("geometry_msgs/TransformStamped", self.header(100, parent), child, transform)
        self.write("/tf_static", 100, self.new("tf2_msgs/TFMessage", [link]))


def compressed_depth(depth):
    """What compressed_depth_image_transport makes of counts, or of float metres, which it inverts."""
    if depth.dtype.kind != "f":
        return struct.pack("<iff", 0, 0, 0) + encoded(depth, "PNG")
    numerator, offset = 10100.0, -1009.0
    with np.errstate(divide="ignore"):
        inverse = np.where(depth > 0, numerator / depth + offset, 0).round().astype(np.uint16)
    return struct.pack("<iff", 0, numerator, offset) + encoded(inverse, "PNG")


class SoftwareCamera:
    """A RealSense software device, with depth in counts of `unit` millimetres, and optionally BGR colour."""

    def __init__(self, camera: Camera, shape, unit, depth_to_color=None):
        import pyrealsense2 as rs

        self.device, self.unit, self.sent = rs.software_device(), unit, 0
        self.device.register_info(rs.camera_info.serial_number, "123")
        kinds = [
            ("Stereo Module", rs.stream.depth, rs.format.z16, 2),
            ("RGB Camera", rs.stream.color, rs.format.bgr8, 3),
        ]
        self.streams = []
        for name, kind, layout, size in kinds[: 1 if depth_to_color is None else 2]:
            lens, stream = rs.intrinsics(), rs.video_stream()
            lens.fx, lens.fy, lens.ppx, lens.ppy = camera.intrinsics
            lens.height, lens.width = stream.height, stream.width = shape
            lens.model = rs.distortion.brown_conrady
            stream.type, stream.uid, stream.fps, stream.bpp = kind, len(self.streams), 30, size
            stream.fmt, stream.intrinsics = layout, lens
            sensor = self.device.add_sensor(name)
            self.streams.append((sensor, sensor.add_video_stream(stream, True)))
        self.streams[0][0].add_read_only_option(rs.option.depth_units, unit / 1000)
        if depth_to_color is not None:
            place = rs.extrinsics()
            place.rotation, place.translation = depth_to_color[:3, :3].T.ravel(), depth_to_color[:3, 3] / 1000
            self.streams[0][1].register_extrinsics_to(self.streams[1][1], place)

    def send(self, depth, picture=None):
        import pyrealsense2 as rs

        self.sent += 1
        images = [
            (depth / self.unit).round().astype(np.uint16),
            None if picture is None else picture[..., ::-1].copy(),
        ]
        for (sensor, profile), pixels in zip(self.streams, images, strict=False):
            frame = rs.software_video_frame()
            frame.pixels, frame.stride, frame.bpp = pixels, pixels.strides[0], pixels.strides[1]
            frame.timestamp, frame.frame_number = 5000 + self.sent * 1000 / 30, self.sent
            frame.domain, frame.depth_units = rs.timestamp_domain.hardware_clock, self.unit / 1000
            frame.profile = profile.as_video_stream_profile()
            sensor.on_video_frame(frame)

    @contextmanager
    def recording(self, path):
        import pyrealsense2 as rs

        recorder = rs.recorder(str(path), self.device)
        with ExitStack() as stack:
            for sensor, profile in self.streams:
                sensor.open(profile)
                stack.callback(sensor.close)
                sensor.start(lambda frame: None)
                stack.callback(sensor.stop)
            yield
            time.sleep(0.2)
        del recorder

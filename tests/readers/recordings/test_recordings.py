"""Each kind of source, on a real container, brings its own camera, unit, times and colour."""

import sys
import time

import numpy as np
import pytest
from recording_writers import (
    BagWriter,
    SoftwareCamera,
    azure_camera,
    compressed_depth,
    encoded,
    write_folder,
    write_mkv,
    write_r3d,
)
from scipy.spatial.transform import Rotation

from lbp3d import Camera, InputError
from lbp3d.readers.options import Reading
from lbp3d.readers.recordings import Frame, is_recording, open_source, realsense

CAMERA, SHAPE = Camera(100, 102, 47, 31), (64, 96)
WITH_COLOR = Reading(color=True)
# From the depth camera to a colour camera 50 mm aside and turned by 4°, with y down and z away.
TO_COLOR = np.eye(4)
TO_COLOR[:3, :3], TO_COLOR[0, 3] = Rotation.from_euler("y", 4, degrees=True).as_matrix(), 50


def wall(number, shape=SHAPE):
    """A wall that comes a centimetre nearer in each frame, with a hole in its top left corner."""
    depth = np.full(shape, 800 - 10 * number, np.uint16)
    depth[:2, :3] = 0
    return depth


WALLS = [wall(number) for number in range(12)]


def stripe(camera, shape, to_color, distance=800):
    """The picture of a blue wall, which is red to the right of the depth camera's axis."""
    x, _, z, _ = to_color @ [0, 0, distance, 1]
    is_red = np.arange(shape[1]) > camera.cx + camera.fx * x / z
    return np.where(is_red[None, :, None], [250, 0, 0], [0, 0, 250]).repeat(shape[0], 0).astype(np.uint8)


def read(path, reading=Reading(), **options):  # noqa: B008
    with open_source(path, reading, **options) as source:
        assert not source.is_live
        return list(source.frames_and_errors())


def distances(frames):
    return [round(float(np.nanmedian(f.scan.depth))) if isinstance(f, Frame) else None for f in frames]


def check_walls(frames, period):
    assert distances(frames) == list(range(800, 680, -10))
    assert [frame.number for frame in frames] == list(range(12))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(12) * period, abs=1e-3)
    assert frames[0].scan.camera.intrinsics == pytest.approx(CAMERA.intrinsics)
    assert (np.isnan(frames[0].scan.depth) == (WALLS[0] == 0)).all()


def check_registered(scan):
    row, column = round(scan.camera.cy), round(scan.camera.cx)
    assert scan.color[row, column - 2].tolist() == pytest.approx([0, 0, 250], abs=60)
    assert scan.color[row, column + 2].tolist() == pytest.approx([250, 0, 0], abs=60)


def test_a_folder_is_read_in_natural_order(tmp_path):
    check_walls(read(write_folder(tmp_path / "walk", WALLS, CAMERA)), 1 / 30)
    assert not is_recording(tmp_path / "walk")


def test_frames_named_by_unix_time_bring_their_times(tmp_path):
    folder = write_folder(tmp_path / "walk", WALLS, CAMERA)
    for number in range(12):
        (folder / f"frame{number}.png").rename(folder / f"{1305031102 + number / 4}.png")
    check_walls(read(folder), 1 / 4)


def test_a_bad_frame_fails_alone(tmp_path):
    folder = write_folder(tmp_path / "walk", WALLS[:3], CAMERA)
    (folder / "frame1.png").write_bytes(b"not a picture")
    assert "frame1.png" in str(read(folder)[1])
    with open_source(folder) as source:
        assert [frame.number for frame in source] == [0, 2]


def test_a_source_with_no_readable_frame_says_why(tmp_path):
    folder = write_folder(tmp_path / "walk", WALLS[:2], CAMERA)
    (folder / "camera.json").unlink()
    with (
        pytest.raises(InputError, match=r"frame0.png: the camera .* is unknown"),
        open_source(folder) as source,
    ):
        list(source)


@pytest.mark.parametrize("name", ["a.bag", "a.db3", "a.mcap", "a.mkv", "a.r3d", "a.png"])
@pytest.mark.parametrize("content", [None, b"", b"something else" * 100], ids=["missing", "empty", "other"])
def test_a_bad_file_is_refused_in_one_line_as_it_is_opened(tmp_path, capfd, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=rf"^{tmp_path / name}: [^\n]*; [^\n]*$"):
        open_source(tmp_path / name)
    assert capfd.readouterr() == ("", "")


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no depth frames"):
        open_source(tmp_path)


@pytest.mark.parametrize(("name", "module"), [("a.mcap", "rosbags"), ("a.mkv", "av"), ("a.r3d", "liblzfse")])
def test_a_missing_library_names_the_extra(tmp_path, monkeypatch, name, module):
    (tmp_path / name).write_bytes(b"x")
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=r'run pip install "lbp3d\[cameras\]"$'):
        open_source(tmp_path / name)


def test_record3d(tmp_path):
    pictures = [stripe(Camera(200, 204, 94.5, 62.5), (128, 192), np.eye(4))] * 12
    times = [9 + number / 20 for number in range(12)]
    path = write_r3d(tmp_path / "a.r3d", WALLS, CAMERA, pictures, fps=60, frameTimestamps=times)
    check_walls(frames := read(path, WITH_COLOR), 1 / 20)
    check_registered(frames[0].scan)
    assert frames[3].scan.source == f"{path}, frame 3"
    check_walls(read(write_r3d(tmp_path / "old.r3d", WALLS, CAMERA, fps=60)), 1 / 60)


def test_a_damaged_record3d_frame_fails_alone(tmp_path):
    frames = read(write_r3d(tmp_path / "a.r3d", [WALLS[0], b"bvx2" + bytes(99), WALLS[2]], CAMERA))
    assert distances(frames) == [800, None, 780]
    assert "a.r3d, frame 1: " in str(frames[1])


def test_time_goes_on_when_the_cameras_clock_is_set_back(tmp_path):
    frames = read(write_r3d(tmp_path / "a.r3d", WALLS[:4], CAMERA, frameTimestamps=[50, 51, 3, 4]))
    assert [frame.time for frame in frames] == [0, 1, 1, 2]


def test_options_override_what_a_recording_says(tmp_path):
    path = write_r3d(tmp_path / "a.r3d", WALLS[:1], CAMERA)
    frames = read(path, Reading(camera=(90, 90, 40, 30), depth_scale=500))
    assert (distances(frames), frames[0].scan.camera.fx) == ([400], 90)


AZURE_LENS = (0.4361, 0.06834, 0, 0, 0.004369, 0.7732, 0.1479, 0.02008)
AZURE_CAMERAS = [
    azure_camera("D0", Camera(504, 504, 513.5, 509.5, AZURE_LENS), (1024, 1024)),
    azure_camera("PV0", Camera(1920, 1920, 2047.5, 1535.5), (4096, 3072), (-0.032, 0, 0)),
]


def test_azure_kinect(tmp_path):
    to_color = np.eye(4)
    to_color[0, 3] = -32
    pictures = [stripe(Camera(600, 600, 639.5, 359.5), (720, 1280), to_color)] * 3
    path = write_mkv(tmp_path / "a.mkv", [wall(n, (288, 320)) for n in range(3)], AZURE_CAMERAS, pictures)
    frames = read(path, WITH_COLOR)
    assert distances(frames) == [800, 790, 780]
    assert [frame.time for frame in frames] == pytest.approx([0, 1 / 15, 2 / 15], abs=1e-3)
    camera, shape = frames[0].scan.raw
    assert (camera.intrinsics, shape) == (pytest.approx((252, 252, 160.5, 164.5)), (288, 320))
    assert camera.distortion == pytest.approx(AZURE_LENS)
    check_registered(frames[0].scan)
    assert read(path)[0].scan.color is None


def test_a_cut_off_matroska_file_gives_the_frames_that_it_has(tmp_path):
    path = write_mkv(tmp_path / "a.mkv", [wall(n, (288, 320)) for n in range(6)], AZURE_CAMERAS)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    assert distances(read(path))[:3] == [800, 790, 780]


def test_an_ordinary_video_is_refused(tmp_path):
    with pytest.raises(InputError, match="has no DEPTH track"):
        open_source(write_mkv(tmp_path / "film.mkv", [], [], [np.zeros((48, 64, 3), np.uint8)]))


@pytest.mark.parametrize(
    ("name", "storage", "opened"),
    [
        ("a.bag", "SQLITE3", "a.bag"),
        ("a", "SQLITE3", "a"),
        ("a", "SQLITE3", "a/a.db3"),
        ("a", "MCAP", "a"),
        ("a", "MCAP", "a/a.mcap"),
    ],
)
def test_ros_bags(tmp_path, name, storage, opened):
    to_base = Rotation.from_euler("zx", [-90, -90], degrees=True)
    from_color = np.linalg.inv(TO_COLOR)
    with BagWriter(tmp_path / name, storage) as bag:
        bag.static_transform("base", "depth", [0, 0, 0], to_base.as_quat())
        turn = to_base * Rotation.from_matrix(from_color[:3, :3])
        bag.static_transform("base", "color", to_base.apply(from_color[:3, 3] / 1000), turn.as_quat())
        bag.camera_info("/camera/depth/camera_info", CAMERA, SHAPE)
        bag.camera_info("/camera/color/camera_info", CAMERA, SHAPE, "color")
        for number, depth in enumerate(WALLS):
            seconds = 100 + number / 10
            bag.image("/camera/ir/image_raw", seconds, depth * 0 + 7, "mono16")
            bag.image("/camera/depth/image_raw", seconds, depth, "16UC1")
            picture = stripe(CAMERA, SHAPE, TO_COLOR)[..., ::-1] // (1 + number)
            bag.image("/camera/color/image_raw", seconds + 0.01, picture, "bgr8", "color")
    assert is_recording(tmp_path / opened)
    check_walls(frames := read(tmp_path / opened, WITH_COLOR), 1 / 10)
    check_registered(frames[0].scan)
    assert [frame.scan.color.max() for frame in frames] == [250 // number for number in range(1, 13)]


@pytest.mark.parametrize(
    "write",
    [
        lambda bag, *at, depth: bag.image(*at, depth.astype(">u2"), "16UC1", padding=6),
        lambda bag, *at, depth: bag.image(*at, np.where(depth, depth / 1000, np.inf).astype("f4"), "32FC1"),
        lambda bag, *at, depth: bag.compressed(*at, compressed_depth(depth), "16UC1; compressedDepth"),
        lambda bag, *at, depth: bag.compressed(
            *at, compressed_depth(depth / 1000), "32FC1; compressedDepth png"
        ),
        lambda bag, *at, depth: bag.compressed(*at, encoded(depth, "PNG"), "16UC1; png compressed"),
    ],
    ids=["big-endian with padding", "metres", "compressed", "compressed metres", "plain PNG"],
)
def test_ros_depth_encodings(tmp_path, write):
    with BagWriter(tmp_path / "a.bag") as bag:
        bag.camera_info("/oak/stereo/camera_info", CAMERA, SHAPE)
        for number, depth in enumerate(WALLS):
            write(bag, "/oak/stereo/image_raw", 100 + number / 10, depth=depth)
    check_walls(read(tmp_path / "a.bag"), 1 / 10)


def test_a_rectified_topic_takes_the_projection_and_a_raw_one_the_lens(tmp_path):
    raw = Camera(90, 90, 48, 32, (0.1, 0, 0, 0, 0))
    with BagWriter(tmp_path / "a.bag") as bag:
        bag.camera_info("/depth/camera_info", raw, SHAPE, rectified=CAMERA)
        bag.image("/depth/image_raw", 100, WALLS[0], "16UC1")
        bag.image("/depth/image_rect", 100, WALLS[0], "16UC1")
    (rectified,), (distorted,) = read(tmp_path / "a.bag"), read(tmp_path / "a.bag", topic="/depth/image_raw")
    assert (rectified.scan.camera, rectified.scan.raw) == (CAMERA, None)
    assert distorted.scan.raw[0] == raw


def test_aligned_depth_is_chosen_only_for_its_colour(tmp_path):
    with BagWriter(tmp_path / "a.bag") as bag:
        for name, frame in [("depth", "depth"), ("aligned_depth_to_color", "color"), ("color", "color")]:
            bag.camera_info(f"/{name}/camera_info", CAMERA, SHAPE, frame)
        bag.image("/depth/image_rect_raw", 100, WALLS[0], "16UC1")
        bag.image("/aligned_depth_to_color/image_raw", 100, WALLS[1], "16UC1", "color")
        jpeg = encoded(stripe(CAMERA, SHAPE, np.eye(4)), "JPEG")
        bag.compressed("/color/image_raw/compressed", 100, jpeg, "rgb8; jpeg compressed bgr8", "color")
    assert distances(read(tmp_path / "a.bag")) == [800]
    frames = read(tmp_path / "a.bag", WITH_COLOR)
    assert distances(frames) == [790]
    check_registered(frames[0].scan)
    with pytest.raises(InputError, match="does not say where color is from depth"):
        open_source(tmp_path / "a.bag", WITH_COLOR, topic="/depth/image_rect_raw")


def test_what_a_bag_leaves_open_is_named(tmp_path):
    path = tmp_path / "a.bag"
    with BagWriter(path) as bag:
        bag.image("/left/depth/image", 100, WALLS[0], "16UC1")
        bag.image("/right/depth/image", 100, WALLS[1], "16UC1")
    with pytest.raises(InputError, match=r"several depth topics \(/left/depth/image, /right/.*--topic"):
        open_source(path)
    with pytest.raises(InputError, match="has no depth on /other; choose among: /left"):
        open_source(path, topic="/other")
    with pytest.raises(InputError, match=r"has no /right/depth/camera_info; .*--camera"):
        open_source(path, topic="/right/depth/image")
    assert distances(read(path, Reading(CAMERA), topic="/right/depth/image")) == [790]


def test_damaged_ros_messages_fail_alone(tmp_path):
    with BagWriter(tmp_path / "a") as bag:
        bag.camera_info("/depth/camera_info", CAMERA, SHAPE)
        for number in range(4):
            bag.image("/depth/image", 100 + number, WALLS[number], "16UC1", cut_short=number in (0, 2))
    frames = read(tmp_path / "a")
    assert distances(frames) == [None, 790, None, 770]
    assert frames[3].time - frames[1].time == pytest.approx(2)


@pytest.fixture
def rs():
    return pytest.importorskip("pyrealsense2", exc_type=ImportError)


@pytest.mark.parametrize("to_color", [None, TO_COLOR], ids=["depth", "with colour"])
def test_realsense_recording(rs, tmp_path, to_color):
    camera, path = SoftwareCamera(CAMERA, SHAPE, 0.25, to_color), tmp_path / "a.db3"
    with camera.recording(path):
        for depth in WALLS:
            camera.send(depth, stripe(CAMERA, SHAPE, TO_COLOR))
    frames = read(path, WITH_COLOR)[-6:]  # The SDK may skip the first few as it starts.
    assert distances(frames) == list(range(740, 680, -10))
    assert np.diff([frame.time for frame in frames]) == pytest.approx([1 / 30] * 5, abs=1e-3)
    assert frames[0].scan.camera == CAMERA
    if to_color is None:
        assert frames[0].scan.color is None
    else:
        check_registered(frames[0].scan)


@pytest.fixture
def live_camera(rs, tmp_path, monkeypatch):
    """The SDK's only camera is a recording that plays in real time. Where it ends, the cable is pulled."""
    camera = SoftwareCamera(CAMERA, SHAPE, 1)
    with camera.recording(tmp_path / "a.db3"):
        for number in range(60):
            camera.send(wall(number))
            time.sleep(1 / 30)
    context = rs.context({"device-mask": int(rs.product_line.sw_only), "dds": False})
    device = context.load_device(str(tmp_path / "a.db3"))
    monkeypatch.setattr(rs, "context", lambda: context)
    monkeypatch.setattr(realsense, "_PATIENCE", 1)
    monkeypatch.setattr(realsense, "_RETRY", 0.01)
    yield device


def test_a_live_camera_skips_frames_to_keep_up_and_comes_back_after_it_was_lost(live_camera):
    with pytest.raises(InputError, match=r"^realsense:999: cannot be started .*plug it in"):
        open_source("realsense:999")
    with open_source("realsense:123") as source:
        frames, before = source.frames_and_errors(), []
        while isinstance(frame := next(frames), Frame):
            before.append(frame)
            time.sleep(0.3)
        after = next(frames)
    assert source.is_live and before[0].scan.camera == CAMERA
    assert len(before) < 20 and distances(before)[-1] < 300
    assert "gives no frames" in str(frame)
    assert (after.number, after.time > before[-1].time + 1) == (len(before), True)

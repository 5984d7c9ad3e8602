"""`lbp3d watch`, and the loop and the video behind it."""

import json
import os
import signal
import stat
import sys

import av
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from recording_writers import write_folder, write_r3d

from lbp3d import Camera, read_scan
from lbp3d.cli.main import main
from lbp3d.live.tracker import Tracker
from lbp3d.live.video import box_in_picture
from lbp3d.live.watch import watch
from lbp3d.readers.recordings import FrameSource
from lbp3d.readers.recordings.capture import Capture

CAMERA = Camera(365, 365, 71.5, 87.5)


@pytest.fixture(scope="module")
def depths(samples):
    """Ada for six frames, nobody for seventy, and then a stranger for six."""
    ada, ivy = (
        np.asarray(Image.open(samples / name)) for name in ("probes/ada/1.png", "strangers/ivy/1.png")
    )
    return [ada] * 6 + [ada * 0] * 70 + [ivy] * 6


def run(*words, status=0):
    result = CliRunner().invoke(main, ["watch", *map(str, words)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def story(lines):
    return [
        (event["event"], event["visit"], event["identity"]) for event in map(json.loads, lines.splitlines())
    ]


STORY = [("named", 1, "ada"), ("left", 1, "ada"), ("left", 2, None)]


def test_a_member_is_named_once_and_a_stranger_leaves_unnamed(tmp_path, gallery, depths):
    walk = write_r3d(tmp_path / "walk.r3d", depths, CAMERA, fps=30)
    printed = run(walk, "-g", gallery.path, "--json").stdout
    assert story(printed) == STORY
    named, left, last = map(json.loads, printed.splitlines())
    assert named["frame"] < 6 < left["frame"] < 76 and last["frame"] == 81
    assert left["time"] == pytest.approx(left["frame"] / 30, abs=1e-3)
    assert named["reason"] is None and last["reason"]
    lines = run(walk, "-g", gallery.path).stdout.splitlines()
    assert [line.split(": ")[1][:20] for line in lines] == ["ada is here", "ada left", "someone left unnamed"]


def test_bad_frames_are_reported_and_end_nothing(tmp_path, gallery, depths):
    walk = write_folder(tmp_path / "walk", depths, CAMERA)
    for number in (0, *range(20, 30)):
        (walk / f"frame{number}.png").write_bytes(b"damaged")
    result = run(walk, "-g", gallery.path, "--json", status=1)
    assert story(result.stdout) == STORY
    assert result.stderr.count("Error: ") == 4 and result.stderr.endswith("11 frames could not be used.\n")


def test_clouds_make_no_video(tmp_path, gallery):
    (tmp_path / "clouds").mkdir()
    np.save(tmp_path / "clouds" / "1.npy", np.random.default_rng(0).uniform(0, 200, (999, 3)))
    result = run(tmp_path / "clouds", "-g", gallery.path, "--video", tmp_path / "seen.mp4", status=1)
    assert "1.npy: is a cloud" in result.stderr
    assert not list(tmp_path.glob("*seen*"))


def test_the_video_is_private_and_has_every_frame_at_its_time_with_boxes(tmp_path, gallery, depths):
    walk, video = write_r3d(tmp_path / "walk.r3d", depths[:9], CAMERA, fps=10), tmp_path / "seen.mp4"
    run(walk, "-g", gallery.path, "--video", video)
    assert stat.S_IMODE(video.stat().st_mode) == 0o600
    with av.open(str(video)) as container:
        frames = list(container.decode(video=0))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(9) / 10)
    pictures = [frame.to_ndarray(format="rgb24").astype(int) for frame in frames]
    greens = [(picture[..., 1] - picture[..., 0] > 60).sum() for picture in pictures]
    assert greens[5] > 500 and greens[8] == 0
    assert "already exists" in run(walk, "-g", gallery.path, "--video", video, status=1).stderr


def test_what_a_video_needs_is_said_before_any_frame(tmp_path, gallery, depths, monkeypatch):
    walk = write_folder(tmp_path / "walk", depths[:6], CAMERA)
    assert ".mp4" in run(walk, "-g", gallery.path, "--video", tmp_path / "a.txt", status=1).stderr
    monkeypatch.setitem(sys.modules, "av", None)
    result = run(walk, "-g", gallery.path, "--video", tmp_path / "a.mp4", status=1)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1) and "lbp3d[cameras]" in result.stderr


def live_source(depths, before_each=lambda number: None):
    """A camera at 30 frames a second, which is lost wherever a depth is None."""

    def captures():
        for number, depth in enumerate(depths):
            before_each(number)
            scan = None if depth is None else read_scan(depth, camera=CAMERA, depth_scale=1)
            yield scan and Capture(number / 30, lambda name, scan=scan: scan)

    return FrameSource("camera", captures(), is_live=True)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_camera_outlasts_a_pulled_cable_and_stops_in_order(tmp_path, gallery, depths, monkeypatch, stop):
    frames = [*depths[:6], None, None, None, *depths[:6] * 9]
    source = live_source(frames, lambda number: number == 15 and os.kill(os.getpid(), stop))
    monkeypatch.setattr("lbp3d.cli.watch.open_source", lambda *_, **__: source)
    result = run("realsense", "-g", gallery.path, "--json", "--video", tmp_path / "seen.mkv")
    assert story(result.stdout) == [*STORY[:2], ("named", 2, "ada"), ("left", 2, "ada")]
    assert result.stderr.count("gives no frames") == 1
    with av.open(str(tmp_path / "seen.mkv")) as container:
        assert len(list(container.decode(video=0))) == 12


def test_a_change_to_the_gallery_is_seen_at_once(gallery, depths):
    source = live_source(depths[:6] * 4, lambda number: number == 12 and gallery.rename("ada", "Ada Byron"))
    events = [event for step in watch(source, Tracker(gallery)) for event in step.events]
    assert [(event.event, event.identity) for event in events] == [
        ("named", "ada"),
        ("named", "Ada Byron"),
        ("left", "Ada Byron"),
    ]


def test_a_box_follows_its_pixels_through_the_lens():
    depth = np.full((200, 200), 900, np.uint16)
    depth[80:120, 150:190] = 600
    scan = read_scan(depth, camera=Camera(150, 150, 100, 100, (-0.15,)), depth_scale=1)
    rows, columns = np.nonzero(scan.depth < 700)
    box = np.multiply(box_in_picture(scan, (150, 80, 190, 120)), scan.depth.shape[::-1] * 2)
    assert box == pytest.approx([columns.min(), rows.min(), columns.max(), rows.max()], abs=2.5)

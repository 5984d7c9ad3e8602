import re
from dataclasses import replace

import numpy as np
import pytest
from scan_writers import counts, mesh_of, seen_by

from lbp3d import Camera, InputError, NoFaceError, Scan, find_faces, normalize, read_scan
from lbp3d.readers.contents import Contents
from lbp3d.readers.read import scan_from


def refusal(source, **options):
    scan = read_scan(source, **options)
    assert find_faces(scan) == []
    with pytest.raises(NoFaceError) as caught:
        normalize(scan)
    return str(caught.value)


@pytest.mark.parametrize(("unit", "choices"), [(0.25, r"0\.25 .* or 0\.2 "), (0.1, r"0\.125 .* or 0\.1 ")])
def test_fine_counts_are_refused_with_the_choices(scan, unit, choices):
    assert re.search(f"--depth-scale {choices}", refusal(counts(scan.depth, unit), camera=scan.camera))


def test_a_wrong_depth_scale_is_told_the_right_one(scan):
    assert refusal(counts(scan.depth), camera=scan.camera, depth_scale=0.25).endswith("--depth-scale 1")


@pytest.mark.parametrize(
    ("focal", "given", "right"), [(610, "d435", "d435-color"), (384, "d435-color", "d435")]
)
def test_the_other_camera_of_a_device_is_named(scan, focal, given, right):
    frame = seen_by(scan, Camera(focal, focal, 320, 240), 640, 480).depth
    assert refusal(frame, camera=given).endswith(f"pass --camera realsense-{right}")


@pytest.mark.parametrize("factor", [0.5, 0.7, 1.45, 2])
def test_a_wrong_focal_length_is_refused_with_about_the_right_one(scan, factor):
    fx, fy, cx, cy = scan.camera.intrinsics
    message = refusal(scan.depth, camera=(fx * factor, fy * factor, cx, cy))
    assert float(re.search(r"focal length near (\d+)", message)[1]) == pytest.approx(fx, rel=0.12)


def test_a_child_is_no_fault(scan):
    assert len(find_faces(replace(scan, depth=scan.depth * np.float32(0.85)))) == 1


@pytest.mark.parametrize("product", [1000, 20_000, 600_000])
def test_disparity_is_named(scan, product):
    assert "disparity" in refusal(product / scan.depth, camera=scan.camera)


@pytest.mark.parametrize("unit", [1.7, 50, 400, 0.004])
def test_a_mesh_at_an_arbitrary_scale_is_told_the_scale(scan, unit):
    points, triangles, _ = mesh_of(scan)
    message = refusal(scan_from(Contents(points=points / unit, triangles=triangles), "head.obj"))
    assert float(re.search(r"--depth-scale, which is about (\S+)$", message)[1]) == pytest.approx(
        unit, rel=0.12
    )


def test_a_cloud_gets_no_advice_about_pixels():
    points = np.random.default_rng(0).random((3000, 3)) * (200, 200, 1)
    assert not re.search("pixel|camera|closer", refusal(points))


@pytest.mark.parametrize("spread", [(0, 0, 0), (1, 1, 1), (1, 1, 0), (1, 0, 1e-6), (1e-30, 1, 1)])
@pytest.mark.parametrize("length", [1e-3, 200, 5e4])
def test_a_degenerate_cloud_is_refused(spread, length):
    points = np.random.default_rng(0).random((2000, 1)) * spread * length
    for cloud in (points, points - (0, 0, 700), points[:3]):
        with pytest.raises(InputError):
            normalize(Scan(points=cloud))


def test_real_empty_frames_get_no_false_advice(shared_data):
    for path in sorted((shared_data / "no-face").glob("*.png")):
        assert "but there is one" not in refusal(path)

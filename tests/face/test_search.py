import numpy as np
import pytest
from scan_writers import mesh_of, seen_by

from lbp3d import Camera, Scan, normalize
from lbp3d.face.views import MOST_SEARCHED_POINTS, upright_views


def test_a_cloud_is_seen_from_six_different_sides(scan):
    sides = {tuple(view.to_scan[:3, 2].round()) for view in upright_views(Scan(points=mesh_of(scan)[0]))}
    assert len(sides) == 6


def test_a_huge_mesh_is_found_in_a_sample_and_measured_whole(scan, face):
    fx, fy, cx, cy = (6 * value for value in scan.camera.intrinsics)
    height, width = scan.depth.shape
    points, triangles, color = mesh_of(
        seen_by(scan, Camera(fx, fy, cx + 2.5, cy + 2.5), 6 * width, 6 * height)
    )
    assert len(points) > MOST_SEARCHED_POINTS
    found = normalize(Scan(points=points, triangles=triangles, color=color))
    assert np.nanmedian(np.abs(found.radius - face.radius)) < 1 and found.color.std() > 10


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_frame_gives_the_same_face(scan, face, turns):
    depth = np.rot90(scan.depth, turns)
    centre = (np.array(depth.shape[::-1]) - 1) / 2
    found = normalize(Scan(depth, Camera(scan.camera.fx, scan.camera.fy, *centre)))
    assert np.nanmax(np.abs(found.radius - face.radius)) < 0.01

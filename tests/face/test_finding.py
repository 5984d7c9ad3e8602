from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

import lbp3d
from lbp3d import Camera, NoFaceError, Scan
from lbp3d.face import search
from lbp3d.face.locate import denoise
from lbp3d.geometry.rotation import angle_between, pose_matrix, rotation_matrix
from lbp3d.readers import scan_files
from lbp3d.synthetic import FaceModel, Settings, Simulator
from lbp3d.synthetic.rooms import empty_room


def close(pose, truth, mm=4, degrees=4):
    near = np.linalg.norm(pose[:3, 3] - truth[:3, 3]) < mm
    return near and angle_between(pose[:3, :3], truth[:3, :3]) < degrees


def mesh_of(scan):
    points = scan.camera.unproject(scan.depth).reshape(-1, 3)
    grid = np.arange(scan.depth.size).reshape(scan.depth.shape)
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]
    return points, np.concatenate([np.dstack(three).reshape(-1, 3) for three in ((a, c, b), (b, c, d))])


def in_a_room(*scans):
    """Heads side by side in a 512×424 frame, with a wall behind, and a box and a ball nearer than any."""
    height, width = scans[0].depth.shape
    depth, (rows, columns) = np.full((424, 512), 2000, np.float32), np.mgrid[:424, :512]
    for index, scan in enumerate(scans):
        window = depth[120 : 120 + height, 180 + width * index : 180 + width * (index + 1)]
        window[:] = np.fmin(window, scan.depth)
    depth[310:, 100:400] = 350 + 0.2 * columns[310:, 100:400]
    bulge = 70**2 - (rows - 150) ** 2 - (columns - 85) ** 2
    depth[bulge > 0] = 420 - np.sqrt(bulge[bulge > 0])
    camera = scans[0].camera
    return Scan(depth, replace(camera, cx=camera.cx + 180, cy=camera.cy + 120))


@pytest.mark.parametrize("turn", [(0, 0, 0), (0, 180, 0), (180, 0, 0), (0, 90, 0), (20, -10, 25)])
@pytest.mark.parametrize("as_mesh", [False, True])
def test_clouds_and_meshes_are_found_in_any_axes(scan, face, turn, as_mesh):
    points, triangles = mesh_of(scan)
    motion = pose_matrix(rotation_matrix(*turn), np.array([40, -25, 10]))
    fragment = np.random.default_rng(0).normal(face.pose[:3, 3] + [260, 0, 150], 8, (300, 3))
    triangles = np.vstack([triangles, len(points) + np.arange(300).reshape(-1, 3)])
    points = (np.vstack([points, fragment]) @ motion[:3, :3].T + motion[:3, 3]).astype(np.float32)
    found = lbp3d.normalize(Scan(points=points, triangles=triangles if as_mesh else None))
    assert close(found.pose, motion @ face.pose)


@pytest.mark.parametrize("corner", [-1, 10**9])
def test_a_mesh_built_with_a_false_corner_is_not_drawn(scan, corner):
    with pytest.raises(IndexError, match="corner"):
        lbp3d.normalize(Scan(points=mesh_of(scan)[0], triangles=np.array([[0, 1, corner]])))


def test_a_known_pose_skips_the_search_of_a_cloud(scan, face):
    cloud = Scan(points=mesh_of(scan)[0])
    assert close(lbp3d.normalize(cloud, pose=face.pose).pose, face.pose)
    with pytest.raises(NoFaceError, match="given pose"):
        lbp3d.normalize(cloud, pose=np.eye(4))


def test_a_sparse_cloud_gives_the_same_surface(scan, face):
    points = scan.camera.unproject(scan.depth)[::3, ::3].reshape(-1, 3)
    sparse = lbp3d.normalize(Scan(points=points))
    assert close(sparse.pose, face.pose)
    in_scan = [found.points @ found.pose[:3, :3].T + found.pose[:3, 3] for found in (sparse, face)]
    assert np.median(KDTree(in_scan[0]).query(in_scan[1])[0]) < 1


@pytest.mark.parametrize("factor", [1000, 0.1])
def test_the_unit_is_the_one_that_makes_a_head(scan, face, factor):
    unsure = replace(scan, depth=scan.depth / np.float32(factor), other_scales=(10, 1000, 0.1))
    assert close(lbp3d.normalize(unsure).pose, face.pose)


def test_a_unit_that_is_far_too_large_does_not_keep_the_right_one_waiting(scan, face, monkeypatch):
    points, triangles = mesh_of(scan)
    searched = []
    monkeypatch.setattr(search, "denoise", lambda depth: searched.append(depth) or denoise(depth))
    found = lbp3d.normalize(Scan(points=points * 10, triangles=triangles, other_scales=(0.1,)))
    assert close(found.pose, face.pose)
    assert len(searched) == 2


def test_a_camera_held_on_its_side(scan, face):
    camera = Camera(scan.camera.fy, scan.camera.fx, scan.camera.cy, scan.depth.shape[1] - 1 - scan.camera.cx)
    found = lbp3d.normalize(Scan(np.rot90(scan.depth), camera))
    assert close(found.pose, pose_matrix(rotation_matrix(roll=90), np.zeros(3)) @ face.pose)


def test_the_nearest_face_is_taken_unless_a_landmark_marks_another(scan, face):
    room = in_a_room(scan, scan)
    near, far = lbp3d.find_faces(room)
    assert close(near.pose, face.pose)
    assert np.linalg.norm(far.pose[:3, 3]) > np.linalg.norm(near.pose[:3, 3])
    assert close(lbp3d.normalize(room).pose, near.pose)
    assert close(lbp3d.normalize(replace(room, landmarks={"nose": far.pose[:3, 3]})).pose, far.pose)


@pytest.mark.parametrize(
    "depth",
    [
        np.full((60, 60), np.nan),
        np.full((1, 1), 700),
        np.full((200, 200), 700),
        np.random.default_rng(0).uniform(500, 900, (200, 200)),
    ],
)
def test_no_face_is_refused_in_one_line(depth):
    scan = Scan(depth.astype(np.float32), Camera(365, 365, 100, 100), source="wall.png")
    assert lbp3d.find_faces(scan) == []
    with pytest.raises(NoFaceError, match=r"^wall\.png: no face found[^\n]*$"):
        lbp3d.normalize(scan)


@pytest.mark.parametrize(
    "spread", [(0, 0, 0), (200, 0, 0), (200, 200, 0), (200, 200, 200), (1e30, 1e30, 1e30)]
)
def test_shapeless_clouds_have_no_face(spread):
    points = np.random.default_rng(0).random((3000, 3)) * spread
    assert lbp3d.find_faces(Scan(points=points.astype(np.float32))) == []


def test_a_noisy_wall_does_not_crowd_out_the_face(scan, face):
    room = in_a_room(scan)
    noise = np.random.default_rng(0).normal(0, 15, room.depth.shape).astype(np.float32)
    assert close(
        lbp3d.normalize(replace(room, depth=room.depth + noise * (room.depth == 2000))).pose, face.pose
    )


def test_clutter_alone_is_no_face(scan):
    assert lbp3d.find_faces(in_a_room(replace(scan, depth=scan.depth * np.nan))) == []


def test_simulated_heads_are_found_and_faceless_scenes_are_not(face_model_path):
    simulator = Simulator(FaceModel.load(face_model_path), Settings(enrolment=False), seed=31)
    scenes = [simulator.scan(person, 0) for person in range(120)]
    hits = [any(close(f.pose, scene.pose, 8, 8) for f in lbp3d.find_faces(scene.scan)) for scene in scenes]
    assert np.mean(hits) >= 0.95
    assert sum(bool(lbp3d.find_faces(simulator.faceless(index))) for index in range(120)) <= 2


@pytest.mark.parametrize("name", ["kinect-near", "kinect-far"])
def test_real_heads_are_found_among_nearer_clutter(shared_data, name):
    for path in scan_files([shared_data / name / "gallery"]):
        real = lbp3d.read_scan(path)
        assert close(lbp3d.normalize(in_a_room(real)).pose, lbp3d.normalize(real).pose, 8, 8), path


def test_blotchy_rooms_have_no_face():
    rooms = (empty_room(np.random.default_rng([77, index]), (240, 320)) for index in range(25))
    assert [face for room in rooms for face in lbp3d.find_faces(room)] == []


def test_real_empty_rooms_have_no_face_however_they_are_cut(shared_data):
    for path in scan_files([shared_data / "no-face"]):
        room = lbp3d.read_scan(path)
        for depth in (room.depth, room.depth[:, ::-1], room.depth[240:], room.depth[:250, :200]):
            assert lbp3d.find_faces(replace(room, depth=depth)) == [], path


def test_a_face_is_found_before_a_real_noisy_room(shared_data, scan, face):
    room = lbp3d.read_scan(shared_data / "no-face" / "01.png").depth
    height, width = scan.depth.shape
    window = room[:height, :width]
    window[:] = np.where(np.isnan(scan.depth), window, scan.depth)
    assert close(lbp3d.normalize(Scan(room, scan.camera)).pose, face.pose)


@pytest.mark.parametrize("settings", [{"masks": 1}, {"unit_error": -0.2}], ids=["masked", "small"])
def test_masked_faces_and_small_heads_are_found(face_model_path, settings):
    settings = Settings(yaw=30, pitch=20, occlusion=0, enrolment=False, **settings)
    simulator = Simulator(FaceModel.load(face_model_path), settings, seed=31)
    assert sum(bool(lbp3d.find_faces(simulator.scan(person, 0).scan)) for person in range(30)) >= 29

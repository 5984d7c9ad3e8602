import base64
import json
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from lbp3d import Camera, Scan, normalize, read_scan
from lbp3d.geometry.rotation import angle_between, rotation_matrix
from lbp3d.geometry.splat import splat

AZURE = Camera(504, 504, 321, 329, (0.4361, 0.06834, 0, 0, 0.004369, 0.7732, 0.1479, 0.02008))
WALL = np.full((480, 640), 800, np.uint16)
K, D = [525, 0, 319.5, 0, 530, 239.5, 0, 0, 1], [0.1, -0.2, 0.001, 0.002, 0.05]
P = [500, 0, 322, 0, 0, 500, 241, 0, 0, 0, 1, 0]
LENS = Camera(525, 530, 319.5, 239.5, D)


def test_the_lens_follows_opencv_s_formula():
    camera = Camera(100, 100, 0, 0, (0.1, 0.2, 0.01, 0.02, 0.3, 0.4, 0.5, 0.6))
    radial = (1 + 0.1 / 4 + 0.2 / 16 + 0.3 / 64) / (1 + 0.4 / 4 + 0.5 / 16 + 0.6 / 64)
    column = 0.3 * radial + 2 * 0.01 * 0.12 + 0.02 * (0.25 + 0.18)
    row = 0.4 * radial + 2 * 0.02 * 0.12 + 0.01 * (0.25 + 0.32)
    assert_allclose(camera.project(np.array([0.6, -0.8, -2])), [100 * column, 100 * row, 2])


def test_unproject_undoes_project():
    pixels = AZURE.project(AZURE.unproject(np.ones((576, 640))))
    assert_allclose(pixels[..., 1::-1], np.dstack(np.indices((576, 640))), atol=0.05)


def test_a_slanted_wall_becomes_flat_and_keeps_its_whole_width():
    depth = 1000 / (1 + 0.5 * AZURE.unproject(np.ones((576, 640)))[..., 0])
    scan = read_scan(depth, depth_scale=1)
    x, _, z = scan.camera.unproject(scan.depth).T
    assert np.nanmax(np.abs(0.5 * x - z - 1000)) < 0.1
    assert np.nanmax(x / -z) > 0.73 and not scan.camera.distortion
    assert read_scan(scan) is scan


def test_edges_are_not_smeared_and_colour_stays_registered():
    is_near = np.indices((576, 640)).sum(axis=0) // 40 % 2 == 0
    color = np.dstack([is_near * np.uint8(255)] * 3)
    scan = read_scan(Scan(np.where(is_near, 600.0, 900.0), AZURE, color=color))
    assert set(np.unique(scan.depth[np.isfinite(scan.depth)])) == {600, 900}
    assert ((scan.color[..., 0] > 127) == (scan.depth == 600)).mean() > 0.99


def test_a_polynomial_that_folds_back_shows_nothing_twice():
    depth = WALL.copy()
    depth[230:250, 400:420] = 500
    scan = read_scan(depth, camera=Camera(200, 200, 320, 240, (0, -0.15)), depth_scale=1)
    assert np.ptp(np.nonzero(scan.depth == 500)[1]) < 25


def test_a_face_far_off_centre_keeps_its_shape_and_its_box(ada):
    from scipy.ndimage import zoom

    fine = Camera(ada.camera.fx * 3, ada.camera.fy * 3, ada.camera.cx * 3 + 1, ada.camera.cy * 3 + 1)
    points = fine.unproject(zoom(ada.depth, 3, order=1, grid_mode=True, mode="nearest")).reshape(-1, 3)
    turn = rotation_matrix(25)
    frame = splat(AZURE.project(points @ turn.T), (576, 640), 10)[..., 0]
    face, original = normalize(read_scan(frame)), normalize(ada)
    assert np.linalg.norm(face.pose[:3, 3] - turn @ original.pose[:3, 3]) < 2
    assert angle_between(face.pose[:3, :3], turn @ original.pose[:3, :3]) < 2
    assert np.nanmedian(np.abs(face.radius - original.radius)) < 0.7
    left, top, right, bottom = face.box
    assert np.isfinite(frame[top:bottom, left:right]).mean() > 0.8
    assert abs((left + right) / 2 - AZURE.project(face.pose[:3, 3])[0]) < 12


@pytest.mark.parametrize(
    "camera",
    [
        {
            "camera_matrix": {"data": K},
            "distortion_coefficients": {"data": D},
            "projection_matrix": {"data": P},
        },
        {"cameraMatrix": K, "distCoeffs": [D]},
        {
            "fx": 525,
            "fy": 530,
            "cx": 319.5,
            "cy": 239.5,
            "k1": 0.1,
            "k2": -0.2,
            "p1": 0.001,
            "p2": 0.002,
            "k3": 0.05,
        },
        {"fx": 525, "fy": 530, "ppx": 319.5, "ppy": 239.5, "model": "distortion.brown_conrady", "coeffs": D},
        SimpleNamespace(
            width=640, height=480, k=np.array(K), d=np.array(D), p=np.array(P), r=np.eye(3).ravel()
        ),
    ],
)
def test_lenses_in_files_and_messages(camera):
    assert read_scan(WALL, camera=camera).as_taken.camera == LENS


def test_ros_s_projection_serves_rectified_frames(tmp_path):
    info, rectified = {"K": K, "D": D, "P": P}, Camera(500, 500, 322, 241)
    for name, camera in (("image_raw_1.png", LENS), ("image_rect_1.png", rectified), ("correct.png", LENS)):
        Image.fromarray(WALL).save(tmp_path / name)
        assert read_scan(tmp_path / name, camera=info).as_taken.camera == camera
    for change in ({"D": [0] * 5}, {"R": rotation_matrix(1).ravel()}, {"rectified": True}):
        assert read_scan(WALL, camera=info | change).as_taken.camera == rectified


@pytest.mark.parametrize("model", ["brown_conrady", "inverse_brown_conrady"])
def test_realsense_intrinsics_project_as_in_its_sdk(model):
    rs = pytest.importorskip("pyrealsense2", exc_type=ImportError)
    intrinsics = rs.intrinsics()
    values = {"width": 640, "height": 480, "fx": 525, "fy": 530, "ppx": 319.5, "ppy": 239.5, "coeffs": D}
    for name, value in (values | {"model": getattr(rs.distortion, model)}).items():
        setattr(intrinsics, name, value)
    pixel = read_scan(WALL, camera=intrinsics).pixels_of(np.array([[0.4, -0.3, -1]]))[0]
    assert_allclose(pixel, rs.rs2_project_point_to_pixel(intrinsics, [0.4, 0.3, 1]), atol=0.05)


@pytest.mark.parametrize(
    ("size", "pinhole"),
    [
        ((640, 576), (512, 512, 319.5, 331.5)),
        ((320, 288), (256, 256, 159.5, 165.5)),
        ((512, 512), (256, 256, 255.5, 255.5)),
        ((1280, 720), (640, 640, 639.5, 359.5)),
    ],
)
def test_an_azure_calibration_serves_each_mode(save, size, pinhole):
    def entry(place, width, height):
        parameters = [0.5, 0.5, 0.5, 0.5 * width / height, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0, 0, 0.002, 0.001]
        sensor = {"SensorWidth": width, "SensorHeight": height, "Intrinsics": {"ModelParameters": parameters}}
        return {"Location": f"CALIBRATION_CameraLocation{place}", **sensor}

    cameras = [entry("D0", 1024, 1024), entry("PV0", 4096, 3072)]
    path = save("calibration.json", "\ufeff" + json.dumps({"CalibrationInformation": {"Cameras": cameras}}))
    camera = read_scan(np.full(size[::-1], 800), camera=path).as_taken.camera
    assert_allclose(camera.intrinsics, pinhole)
    assert camera.distortion == (0.1, 0.2, 0.001, 0.002, 0.3, 0.4, 0.5, 0.6)


def test_apple_s_table_becomes_a_polynomial():
    gains = np.float32(0.02 * np.linspace(0, 1, 42) ** 2)  # The corner is one focal length from the centre.
    calibration = {
        "intrinsic": [2000, 0, 0, 0, 2000, 0, 1600, 1200, 1],
        "intrinsicReferenceDimensionWidth": 3200,
        "intrinsicReferenceDimensionHeight": 2400,
        "lensDistortionLookup": base64.b64encode(gains.tobytes()).decode(),
    }
    assert_allclose(
        read_scan(WALL, camera=calibration).as_taken.camera.distortion, [0.02, *[0] * 7], atol=1e-5
    )


def test_a_real_apple_calibration(shared_data):
    folder = shared_data / "no-face"
    camera = read_scan(folder / "01.png", camera=folder / "apple-calibration.json").as_taken.camera
    assert_allclose(camera.intrinsics, read_scan(folder / "01.png").camera.intrinsics, atol=0.5)
    assert camera.project(np.array([0.6, 0, -1]))[0] - camera.cx == pytest.approx(
        0.6 * camera.fx * 1.013, abs=0.5
    )

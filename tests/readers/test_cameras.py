from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scan_writers import grid, save_color, write_frame

from lbp3d import Camera, InputError, Scan, read_scan
from lbp3d.readers import companion_files
from lbp3d.readers.cameras import check_camera

LENS = Camera(525, 530, 319.5, 239.5)
WALL = np.full((480, 640), 800, np.uint16)
BY_ROWS, BY_COLUMNS = "[525, 0, 319.5, 0, 530, 239.5, 0, 0, 1]", "[525, 0, 0, 0, 530, 0, 319.5, 239.5, 1]"
OPEN3D = f'{{"width": 640, "height": 480, "intrinsic_matrix": {BY_COLUMNS}}}'


@pytest.mark.parametrize(
    "text",
    [
        OPEN3D,
        "\ufeff" + OPEN3D.replace(BY_COLUMNS, BY_ROWS),
        f'{{"intrinsic": {OPEN3D}, "extrinsic": [1, 0]}}',
        f"image_width: 640\nimage_height: 480\ncamera_matrix:\n  rows: 3\n  cols: 3\n  data: {BY_ROWS}\n",
        f"%YAML:1.0\n---\ncamera_matrix: !!opencv-matrix\n  dt: d\n  data: {BY_ROWS}\n",
        f"header:\n  seq: 1\nheight: 480\nwidth: 640\nD: [0.0]\nK: {BY_ROWS}\n---\n",
        '{"color": {"fx": 9}, "depth": {"fx": 525, "fy": 530, "ppx": 319.5, "ppy": 239.5}}',
        '{"w": 1280, "h": 960, "K": [1050, 0, 0, 0, 1060, 0, 639.5, 479.5, 1]}',
        '{"intrinsicMatrix": [[1050, 0, 639.5], [0, 1060, 479.5], [0, 0, 1]],'
        ' "intrinsicMatrixReferenceDimensions": [1280, 960]}',
        "525 0 319.5 0\r\n0 530 239.5 0\r\n0 0 1 0\r\n0 0 0 1\r\n",
        "525;530;319,5;239,5",
        "# fx fy cx cy\n525 530 319.5 239.5\n",
        f"%YAML:1.0\n---\nK: !!opencv-matrix\n  rows: 3\n  cols: 3\n  dt: d\n  data: {BY_ROWS}\n",
        '<?xml version="1.0"?>\n<opencv_storage><camera_matrix type_id="opencv-matrix"><rows>3</rows>'
        "<data>\n 525. 0. 3.195e+02 0. 530.\n 239.5 0. 0. 1.</data></camera_matrix></opencv_storage>",
        f'{{"0": {{"cam_K": {BY_ROWS}}}, "1": {{"cam_K": {BY_ROWS}}}}}',
        "%YAML:1.0\nCamera.fx: 525\nCamera.fy: 530\nCamera.cx: 319.5\nCamera.cy: 239.5\n",
        '{"intrinsic": [1050, 0, 0, 0, 1060, 0, 639.5, 479.5, 1], "intrinsicReferenceDimensionWidth": 1280,'
        ' "intrinsicReferenceDimensionHeight": 960}',
        '[{"Width": 640, "Height": 480, "IntrinsicMatrixReferenceDimensions": "(4032.0, 3024.0)",'
        ' "IntrinsicMatrix.0": "(525.0, 0.0, 319.5)", "IntrinsicMatrix.1": "(0.0, 530.0, 239.5)",'
        ' "IntrinsicMatrix.2": "(0.0, 0.0, 1.0)"}]',
        "width: 640\nheight: 480\nk: [.nan, 0, .nan, 0, .nan, .nan, 0, 0, 1]\n"
        "p: [525, 0, 319.5, 0, 0, 530, 239.5, 0, 0, 0, 1, 0]\n",
    ],
)
def test_camera_files(save, text):
    assert read_scan(WALL, camera=save("lens", text)).camera == LENS


@pytest.mark.parametrize(
    "given",
    [
        LENS,
        (525, 530, 319.5, 239.5),
        "525,530,319.5,239.5",
        "525 530 319.5 239.5",
        np.array([[525, 0, 319.5], [0, 530, 239.5], [0, 0, 1]]),
    ],
)
def test_cameras_as_numbers(given):
    assert read_scan(WALL, camera=given).camera == LENS


def test_cameras_by_name_suit_the_frame(refusal):
    assert read_scan(WALL, camera="Kinect V1").camera == Camera(575.816, 575.816, 320, 240)
    assert read_scan(WALL[::2, ::2], camera="D435").camera.fx == 192
    assert read_scan(np.full((720, 1280), 800), camera="realsense-d435").camera.fx == 640
    assert "kinect-v2 is for 512×424" in refusal(WALL, camera="kinect-v2")
    assert "realsense-d415" in refusal(WALL, camera="webcam")
    with pytest.raises(InputError, match="--camera: there is no camera 'webcam'"):
        check_camera("webcam")


@pytest.mark.parametrize(
    ("name", "size", "focal"),
    [
        ("Intel RealSense D435i", (848, 480), 424),
        ("d455-colour", (640, 480), 381),
        ("D405", (1280, 720), 645),
        ("iPhone TrueDepth", (480, 640), 436),
        ("Femto Bolt", (320, 288), 252),
        ("astra", (640, 480), 570.3),
    ],
)
def test_more_cameras_by_name(name, size, focal):
    assert read_scan(np.full(size[::-1], 800), camera=name).camera.fx == pytest.approx(focal)


def test_a_matrix_saved_by_numpy(tmp_path):
    np.save(tmp_path / "K.npy", [[525, 0, 319.5], [0, 530, 239.5], [0, 0, 1]])
    assert read_scan(WALL, camera=tmp_path / "K.npy").camera == LENS


@pytest.mark.parametrize(
    ("camera", "cause"),
    [
        ((915, 915, 960, 540), "principal point (960, 540) lies outside the 640×480 frame"),
        ((525, 525, 0, 0), "principal point"),
        ((28, 28, 320, 240), "in pixels, not in millimetres"),
    ],
)
def test_impossible_intrinsics_are_refused(refusal, camera, cause):
    assert cause in refusal(WALL, camera=camera)


def test_a_portrait_frame_takes_its_landscape_camera(save, refusal):
    for camera in (save("lens.json", OPEN3D), LENS):
        assert read_scan(WALL.T, camera=camera).camera == Camera(530, 525, 239.5, 319.5)
    assert "as the camera gives them" in refusal(np.full((640, 576), 800), camera="azure-kinect")


def test_only_telling_sizes_need_no_camera(refusal, tmp_path):
    assert read_scan(WALL[:424, :512]).camera.fx == 365.5
    assert "pass camera=" in refusal(WALL)
    np.save(tmp_path / "a.npy", WALL)
    assert "--camera" in refusal(tmp_path / "a.npy")


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        "{",
        "[]",
        "a: [",
        '{"fx": 500}',
        '{"fx": 0.8, "fy": 1.1, "cx": 0.5, "cy": 0.5}',
        '{"K": [1, 2, 3, 4, 5, 6, 7, 8, 9]}',
        '{"fx": NaN, "fy": 500, "cx": 1, "cy": 1}',
        '{"left": {"fx": 1}, "right": {"fx": 2}}',
        OPEN3D[:-1] + ', "width": 1}',
        "a: &a [1, 1]\nb: &b [*a, *a]\nK: [*b, *b]",
        "K: !!python/object/apply:int [1]",
        "[" * 50_000 + "a",
        "<opencv_storage><K>",
        '{"fx": 640, "fy": 320, "cx": 480, "cy": 240}',
        f'{{"K": {BY_ROWS}, "D": [0.1, 0, 0, 0], "distortion_model": "equidistant"}}',
        f'{{"K": {BY_ROWS}, "D": [0.1, null, 0, 0]}}',
        '{"CalibrationInformation": {"Cameras": []}}',
    ],
    ids=lambda text: text[:30],
)
def test_bad_camera_files_are_named(save, refusal, text):
    path = save("lens.json", text)
    assert refusal(WALL, camera=path).startswith(f"{path}: ")


def test_the_nearest_camera_file_applies_only_at_its_own_size(save, tmp_path, refusal):
    save("camera.json", OPEN3D.replace("525", "999"))
    nearest, path = save("set/camera.json", OPEN3D), save("set/ada/day/a.png", "")
    Image.fromarray(WALL).save(path)
    assert read_scan(path).camera == LENS
    assert read_scan(path, camera="kinect-v1").camera.cx == 320
    colour = save("set/ada/day/a.color.jpg", "x")
    assert companion_files(path) == [nearest]
    assert companion_files(path, camera="kinect-v1", color=True) == [colour]
    Image.fromarray(WALL[::2, ::2]).save(path)
    assert "pass --camera 262.5,265,159.5,119.5" in refusal(path)
    Image.fromarray(WALL[:, :480]).save(path)
    assert f"is 480×480, but {nearest} is for 640×480" in refusal(path)


def test_arrays_read_like_files_and_stay_unchanged(ada):
    depth = np.asfortranarray(np.nan_to_num(ada.depth))
    before = depth.copy()
    for array in (
        depth,
        depth[..., None],
        depth.astype(">i4"),
        depth.tolist(),
        np.ma.masked_invalid(ada.depth),
    ):
        scan = read_scan(array, camera=ada.camera)
        assert_array_equal(scan.depth, ada.depth)
        assert scan.depth.dtype == np.float32 and scan.depth.flags.c_contiguous
    assert_array_equal(depth, before)
    points = grid(ada)[np.isfinite(ada.depth)]
    for array in (points, points.T, points / 1000, grid(ada), np.hstack([points, points])):
        assert_allclose(read_scan(array).points, points, rtol=1e-6)
    assert read_scan(ada) is ada


@pytest.mark.parametrize(
    "array",
    [
        np.zeros(9),
        np.zeros((0, 3)),
        np.zeros((9, 3)),
        np.ones((5, 40, 40)),
        np.ones((40, 40), bool),
        None,
        [[1], []],
    ],
)
def test_other_arrays_are_refused(refusal, array):
    assert refusal(array, camera=LENS).startswith("the array: ")


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm", "a.jpg", "a.bmp"])
def test_previews_are_refused_with_the_remedy(tmp_path, refusal, name):
    for mode in ["L"] if name == "a.pgm" else ["L", "RGB"]:
        Image.new(mode, (64, 48), 90).save(tmp_path / name)
        assert "no true distances; save the raw depth as 16-bit PNG" in refusal(tmp_path / name)


@pytest.mark.parametrize("options", [{}, {"compression": "tiff_lzw"}, {"compression": "tiff_adobe_deflate"}])
def test_float_tiff(ada, tmp_path, options):
    Image.fromarray(ada.depth / 1000).save(tmp_path / "a.tiff", **options)
    assert_allclose(read_scan(tmp_path / "a.tiff", camera=ada.camera).depth, ada.depth, rtol=1e-6)


def test_colour_is_optional_but_must_show_the_same_view(ada, tmp_path, refusal):
    path, colour = write_frame(tmp_path / "a.png", ada), tmp_path / "a.color.png"
    assert_array_equal(read_scan(path, color=True).color, ada.color)
    Image.fromarray(ada.color.repeat(2, 0).repeat(2, 1)).save(colour)
    assert np.abs(read_scan(path, color=True).color - ada.color.astype(int)).mean() < 4
    Image.fromarray(ada.color[:50]).save(colour)
    assert "register" in refusal(path, color=True)
    colour.unlink()
    assert read_scan(path, color=True).color is None


@pytest.mark.parametrize(
    ("depth", "color"),
    [
        ("ada/depth/01.png", "ada/color/01.png"),
        ("ada/Depth/01.png", "ada/RGB/01.jpg"),
        ("ada/depth/depth_01.png", "ada/color/color_01.png"),
        ("ada/shot_Depth.png", "ada/shot_Color.png"),
        ("ada/frame-01.depth.png", "ada/frame-01.color.png"),
    ],
)
def test_colour_is_paired_in_the_usual_layouts(ada, tmp_path, depth, color):
    path = write_frame(tmp_path / depth, replace(ada, color=None))
    save_color(tmp_path / color, ada)
    assert np.abs(read_scan(path, color=True).color - ada.color.astype(int)).mean() < 5
    assert tmp_path / color in companion_files(path, color=True)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "either depth and camera, or points"),
        ({"depth": WALL}, "camera must be a Camera, not NoneType"),
        ({"depth": "a.png", "camera": LENS}, r"depth must be .* \(H, W\), not str"),
        ({"points": np.zeros((9, 2))}, r"\(N, 3\), not shape \(9, 2\)"),
        ({"points": np.zeros((9, 3)), "triangles": np.zeros((2, 4), int)}, "triangles"),
        ({"depth": WALL, "camera": LENS, "color": np.zeros((9, 9, 3))}, r"\(480, 640, 3\)"),
    ],
)
def test_a_scan_that_is_made_wrongly_says_how(fields, cause):
    with pytest.raises(InputError, match=cause):
        Scan(**fields)

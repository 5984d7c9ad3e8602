import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scan_writers import counts, grid, seen_by, write_frame

from lbp3d import Camera, InputError, read_scan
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


@pytest.mark.parametrize("unit", [1, 1000, 10])
def test_the_true_unit_is_offered_and_a_given_one_is_final(ada, unit):
    depth = seen_by(ada, Camera(ada.camera.fx, ada.camera.fy, 320, 240), 640, 480).depth
    values = counts(depth, unit) if unit <= 1 else depth / unit
    scan = read_scan(values, camera=LENS)
    errors = [
        abs(factor * np.nanmean(scan.depth) / np.nanmean(depth) - 1) for factor in (1, *scan.other_scales)
    ]
    assert min(errors) < 1e-3 and len(errors) <= 5
    assert unit < 1 or errors[0] < 1e-3
    scan = read_scan(values, camera=LENS, depth_scale=unit)
    assert_allclose(scan.depth, depth, atol=0.5)
    assert scan.other_scales == ()


def test_a_camera_s_usual_unit_comes_first(save):
    assert read_scan(WALL * 4, camera="l515").depth[0, 0] == 800
    lens = save("lens.json", OPEN3D[:-1] + ', "depth_scale": 8000}')
    assert read_scan(WALL * 8, camera=lens).depth[0, 0] == 800


@pytest.mark.parametrize("scale", [0, -1, np.nan, 0.001, 1000])
def test_impossible_scales_are_refused(scale):
    with pytest.raises(ValueError, match="millimetres a count"):
        read_scan(WALL, camera=LENS, depth_scale=scale)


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

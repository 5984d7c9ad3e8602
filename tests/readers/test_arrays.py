"""Arrays, and the files that hold them."""

import struct
import sys
import zlib

import h5py
import numpy as np
import pytest
import scan_writers as write
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.io import savemat

from lbp3d import Camera, InputError, Scan, normalize, read_scan

LENS = (500, 500, 20, 15)
DEPTH = (700 + np.add.outer(np.arange(30), 3 * np.arange(40))).astype(np.uint16)
POINTS = np.random.default_rng(0).uniform((-80, -100, -700), (80, 100, -600), (1200, 3)).astype(np.float32)


def depth_of(source):
    return read_scan(source, camera=LENS).depth


@pytest.mark.parametrize(
    "planes",
    [
        np.dstack([DEPTH] * 3),
        np.dstack([DEPTH / 1.0] * 3 + [np.ones(DEPTH.shape)]),
        np.dstack([0 * DEPTH, 0 * DEPTH, DEPTH]),
        np.stack([DEPTH] * 3),
    ],
)
def test_depth_in_several_channels_is_a_frame(planes):
    assert_allclose(depth_of(planes), DEPTH, rtol=1e-6)


def test_image_files_that_repeat_16_bits_in_three_channels(save, tmp_path, refusal):
    def png(pixels):
        rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
        bodies = (
            b"IHDR" + struct.pack(">II5B", 40, 30, 16, 2, 0, 0, 0),
            b"IDAT" + zlib.compress(rows),
            b"IEND",
        )
        chunks = (struct.pack(">I", len(b) - 4) + b + struct.pack(">I", zlib.crc32(b)) for b in bodies)
        return save("a.png", b"\x89PNG\r\n\x1a\n" + b"".join(chunks))

    assert_array_equal(depth_of(png(np.dstack([DEPTH] * 3))), DEPTH)
    assert "colour picture" in refusal(png(np.dstack([DEPTH, DEPTH + 1, DEPTH])))
    tifffile.imwrite(tmp_path / "a.tif", np.dstack([DEPTH] * 3), compression="zlib")
    assert_array_equal(depth_of(tmp_path / "a.tif"), DEPTH)


@pytest.mark.parametrize("names", ["x,y,z", "X,Y,Z", "f0,f1,f2"])
def test_records_are_points(tmp_path, names):
    np.save(tmp_path / "a.npy", records := np.rec.fromarrays(POINTS.T, names=names).reshape(30, 40))
    assert_array_equal(read_scan(records).points, POINTS)
    assert_array_equal(read_scan(tmp_path / "a.npy").points, POINTS)


def test_records_are_read_by_name(refusal):
    x, y, z = POINTS.T
    assert_array_equal(read_scan(np.rec.fromarrays([z, x, x, y], names="z,nx,x,y")).points, POINTS)
    assert "fields x, y and z" in refusal(np.rec.fromarrays([x, y, z], names="u,v,w"))


@pytest.mark.parametrize(
    "points",
    [np.tile([1.0, 2, -700], (999, 1)), np.linspace(1, 900, 999)[:, None] * [1, 1, 1], POINTS * [1, 0, 0]],
)
def test_points_that_span_no_surface_are_refused(refusal, points):
    assert "on one line" in refusal(points)


@pytest.mark.parametrize(
    "points", [POINTS[:1], POINTS[:2], POINTS[:9], POINTS * [1, 1, 0], POINTS * [0, 1, 1]]
)
def test_other_degenerate_clouds_get_one_line(points):
    with pytest.raises(InputError):
        normalize(points)


def write_mat_73(path, arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.update({name: array.T for name, array in arrays.items()})


ARCHIVES = [
    ("a.npz", lambda path, arrays: np.savez(path, **arrays)),
    ("a.mat", savemat),
    ("a.mat", write_mat_73),
]


@pytest.mark.parametrize(("name", "write_arrays"), ARCHIVES)
def test_the_only_array_that_fits_is_taken(tmp_path, refusal, name, write_arrays):
    def saved(**arrays):
        write_arrays(tmp_path / name, arrays)
        return tmp_path / name

    picture = np.ones((30, 40, 3), np.uint8)
    assert_array_equal(depth_of(saved(K=np.eye(3), image=picture, ir=DEPTH + 9, frame=DEPTH)), DEPTH)
    assert_array_equal(read_scan(saved(v=POINTS, faces=np.ones((999, 3)), pose=np.eye(4))).points, POINTS)
    assert_array_equal(
        read_scan(saved(**dict(zip("XYZ", POINTS.T.reshape(3, 30, 40), strict=True)))).points, POINTS
    )
    assert "first (30, 40), second (30, 40)" in refusal(saved(first=DEPTH, second=DEPTH, K=np.eye(3)))
    assert "no scan, only K (3, 3), pose (4, 4)" in refusal(saved(K=np.eye(3), pose=np.eye(4)))


def test_python_objects_in_an_archive_are_left_alone(tmp_path):
    class Exits:
        def __reduce__(self):
            return sys.exit, ()

    np.savez(tmp_path / "a.npz", notes=np.array([Exits()]), depth=DEPTH)
    assert_array_equal(depth_of(tmp_path / "a.npz"), DEPTH)


def test_a_matlab_file_cannot_lead_to_another(tmp_path, refusal):
    write_mat_73(tmp_path / "other.mat", {"depth": DEPTH})
    with h5py.File(tmp_path / "a.mat", "w") as file:
        file["depth"] = h5py.ExternalLink("other.mat", "depth")
    assert "holds no scan" in refusal(tmp_path / "a.mat")


@pytest.mark.parametrize(("order", "scale"), [("<", b"-1.0"), (">", b"1.0")])
@pytest.mark.parametrize(("kind", "channels"), [(b"f", 1), (b"F", 3)])
def test_pfm_rows_run_upwards(save, order, scale, kind, channels):
    body = np.dstack([DEPTH[::-1]] * channels).astype(f"{order}f4").tobytes()
    assert_array_equal(depth_of(save("a.pfm", b"P%b\n40 30\n%b\n" % (kind, scale) + body)), DEPTH)


@pytest.mark.parametrize(
    "channels",
    [
        {"Y": DEPTH},
        {"R": DEPTH, "G": 0 * DEPTH, "B": 0 * DEPTH, "A": DEPTH > 0},
        {"R": DEPTH, "G": DEPTH, "B": DEPTH},
        {"R": DEPTH / 2, "G": DEPTH / 3, "B": DEPTH / 4, "Z": DEPTH},
        {"ViewLayer.Combined.R": DEPTH / 2, "ViewLayer.Depth.Z": DEPTH},
    ],
)
def test_exr_depth_is_found_in_its_channel(tmp_path, channels):
    assert_array_equal(depth_of(write.write_exr(tmp_path / "a.exr", **channels)), DEPTH)


def test_exr_without_depth(tmp_path, refusal, capfd):
    path = write.write_exr(tmp_path / "a.exr", R=DEPTH, G=DEPTH / 2, B=DEPTH / 3)
    assert "colour picture" in refusal(path)
    whole = write.write_exr(path, R=np.tile(DEPTH, (9, 1))).read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    assert "cut short" in refusal(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["a.raw", "a.bin", "frame_00001_depth.bin"])
@pytest.mark.parametrize(("dtype", "unit"), [("<u2", 1), ("<f2", 1000), ("<f4", 1000)])
def test_headerless_frames_take_their_size_from_the_camera(save, tmp_path, refusal, name, dtype, unit):
    path = save(name, (DEPTH / unit).astype(dtype).tobytes())
    assert "pass --camera" in refusal(path)
    assert "not 512×424 pixels" in refusal(path, camera="kinect-v2")
    write.write_camera(tmp_path / "camera.json", Scan(depth=DEPTH.astype(np.float32), camera=Camera(*LENS)))
    assert_allclose(read_scan(path, depth_scale=unit).depth, DEPTH, atol=0.25)


def test_a_headerless_frame_may_be_turned(save):
    depth = np.add.outer(np.arange(640), np.arange(480)).astype("<u2") + 500
    assert_array_equal(read_scan(save("a.raw", depth.tobytes()), camera="kinect-v1").depth, depth)


def test_an_iphone_portrait(ada, tmp_path, refusal):
    pillow_heif = pytest.importorskip("pillow_heif")
    scan = read_scan(write.write_heic(tmp_path / "a.HEIC", ada), color=True)
    near = ada.depth < 1000
    assert near.sum() > 2000
    assert_allclose(scan.depth[near], ada.depth[near], atol=2)
    assert_allclose(scan.camera.intrinsics, [ada.camera.fx, ada.camera.fx, 71.5, 87.5])
    assert_allclose(scan.color[..., 1], ada.color[..., 1], atol=2)
    assert "relative depth" in refusal(write.write_heic(tmp_path / "a.heic", ada, "relative"))
    pillow_heif.from_pillow(Image.fromarray(ada.color)).save(tmp_path / "a.heic")
    assert "no depth" in refusal(tmp_path / "a.heic")


def test_heic_without_its_extra(save, refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    assert 'pip install "lbp3d[heic]"' in refusal(save("a.heic", "x"))


def test_a_matlab_array_of_no_known_type(tmp_path, refusal):
    savemat(path := tmp_path / "a.mat", {"depth": DEPTH})
    path.write_bytes(
        path.read_bytes().replace(struct.pack("<II", 4, DEPTH.nbytes), struct.pack("<II", 0, DEPTH.nbytes))
    )
    assert "not real numbers" in refusal(path)

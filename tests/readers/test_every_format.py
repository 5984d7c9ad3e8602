"""One scan in every format: whole, damaged, and fuzzed."""

import dataclasses
import os

import numpy as np
import pytest
import scan_writers as write
from hypothesis import given
from hypothesis import strategies as st

from lbp3d import InputError, Recipe, normalize, read_scan
from lbp3d.readers import scan_files

FRAMES = ["png", "tif", "pgm", "npy", "csv", "pfm", "exr", "npz", "mat", "raw"]
MESHES = ["obj", "ply", "stl", "off", "glb", "wrl"]
CLOUDS = ["pcd", "xyz", "csv", "ply", "obj"]
DATASETS = {
    "bs000_N_N_0.bnt": write.write_bosphorus,
    "02463d452.abs": write.write_frgc,
    "02463d452.abs.gz": write.write_frgc,
    "frame_00003_depth.bin": write.write_biwi,
    "s1/Depth/DepthKinect/depth_0001_s1_Neutral.txt": write.write_eurecom,
    "s1/3DObj/depth_0001_s1_Neutral.obj": write.write_eurecom,
    "Images/Clean_0001_001_20050913115022_Range.png": write.write_texas,
    "data/depth/001_Kinect_FE_1DEPTH/01.png": write.write_lock3dface,
}
NAMES = (
    [f"frame.{kind}" for kind in FRAMES] + [f"a.{kind}" for kind in [*MESHES, "pcd", "xyz"]] + list(DATASETS)
)
RECIPE = Recipe()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "Zoë's scans [été]"


@pytest.fixture(scope="module")
def check_is_ada(ada, samples):
    def image(source):
        return normalize(source).render(RECIPE).depth

    own = image(ada)
    others = [image(path) for path in samples.glob("gallery/*/front.png") if path.parent.name != "ada"]

    def check(path):
        seen = image(path)
        nearest_other = min(np.nanmedian(abs(seen - other)) for other in others)
        assert np.nanmedian(abs(seen - own)) < min(1.0, nearest_other / 2)

    return check


@pytest.mark.parametrize(
    ("kind", "unit"),
    [(kind, 1) for kind in FRAMES]
    + [
        ("exr", 1000),
        ("bin", 1000),
        ("tif", 1000),
        ("npy", 1000),
        ("csv", 1000),
        ("npy", 10),
    ],
)
def test_frames_show_the_same_face(ada, folder, check_is_ada, kind, unit):
    check_is_ada(write.write_frame(folder / f"a.{kind.upper()}", ada, unit))


@pytest.mark.parametrize(
    ("unit", "axes"), [(1, [1, 1, 1]), (1, [1, -1, -1]), (1000, [1, 1, 1]), (1000, [1, -1, -1])]
)
@pytest.mark.parametrize(
    ("kind", "faces"), [(kind, True) for kind in MESHES] + [(kind, False) for kind in CLOUDS]
)
def test_meshes_and_clouds_show_the_same_face(ada, folder, check_is_ada, kind, faces, unit, axes):
    points, triangles, _ = write.mesh_of(ada)
    check_is_ada(
        write.write_mesh(folder / f"a.{kind.upper()}", points * axes / unit, triangles if faces else None)
    )


@pytest.mark.parametrize("unit", [10, 25.4, 100, 0.1, 0.001])
def test_a_scanner_s_mesh_shows_the_same_face_in_any_usual_unit(ada, folder, check_is_ada, unit):
    points, triangles, _ = write.mesh_of(ada)
    check_is_ada(write.write_mesh(folder / "a.obj", (points - points.mean(0)) / unit, triangles))


@pytest.mark.parametrize("name", DATASETS)
def test_data_sets_show_the_same_face(ada, folder, check_is_ada, name):
    path = DATASETS[name](folder / name, ada)
    assert scan_files(folder) == [path]
    check_is_ada(path)


@pytest.mark.parametrize(
    ("kind", "faces"), [(kind, True) for kind in MESHES] + [(kind, False) for kind in [*CLOUDS, "glb"]]
)
def test_asking_for_colour_that_a_file_lacks_gives_none(ada, folder, kind, faces):
    points, triangles, _ = write.mesh_of(ada)
    path = write.write_mesh(folder / f"a.{kind}", points, triangles if faces else None)
    assert read_scan(path, color=True).color is None


@pytest.fixture(scope="module")
def files(ada, tmp_path_factory):
    """A small file of each format, and its bytes."""
    small = dataclasses.replace(ada, depth=ada.depth[70:100, 50:80], color=ada.color[70:100, 50:80])
    found = {}
    for name in NAMES:
        path = tmp_path_factory.mktemp("formats") / name
        if name in DATASETS:
            DATASETS[name](path, small)
        elif name.startswith("frame"):
            write.write_frame(path, small)
        else:
            write.write_mesh(path, *write.mesh_of(small))
        found[name] = path, path.read_bytes()
    return found


@pytest.mark.parametrize("name", NAMES)
def test_empty_truncated_and_mislabelled_files(files, refusal, name):
    path, whole = files[name]
    # A list with no count can only be seen to be cut where its last line is.
    cut = (
        whole[: whole.index(b"\n", len(whole) // 2) + 4]
        if name.endswith(("xyz", "obj"))
        else whole[: len(whole) // 2]
    )
    foreign = files["a.glb" if name.endswith("png") else "frame.png"][1]
    for content in (b"", cut, whole[:5], foreign, b"<html>Not found</html>\n" * 9, bytes(999)):
        path.write_bytes(content)
        assert refusal(path).startswith(f"{path}: ")


def test_what_is_not_a_file(tmp_path, refusal):
    assert "no such file" in refusal(tmp_path / "gone.png")
    assert "not a plain file" in refusal(tmp_path)
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe.png")
        assert "not a plain file" in refusal(tmp_path / "pipe.png")
    (tmp_path / "a.fbx").write_text("x")
    assert ".ply" in refusal(tmp_path / "a.fbx")


PIECES = st.binary(max_size=6) | st.sampled_from(
    [b"-1", b"9" * 30, b"1e99", b"nan", b"\n", b" ", b",", b";", b'"', b"#", b"]", b"0", b"\xff" * 4]
)
EDITS = st.lists(
    st.tuples(st.integers(0, 300) | st.floats(0, 1), st.integers(0, 8), PIECES), min_size=1, max_size=4
)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", NAMES)
@given(edits=EDITS)
def test_fuzzed_files_give_a_sound_scan_or_one_line(files, name, edits):
    path, whole = files[name]
    data = bytearray(whole)
    for place, length, piece in edits:
        start = place if isinstance(place, int) else int(place * len(data))
        data[start : start + length] = piece
    path.write_bytes(data)
    try:
        scan = read_scan(path, color=True)
    except InputError as error:
        assert str(error).isprintable()
        return
    if scan.points is None:
        assert scan.depth.ndim == 2 and not (np.isinf(scan.depth) | (scan.depth <= 0)).any()
        assert scan.color is None or scan.color.shape == (*scan.depth.shape, 3)
    else:
        assert scan.points.shape[1] == 3 and np.isfinite(scan.points).all()
        assert scan.color is None or scan.color.shape == scan.points.shape
        assert scan.triangles is None or ((scan.triangles >= 0) & (scan.triangles < len(scan.points))).all()


def test_a_caller_s_points_are_neither_changed_nor_shared():
    metres = np.random.default_rng(0).uniform(0.5, 0.75, (3000, 3)).astype(np.float32)
    before = metres.copy()
    scan = read_scan(metres)
    assert np.allclose(scan.points, 1000 * before)
    assert np.array_equal(metres, before) and not np.shares_memory(scan.points, metres)

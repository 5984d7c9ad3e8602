import numpy as np
import pytest
from PIL import Image
from store_helpers import one_error, run

from lbp3d import normalize, read_scan
from lbp3d.face.clip import average_faces
from lbp3d.face.stages import clip_panels
from lbp3d.recipe import Recipe


@pytest.fixture
def scan(samples):
    return samples / "gallery" / "ada" / "front.png"


def test_every_stage_is_drawn(scan):
    read = read_scan(scan, color=True)
    face = normalize(read)
    panels = clip_panels(read, face, average_faces([face, face]), Recipe())
    titles = " ".join(panel.title.split()[0].strip(",;:") for panel in panels)
    assert titles == "Scan Found Unwrapped Repaired Fused Depth Measured 3DLBP Sigmoid Colour"
    assert all(panel.pixels.std() > 20 for panel in panels)


def test_a_picture_is_written_and_not_overwritten_unasked(scan, tmp_path):
    picture = tmp_path / "stages.PNG"
    said = run("show", scan, "-o", picture).stdout
    assert "the nearest camera file" in said and "unit: 1 mm a count" in said
    assert picture.stat().st_mode & 0o077 == 0
    before = picture.read_bytes()
    one_error(run("show", scan, "-o", picture, "--color"), "already exists")
    assert picture.read_bytes() == before
    assert run("show", scan, "-o", picture, "--color", "--overwrite").exit_code == 0
    assert picture.read_bytes() != before
    one_error(run("show", scan, "-o", tmp_path / "stages.txt"), "not the name of a picture")


def test_frames_are_fused_past_a_bad_one(samples, tmp_path):
    frames = sorted((samples / "probes" / "ada").glob("*.png"))
    result = run("show", *frames, tmp_path / "absent.png", "-o", tmp_path / "clip.png")
    one_error(result, "absent.png")
    assert "fused from 3 frames" in result.stdout and (tmp_path / "clip.png").exists()


def test_a_cloud_in_metres_and_an_aligned_image(scan, tmp_path):
    read = read_scan(scan)
    np.save(
        tmp_path / "cloud.npy",
        read.camera.unproject(read.depth)[np.isfinite(read.depth)] / [1000, -1000, -1000],
    )
    np.save(tmp_path / "aligned.npy", normalize(read).render(Recipe()).depth)
    assert run("show", tmp_path / "cloud.npy", "-o", tmp_path / "cloud.jpg").exit_code == 0
    assert run("show", tmp_path / "aligned.npy", "--aligned", "-o", tmp_path / "aligned.jpg").exit_code == 0
    assert Image.open(tmp_path / "cloud.jpg").height == 2 * Image.open(tmp_path / "aligned.jpg").height


def test_a_scan_with_no_face_is_drawn_as_it_was_read(tmp_path):
    np.save(tmp_path / "wall.npy", np.full((120, 160), 900.0) + np.arange(160))
    result = run("show", tmp_path / "wall.npy", "--camera", "365,365,80,60", "-o", tmp_path / "wall.png")
    one_error(result, "no face")
    assert (tmp_path / "wall.png").exists()

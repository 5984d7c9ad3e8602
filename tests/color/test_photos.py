import sys

import numpy as np
import pytest
from PIL import Image
from skimage import data

import lbp3d
from lbp3d import InputError, NoFaceError, Recipe
from lbp3d.color import align_photo, describe, describe_picture, detector, recipe_for
from lbp3d.face import template

RECIPE = Recipe(96, 1.8, 5.0)
POINTS = template.landmarks()[:, :2]
FIVE = np.array([POINTS[[36, 39]].mean(axis=0), POINTS[[42, 45]].mean(axis=0), *POINTS[[30, 48, 54]]])


@pytest.fixture(scope="module")
def rendered(samples):
    scan = lbp3d.read_scan(samples / "gallery/ada/front.png", color=True)
    return lbp3d.normalize(scan).render(RECIPE).color


def photograph(rendered, points=FIVE, zoom=3):
    """The rendered face enlarged, turned on its side and moved, with its landmarks."""
    places = (points - [0, RECIPE.centre_y]) * [1, -1] / RECIPE.mm_per_pixel + RECIPE.size / 2
    columns, rows = (places * zoom - 0.5).T
    photo = np.rot90(rendered.repeat(zoom, axis=0).repeat(zoom, axis=1))
    landmarks = np.column_stack([rows + 12 * zoom, len(photo) - 1 - columns + 6 * zoom])
    return np.pad(photo, ((6 * zoom, 0), (12 * zoom, 5), (0, 0))), landmarks


@pytest.mark.parametrize(("points", "zoom"), [(FIVE, 1), (FIVE, 3), (POINTS, 8)])
def test_a_photograph_lands_in_the_frame_of_a_render(rendered, points, zoom):
    photo, landmarks = photograph(rendered, points, zoom)
    image = align_photo(photo, RECIPE, landmarks)
    assert np.isnan(image.depth).all()
    assert not image.measured.any()
    face = np.isfinite(template.mean_depth(RECIPE))
    np.testing.assert_allclose(image.color[face], rendered[face], atol=2)
    assert not image.color[~face].any()


@pytest.mark.parametrize(
    ("name", "head", "line", "start"),
    [
        ("a.pts", "version: 1\nn_points: 5\n{\n", "{:.3f} {:.3f}\n", 1),
        ("a.PTS", "", "{:e}\t{:e}\n", 1),
        ("a.landmarks.txt", "\ufeffx,y\r\n\r\n", "{:.3f},{:.3f}\r\n", 0),
        ("a.landmarks.txt", "Photo 1 of 20\n", "{:.3f};{:.3f}\n", 0),
    ],
)
def test_landmarks_beside_the_file(rendered, tmp_path, name, head, line, start):
    photo, landmarks = photograph(rendered)
    Image.fromarray(photo).save(tmp_path / "a.png")
    body = "".join(line.format(*point) for point in landmarks + start)
    (tmp_path / name).write_text(head + (body.replace(".", ",") if ";" in line else body), "utf-8")
    expected = align_photo(photo, RECIPE, landmarks).color
    np.testing.assert_allclose(align_photo(tmp_path / "a.png", RECIPE).color, expected, atol=1)


def test_a_photograph_can_be_matched_with_scans(rendered, samples):
    photo, landmarks = photograph(rendered)
    features = describe_picture(align_photo(photo, recipe_for(), landmarks).color)
    paths = sorted(samples.glob("gallery/*/front.png"))
    scores = [features @ describe(lbp3d.normalize(lbp3d.read_scan(path, color=True))) for path in paths]
    assert paths[np.argmax(scores)].parent.name == "ada"
    with pytest.raises(InputError, match="recipe_for"):
        describe_picture(rendered)


def test_a_landmark_file_that_is_cut_short(rendered, tmp_path):
    Image.fromarray(rendered).save(tmp_path / "a.png")
    (tmp_path / "a.pts").write_text("1 2\n3 4\n")
    with pytest.raises(InputError, match=r"a\.pts: holds 4 numbers"):
        align_photo(tmp_path / "a.png", RECIPE)


@pytest.mark.parametrize(
    "spoil",
    [lambda p: p[:4], lambda p: p * np.nan, lambda p: p * 0, lambda p: p / 300, lambda p: p + 900, np.fliplr],
)
def test_landmarks_that_mark_no_face(rendered, spoil):
    photo, landmarks = photograph(rendered)
    with pytest.raises(InputError, match="landmarks"):
        align_photo(photo, RECIPE, spoil(landmarks))


def test_without_the_detector_the_remedy_is_named(rendered, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2.data", None)
    with pytest.raises(InputError, match="opencv-python-headless"):
        align_photo(rendered, RECIPE)


def test_the_detector_finds_a_face_or_says_so():
    pytest.importorskip("cv2")
    photo = data.astronaut()[:256, 96:352]
    eyes = np.array([108 + 101j, 151 + 103j])
    assert np.abs(detector.detect_eyes(photo) - eyes).max() < 5
    large = photo.repeat(4, axis=0).repeat(4, axis=1)
    assert np.abs(detector.detect_eyes(large) / 4 - eyes).max() < 5
    assert align_photo(photo, RECIPE).color[48, 48].all()
    for faceless in (np.full((100, 100, 3), 90, np.uint8), photo[:3], data.astronaut()[300:, 300:]):
        with pytest.raises(NoFaceError, match="no face found"):
            align_photo(faceless, RECIPE)

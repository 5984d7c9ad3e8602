from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import lbp3d
from lbp3d.color import describe, quality


def zoomed(color, factor):
    height, width = color.shape[:2]
    matrix = (1 / factor, 0, width / 2 * (1 - 1 / factor), 0, 1 / factor, height / 2 * (1 - 1 / factor))
    picture = Image.fromarray(color)
    return np.asarray(
        picture.transform(picture.size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
    )


@pytest.fixture(scope="module")
def scans(fronts):
    return [lbp3d.read_scan(path, color=True) for path in fronts.values()]


def recolored(scans, change):
    return [lbp3d.normalize(replace(scan, color=change(scan.color))) for scan in scans]


MENDABLE = {
    "shifted across": lambda color: np.roll(color, 7, axis=1),
    "shifted up": lambda color: np.roll(color, -7, axis=0),
    "zoomed in": lambda color: zoomed(color, 1.45),
    "zoomed out": lambda color: zoomed(color, 0.75),
}
KINDS = {
    "as rendered": lambda color: color,
    "very dark skin": lambda color: (color * [0.42, 0.3, 0.25]).astype(np.uint8),
    "grey": lambda color: color[..., [0, 0, 0]],
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("fault", MENDABLE)
def test_colour_that_is_out_of_place_is_mended_or_distrusted(fault, kind, scans):
    right = np.array([describe(face) for face in recolored(scans, KINDS[kind])])
    faces = recolored(scans, lambda color: MENDABLE[fault](KINDS[kind](color)))
    trusted = [row for row, face in enumerate(faces) if quality(face) > 0.5]
    assert len(trusted) >= 6
    assert [(right @ describe(faces[row])).argmax() for row in trusted] == trusted
    assert np.median([right[row] @ describe(faces[row]) for row in trusted]) > 0.85


def test_bgr_gives_the_same_colour_as_rgb(scans, faces):
    for swapped, face in zip(recolored(scans, lambda color: color[..., ::-1]), faces.values(), strict=True):
        np.testing.assert_array_equal(swapped.color, face.color)


@pytest.mark.parametrize(
    "change",
    [lambda color: color[..., ::-1], lambda color: np.roll(color, 12, axis=1), lambda color: color[::-1]],
    ids=["BGR", "shifted", "upside down"],
)
def test_wrong_colour_on_a_saved_face_loses_most_of_its_weight(change, faces):
    saved = [lbp3d.Face.from_record(face.to_record(), change(face.color)) for face in faces.values()]
    assert np.mean([quality(face) for face in saved]) < 0.5 * np.mean(
        [quality(face) for face in faces.values()]
    )


def test_unseen_pixels_do_not_darken_their_neighbours(scans):
    color = np.full_like(scans[0].color, 200)
    color[::4] = 0
    assert set(np.unique(lbp3d.normalize(replace(scans[0], color=color)).color)) == {0, 200}

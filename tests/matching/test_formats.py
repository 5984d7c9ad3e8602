"""A saved gallery and its model must give right answers in every later release.

The model has three tiny random networks and its own calibration, so nothing here depends on the bundled one.
If a change breaks these tests, it breaks users' files too: convert old files, and leave the fixtures alone.
"""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from lbp3d import Gallery, InputError, Model
from lbp3d.model import features
from lbp3d.scoring.matcher import Matcher

FIXTURES = Path(__file__).parents[1] / "fixtures"
MODEL = FIXTURES / "model-1-faces.h5"
ANSWERS = {"ada": "ada", "ben": "ben", "cleo": "cleo", "dev": None, "eva": None}


@pytest.fixture
def old(tmp_path):
    return shutil.copyfile(FIXTURES / "gallery-1.h5", tmp_path / "old.h5")


def test_a_gallery_of_format_1_names_its_people_and_grows(old, faces):
    gallery = Gallery(old, MODEL, color=True)
    assert {name: gallery.identify(faces[name]).identity for name in ANSWERS} == ANSWERS
    assert "color" in gallery.matcher().scores(gallery.describer.features(faces["ada"])).streams
    assert old.read_bytes() == (FIXTURES / "gallery-1.h5").read_bytes()
    for name in ("dev", "eva"):
        gallery.enroll(name, faces[name])
    assert [gallery.identify(faces[name]).identity for name in ANSWERS] == gallery.names == list(ANSWERS)


def test_migration_keeps_every_face_and_colour_and_no_spare_row(old):
    with h5py.File(old, "r+") as file:
        count = file["count"][()]
        records, colors = file["scans/face"][:count], file["scans/color"][:count]
        file["scans/name"][count] = b"failed enrolment"
    old.with_name(".old.h5.lock").touch()
    shutil.copy(old, old.with_name(".old.0123abcd.partial.h5"))
    old.chmod(0o640)
    gallery = Gallery(old, MODEL)
    before = gallery.scans()
    gallery.set_fields("ada", {"staff": "1"})
    assert old.read_bytes().startswith(b"SQLite") and b"failed enrolment" not in old.read_bytes()
    assert (list(old.parent.iterdir()), old.stat().st_mode & 0o777) == ([old], 0o640)
    assert gallery.scans() == before
    for scan, record, color in zip(before, records, colors, strict=True):
        assert gallery.face(scan.id).to_record().tobytes() == record.tobytes()
        assert np.array_equal(gallery.face(scan.id).color, color)
    assert gallery.update() and not gallery.is_outdated


def test_stale_features_are_made_once(old, faces, monkeypatch):
    gallery = Gallery(old, MODEL)
    gallery.matcher()
    monkeypatch.setattr(gallery.describer, "describe", lambda *_, **__: pytest.fail("described again"))
    gallery.rename("ada", "Ada")
    assert gallery.matcher().enrolled.names == ["Ada", "ben", "cleo"]


def test_a_damaged_gallery_of_format_1_is_left_alone(old):
    old.write_bytes(damaged := old.read_bytes().replace(b"cleo\0", b"theo\0"))
    with pytest.raises(InputError, match="damaged"):
        Gallery(old).remove("ada")
    assert old.read_bytes() == damaged


def test_a_model_of_format_1_names_its_own_people(faces):
    model = Model.load(MODEL)
    matcher = Matcher(model.scoring, model.classes)
    assert {
        name: matcher.identify(features.describe(model, [faces[name]])).identity for name in ANSWERS
    } == ANSWERS


def test_saved_networks_are_fed_as_they_were_in_training():
    """That rests on the face record, the rendering, the descriptors and the mean face."""
    model = Model.load(MODEL)
    now = features.describe_records(model, model.classes.faces)
    with h5py.File(MODEL) as file:
        for stream in model.networks:
            np.testing.assert_allclose(now[stream], file[f"classes/features/{stream}"], atol=0.01)


def test_saved_calibrations_still_fit_the_geometry_stream():
    """Every saved threshold assumes the scale of these scores, here in strangers' standard deviations."""
    model = Model.load(MODEL)
    rows = features.describe_records(model, model.classes.faces)["geometry"]
    scores = model.scoring.similarity("geometry", rows, rows)[np.triu_indices(3, 1)]
    np.testing.assert_allclose(scores, [-0.1, -0.7, -0.5], atol=0.5)


def test_a_gallery_of_format_2_keeps_its_people_scans_and_fields(tmp_path, faces):
    gallery = Gallery(shutil.copyfile(FIXTURES / "gallery-2.db", tmp_path / "staff.db"), MODEL, color=True)
    assert [(scan.id, scan.name, scan.file, scan.color) for scan in gallery.scans()] == [
        (1, "ada", "front.png", True),
        (2, "ben", "front.png", True),
    ]
    assert gallery.fields("ben") == {"staff": "1043"}
    assert [gallery.identify(faces[name]).identity for name in ("ada", "ben", "eva")] == ["ada", "ben", None]


def test_a_saved_likelihood_ratio_gets_the_evidence_that_it_was_fitted_on():
    model = Model.load(FIXTURES / "model-2.h5")
    scores = Matcher(model.scoring, model.classes).scores(model.classes.features).fused[0]
    np.testing.assert_allclose(scores, [36.1, -4.4, -9.4], atol=0.5)
    assert model.training == {"seed": 3}

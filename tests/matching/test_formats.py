"""A saved gallery and its model must give right answers in every later release.

The model has three tiny random networks and its own calibration, so nothing here depends on the bundled one.
If a change breaks these tests, it breaks users' files too: convert old files, and leave the fixtures alone.
"""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from lbp3d import Gallery, Model
from lbp3d.model import geometry
from lbp3d.scoring import features
from lbp3d.scoring.matcher import Matcher

FIXTURES = Path(__file__).parents[1] / "fixtures"
MODEL = FIXTURES / "model-1-faces.h5"
ANSWERS = {"ada": "ada", "ben": "ben", "cleo": "cleo", "dev": None, "eva": None}


@pytest.fixture(params=["this release", "a release with other geometry features"])
def release(request, monkeypatch):
    if request.param != "this release":
        describe, compare = geometry.describe, geometry.compare
        monkeypatch.setattr(features, "__version__", "99")
        monkeypatch.setattr(geometry, "describe", lambda face: describe(face)[::-1])
        monkeypatch.setattr(geometry, "compare", lambda one, others: compare(one[::-1], others[:, ::-1]))
    features.code_fingerprint.cache_clear()
    yield
    features.code_fingerprint.cache_clear()


def test_a_gallery_of_format_1_names_its_people_and_grows(release, faces, tmp_path):
    gallery = Gallery(shutil.copyfile(FIXTURES / "gallery-1.h5", tmp_path / "old.h5"), MODEL, color=True)
    assert {name: gallery.identify(faces[name]).identity for name in ANSWERS} == ANSWERS
    assert "color" in gallery.matcher().scores(gallery.describer.features(faces["ada"])).streams
    for name in ("dev", "eva"):
        gallery.enroll(name, faces[name])
    assert [gallery.identify(faces[name]).identity for name in ANSWERS] == gallery.names == list(ANSWERS)


def test_a_model_of_format_1_names_its_own_people(release, faces):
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

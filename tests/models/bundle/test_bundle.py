from types import SimpleNamespace

import numpy as np

import lbp3d
from lbp3d.face.template import load_arrays
from lbp3d.models.bundle import decision, locator, masks, recognizer, refinement, signs, template
from lbp3d.models.bundle.__main__ import main


def test_the_bundled_template_is_what_its_command_makes(face_model_path, tmp_path, monkeypatch):
    monkeypatch.setattr(template, "_PEOPLE", 100)
    main(face_model_path, tmp_path, "template")
    bundled = load_arrays("template.npz")
    with np.load(tmp_path / "template.npz") as made:
        assert {name: made[name].shape for name in made} == {name: a.shape for name, a in bundled.items()}
        # The modes are left out: they are of fewer people here.
        for name in ("points", "normals", "areas", "triangles", "relief", "radius", "landmarks"):
            np.testing.assert_allclose(made[name], bundled[name], atol=0.01)


def test_a_short_run_makes_a_locator_of_the_bundled_shape(face_model_path, tmp_path, monkeypatch):
    monkeypatch.setattr(locator, "_ROUNDS", ((250, 45), (30, 45)))
    monkeypatch.setattr(signs, "_SCENES", 25)
    main(face_model_path, tmp_path, "locator")
    with np.load(tmp_path / "locator.npz") as made:
        for name, array in load_arrays("locator.npz").items():
            assert made[name].shape == array.shape
            assert np.isfinite(made[name]).all() and made[name].any()


def test_a_short_run_makes_a_calibrated_model_and_resumes(face_model_path, tmp_path, monkeypatch, samples):
    monkeypatch.setattr(recognizer, "_PEOPLE", 12)
    monkeypatch.setattr(recognizer, "_CALIBRATION_PEOPLE", 20)
    monkeypatch.setattr(recognizer, "_EPOCHS", {"depth": 1, "3dlbp": 1})
    main(face_model_path, tmp_path, "model")
    first = lbp3d.Model.load(tmp_path / "model.h5")
    assert set(first.scoring.streams) == {"depth", "3dlbp", "geometry", "color"}
    scan = samples / "gallery" / "ada" / "front.png"
    assert lbp3d.verify(scan, scan, model=first).same
    main(face_model_path, tmp_path, "model")
    assert lbp3d.Model.load(tmp_path / "model.h5").fingerprint == first.fingerprint


def test_a_short_run_refines_the_installed_networks(face_model_path, tmp_path, monkeypatch, faces):
    monkeypatch.setattr(refinement, "_PEOPLE", 6)
    monkeypatch.setattr(refinement, "_EPOCHS", 4)
    monkeypatch.setattr(recognizer, "_CALIBRATION_PEOPLE", 6)
    main(face_model_path, tmp_path, "refine")
    models = lbp3d.Model.load(), lbp3d.Model.load(tmp_path / "model.h5")
    before, after = (model.embed(faces["ada"].render(model.recipe))["depth"][0] for model in models)
    assert 0.8 < before @ after < 0.99999


def test_look_alikes_are_trained_side_by_side(monkeypatch):
    monkeypatch.setattr(refinement, "_GROUP", 5)
    families, views = np.arange(15) % 3, np.arange(15 * refinement.SCANS)
    corpus = SimpleNamespace(labels=views // refinement.SCANS)
    order = refinement.among_look_alikes(np.eye(3)[families], corpus, views, np.random.default_rng(0)).views
    assert sorted(order) == list(views)
    assert not np.ptp(corpus.labels[order].reshape(15, -1), axis=1).any()
    assert not np.ptp(families[corpus.labels[order]].reshape(3, -1), axis=1).any()


def test_a_short_run_learns_to_tell_masks(face_model_path, tmp_path, monkeypatch):
    monkeypatch.setattr(masks, "_SITES", range(2000, 2006))
    main(face_model_path, tmp_path, "masks")
    with np.load(tmp_path / "masks.npz") as made:
        assert np.corrcoef(made["weights"][:-1], load_arrays("masks.npz")["weights"][:-1])[0, 1] > 0.3


def test_a_short_run_fits_a_ratio_that_tells_people_apart(face_model_path, tmp_path, monkeypatch, faces):
    monkeypatch.setattr(decision, "SITE_SIZES", [(6, 3)] * 6)
    monkeypatch.setattr(decision, "_ROUNDS", 4)
    main(face_model_path, tmp_path, "decision")
    model = lbp3d.Model.load(tmp_path / "model.h5")
    assert not np.array_equal(model.scoring.ratio.hidden, lbp3d.Model.load().scoring.ratio.hidden)
    assert lbp3d.verify(faces["ada"], faces["ada"], model)
    assert not lbp3d.verify(faces["ada"], faces["ben"], model)

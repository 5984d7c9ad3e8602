import numpy as np

import lbp3d
from lbp3d.face.template import load_arrays
from lbp3d.models.bundle import decision, locator, masks, recognizer, signs
from lbp3d.models.bundle.__main__ import main


def test_the_bundled_template_is_what_its_command_makes(face_model_path, tmp_path):
    main(face_model_path, tmp_path, "template")
    bundled = load_arrays("template.npz")
    with np.load(tmp_path / "template.npz") as made:
        assert {name: made[name].shape for name in made} == {name: a.shape for name, a in bundled.items()}
        # The modes are left out: their signs are the linear algebra library's to choose.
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

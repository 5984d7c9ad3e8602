from dataclasses import replace

import numpy as np
import pytest

import lbp3d
from lbp3d.model.features import FEATURE_VERSION, describe
from lbp3d.scoring.conditions import COVERED, TOO_FAR, TURNED_AWAY, UNUSUAL, flaw_of
from lbp3d.synthetic import FaceModel, Settings, Simulator

# For Ada's enrolled scan: each feature's length, and its products with three fixed waves.
GOLDEN_VERSION = 5
GOLDEN = {
    "3dlbp": [64, 0.336, -0.95, 0.865],
    "sigmoid": [64, 0.232, -0.43, 0.217],
    "depth": [128, -0.03, -0.551, 0.782],
    "geometry": [2080, 0.989, -0.424, -1.311],
    "geometry.detail": [1862, 0.578, 0.087, 0.621],
    "geometry.conditions": [11, 0.302, -0.882, 0.676],
    "color": [3432, 0.208, 0.513, -0.5],
    "color.quality": [1, 0.0, 0.0, 0.0],
}


def summary(row):
    waves = np.sin(np.outer([1, 2, 3], np.arange(len(row))))
    return [len(row), *(waves @ row / np.linalg.norm(row))]


def test_features_change_only_with_their_version(model, faces):
    """If this fails, saved galleries hold other features: raise FEATURE_VERSION, and renew the values."""
    features = describe(model, [faces["ada"]], color=True)
    found = {name: summary(rows[0]) for name, rows in features.items() if name != "color.kind"}
    assert (FEATURE_VERSION, found.keys()) == (GOLDEN_VERSION, GOLDEN.keys())
    for name, values in GOLDEN.items():
        assert found[name] == pytest.approx(values, abs=0.02), name


def test_one_image_embeds_as_a_stack_of_one(model, faces):
    image = faces["ada"].render(model.recipe)
    assert model.embed(image)["depth"].shape == (1, 128)
    with pytest.raises(lbp3d.InputError, match="model's recipe"):
        model.embed(faces["ada"].render(lbp3d.Recipe(size=32)))


def test_a_flaw_is_named(model, faces):
    face = faces["ada"]
    patchy = face.measured & (np.arange(face.measured.shape[1]) < 75)
    cases = {
        None: face,
        TURNED_AWAY: replace(face, viewpoint=np.array([0.8, 0, 0.6], np.float32)),
        TOO_FAR: replace(face, box=(0, 0, 28, 35)),
        COVERED: replace(face, measured=patchy),
    }
    features = describe(model, list(cases.values()))
    assert [flaw_of(features, row) for row in range(len(cases))] == list(cases)


@pytest.mark.parametrize(
    ("settings", "flaw"), [({"masks": 1}, COVERED), ({"masks": 0}, None), ({"focal_error": 0.45}, UNUSUAL)]
)
def test_simulated_masks_and_impossible_sizes_are_noticed(model, face_model_path, settings, flaw):
    plain = Settings(sensors=("structured-light",), yaw=20, pitch=10, occlusion=0, **settings)
    simulator = Simulator(FaceModel.load(face_model_path), plain, seed=7)
    scans = [simulator.scan(person, 1) for person in range(12)]
    features = describe(model, [lbp3d.normalize(each.scan, pose=each.pose) for each in scans])
    assert [flaw_of(features, row) for row in range(12)].count(flaw) >= 9

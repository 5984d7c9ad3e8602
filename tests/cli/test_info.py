import json

import h5py
import numpy as np
from store_helpers import make_dataset, one_error, run

from lbp3d import Gallery, Model, Recipe


def facts(*paths):
    return [json.loads(line) for line in run("info", *paths, "--json").stdout.splitlines()]


def test_a_dataset(samples, tmp_path):
    make_dataset(tmp_path / "gallery", samples, scans=1)
    make_dataset(tmp_path / "probes", samples, ["ada"], scans=3)
    (tmp_path / "probes" / "ada" / "Thumbs.db").write_text("stray")
    (found,) = facts(tmp_path)
    assert (found["people"], found["scans"], found["scans_by_person"]) == (2, 5, {"ada": 4, "ben": 1})
    assert found["variations"] == {"set": {"gallery": 2, "probes": 3}}
    text = run("info", tmp_path).stdout
    assert "gallery 2, probes 3" in text and "Thumbs.db" in text


def test_a_csv_file_is_a_manifest_or_a_cloud(samples, tmp_path):
    make_dataset(tmp_path, samples)
    (tmp_path / "list.csv").write_text("path,person\nada/0.png,Ada\n")
    np.savetxt(tmp_path / "cloud.csv", np.random.default_rng(0).normal(0, 80, (600, 3)), delimiter=",")
    manifest, cloud = facts(tmp_path / "list.csv", tmp_path / "cloud.csv")
    assert manifest["scans_by_person"] == {"Ada": 1}
    assert (cloud["type"], cloud["points"], cloud["faces"]) == ("cloud", 600, [])


def test_a_frame_and_its_face(samples):
    (frame,) = facts(samples / "gallery" / "ada" / "front.png")
    (face,) = frame["faces"]
    assert frame["type"] == "depth frame" and abs(face["yaw"]) < 20 and face["nose_mm"][2] < -300


def test_a_store_is_described_and_checked(samples, tmp_path):
    path = tmp_path / "store.h5"
    run("extract", make_dataset(tmp_path / "scans", samples), "-o", path, "--rotate")
    (store,) = facts(path)
    assert (store["people"], store["scans"], store["views"], store["recipe_name"]) == (2, 4, 76, "default")
    assert "ada 2, ben 2" in run("info", path).stdout
    with h5py.File(path, "r+") as file:
        file["sigmoid"][70, 30, 30] ^= 1
    one_error(run("info", path), "damaged store")


def test_what_cannot_be_described_does_not_end_the_list(samples, tmp_path):
    h5py.File(tmp_path / "other.h5", "w").close()
    absent, foreign, good = facts(tmp_path / "absent", tmp_path / "other.h5", samples / "gallery")
    assert "no such file" in absent["error"] and "not an lbp3d" in foreign["error"] and good["people"] == 8


def test_a_gallery_and_a_model(samples, tmp_path):
    model = Model(Recipe(size=32), "compact", {})
    model.save(tmp_path / "model")
    Gallery(tmp_path / "staff.h5", model).enroll("Zoë", sorted((samples / "probes" / "ada").glob("[12].png")))
    gallery, saved = facts(tmp_path / "staff.h5", tmp_path / "model")
    assert (gallery["kind"], gallery["scans_by_person"]) == ("gallery", {"Zoë": 2})
    assert (saved["kind"], saved["recipe_name"], saved["recipe"]["size"]) == ("model", "custom", 32)
    assert run("info", tmp_path / "staff.h5", tmp_path / "model").stdout.count(model.fingerprint) == 2


def test_the_camera_and_the_unit_are_explained(samples, tmp_path):
    (frame,) = facts(samples / "gallery" / "ada" / "front.png")
    assert frame["camera_reason"].endswith("camera.json, the nearest camera file") and frame["lens"] == []
    assert frame["depth_scale"] == 1 and "guessed" in frame["depth_scale_reason"]
    np.save(tmp_path / "wall.npy", np.full((576, 640), 0.9))
    (wall,) = facts(tmp_path / "wall.npy")
    assert wall["camera_reason"].startswith("azure-kinect") and wall["lens"][0] > 0
    assert (wall["width"], wall["depth_scale"], wall["faces"]) == (640, 1000, [])
    assert wall["notes"][0].startswith("no face found")

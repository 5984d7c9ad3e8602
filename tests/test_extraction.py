import json
import shutil

import h5py
import numpy as np
import pytest
from PIL import Image
from store_helpers import contents, make_dataset, one_error, run

from lbp3d import Store, normalize
from lbp3d.color import align_photo
from lbp3d.recipe import RECIPES


@pytest.fixture
def dataset(tmp_path, samples):
    return make_dataset(tmp_path / "scans é", samples)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.h5"


def extract(*arguments):
    summary = json.loads(run("extract", *arguments, "--json").stdout)
    return summary["added"], summary["unchanged"], summary["failed"], summary["scans"]


@pytest.mark.parametrize("name", RECIPES)
def test_a_store_holds_what_identification_would_see(dataset, path, name):
    result = run("extract", dataset, "-o", path, "--recipe", name)
    assert (result.exit_code, result.stderr) == (0, "")
    assert "4 views of 4 scans of 2 people" in result.stdout
    store, face = Store(path), normalize(dataset / "ben" / "0.png")
    assert (store.recipe, store.names, store.has_color) == (RECIPES[name], ["ada", "ben"], False)
    assert store.sources[2] == str(dataset / "ben" / "0.png")
    np.testing.assert_array_equal(store.images([2]).depth[0], face.render(store.recipe).depth)
    np.testing.assert_allclose(next(store.faces([2])).radius, face.radius, atol=0.01)


def test_rotations_expressions_and_colour(dataset, path, tmp_path):
    options = ["--rotate", "--expressions", "--color"]
    run("extract", dataset, "-o", path, *options)
    store = Store(path)
    assert store.expressions.tolist() == ([0] * 19 + [1, 2, 3, 4, 5, 6]) * 4
    turns = {tuple(row) for row in store.rotations[:19].tolist()}
    assert turns == {turn for a in range(-30, 31, 10) for turn in ((a, 0, 0), (0, a, 0), (a, a, 0))}
    face, images = next(store.faces()), store.images(store.scans == 0)
    plain = np.stack([face.render(store.recipe, tuple(turn)).depth for turn in store.rotations[:25].tolist()])
    change = np.nanpercentile(np.abs(images.depth - plain), 90, axis=(1, 2))
    assert change[:19].max() < 0.05 < change[19:].min()
    assert images.color[images.measured].mean() > 20
    run("extract", dataset, "-o", tmp_path / "serial.h5", "--jobs", 1, *options)
    assert contents(tmp_path / "serial.h5") == contents(path)


def test_a_rerun_does_only_new_and_changed_scans(dataset, path, samples, tmp_path, monkeypatch):
    assert extract(dataset, "-o", path) == (4, 0, 0, 4)
    written = path.stat().st_mtime_ns
    monkeypatch.chdir(dataset)
    assert extract(".", "-o", path) == (0, 4, 0, 4)
    assert path.stat().st_mtime_ns == written
    make_dataset(dataset, samples, ["cleo"])
    shutil.copy(samples / "gallery" / "ada" / "front.png", dataset / "ada" / "0.png")
    assert extract(dataset, "-o", path) == (3, 3, 0, 6)
    extract(dataset, "-o", tmp_path / "fresh.h5")
    assert contents(path) == contents(tmp_path / "fresh.h5")
    assert extract(dataset, "-o", path, "--depth-scale", 1.001) == (6, 0, 0, 6)


def test_a_changed_camera_or_colour_image_is_noticed(dataset, path):
    extract(dataset, "-o", path, "--color")
    (dataset / "ada" / "0.color.png").unlink()
    result = run("extract", dataset, "-o", path, "--color")
    assert "1 extracted, 3 already there" in result.stdout and "no colour for 1 scan" in result.stderr
    camera = json.loads((dataset / "camera.json").read_text())
    camera["intrinsic_matrix"][0] += 1
    (dataset / "camera.json").write_text(json.dumps(camera))
    assert extract(dataset, "-o", path, "--color") == (4, 0, 0, 4)


def test_moved_scans_are_relabelled_and_removed_ones_kept(dataset, path, tmp_path):
    extract(dataset, "-o", path)
    moved = dataset.rename(tmp_path / "moved")
    (moved / "ben").rename(moved / "=ben & co")
    assert extract(moved, "-o", path) == (0, 4, 0, 4)
    assert Store(path).names == ["=ben & co", "ada"]
    shutil.rmtree(moved / "ada")
    assert "also keeps 2 scans" in run("extract", moved, "-o", path).stderr
    assert extract(moved, "-o", path, "--overwrite") == (2, 0, 0, 2)


def test_bad_files_are_listed_and_the_rest_saved(dataset, path):
    (dataset / "ada" / "cut.png").write_bytes((dataset / "ada" / "0.png").read_bytes()[:500])
    (dataset / "ada" / "empty.png").touch()
    Image.fromarray(np.full((144, 176), 900, np.uint16)).save(dataset / "ben" / "wall.png")
    result = run("extract", dataset, "-o", path)
    cut, empty, wall = result.stderr.splitlines()
    assert "cut.png" in cut and "empty.png" in empty and "wall.png" in wall
    assert result.exit_code == 1 and len(Store(path)) == 4
    assert extract(dataset, "-o", path) == (0, 4, 3, 4)


def test_nothing_usable_writes_nothing(tmp_path, path):
    (tmp_path / "scans" / "ada").mkdir(parents=True)
    one_error(run("extract", tmp_path / "scans", "-o", path), "scans")
    (tmp_path / "scans" / "ada" / "0.png").write_text("not a picture")
    one_error(run("extract", tmp_path / "scans", "-o", path), "0.png")
    assert not list(tmp_path.glob("store*"))


def test_an_output_that_cannot_be_added_to_gets_one_line_and_is_left_alone(dataset, path):
    def refused(*words, options=()):
        before = path.read_bytes()
        one_error(run("extract", dataset, "-o", path, *options), path.name, *words)
        assert path.read_bytes() == before

    extract(dataset, "-o", path)
    refused("another recipe", "--overwrite", options=["--recipe", "paper"])
    refused("rotate false, not true", options=["--rotate"])
    with h5py.File(path, "r+") as file:
        file.attrs["version"] = 2
    refused("newer")
    path.write_bytes(path.read_bytes()[:20_000])
    refused("damaged")
    path.write_text("my thesis")
    refused("not an lbp3d store")
    assert extract(dataset, "-o", path, "--overwrite") == (4, 0, 0, 4)
    one_error(run("extract", dataset, "-o", dataset), "is a folder")


def test_a_mistyped_camera_gets_one_line_for_the_whole_dataset(dataset, path):
    one_error(run("extract", dataset, "-o", path, "--camera", "kinekt"), "no camera 'kinekt'")


def test_a_scan_outside_any_persons_folder_is_mentioned(dataset, path):
    shutil.copy(dataset / "ada" / "0.png", dataset)
    assert "Left out 1 file" in run("extract", dataset, "-o", path).stderr


@pytest.mark.parametrize("suffix", [".landmarks.txt", ".pts"])
def test_photographs_give_a_store_of_colour(samples, tmp_path, path, suffix):
    photo = tmp_path / "lfw" / "Ada_L" / "Ada_L_0001.jpg"
    photo.parent.mkdir(parents=True)
    Image.open(samples / "gallery" / "ada" / "front.color.png").save(photo)
    marks = np.array([[55, 75], [87, 75], [71, 92], [59, 106], [83, 106]])
    np.savetxt(photo.with_suffix(suffix), marks, "%d")
    assert extract(tmp_path / "lfw", "-o", path, "--color") == (1, 0, 0, 1)
    store = Store(path)
    assert (store.names, store.arrays) == (["Ada_L"], ("color",))
    np.testing.assert_array_equal(store.images([0]).color[0], align_photo(photo, store.recipe).color)
    assert extract(tmp_path / "lfw", "-o", path) == (0, 1, 0, 1)
    np.savetxt(photo.with_suffix(suffix), marks + 2, "%d")
    assert extract(tmp_path / "lfw", "-o", path) == (1, 0, 0, 1)
    one_error(run("extract", tmp_path / "lfw", "-o", path, "--rotate"), "photographs have no depth")

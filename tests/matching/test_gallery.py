import shutil
import stat
from dataclasses import replace
from types import SimpleNamespace

import h5py
import numpy as np
import pytest

import lbp3d
from lbp3d import Gallery, InputError, NoFaceError
from lbp3d.geometry.vectors import unit


def outcomes(enrolments):
    return [enrolment.outcome for enrolment in enrolments]


@pytest.fixture
def loose(tmp_path, samples, fronts):
    """A scan that a test may overwrite."""
    shutil.copy(samples / "camera.json", tmp_path)
    return shutil.copy(fronts["eva"], tmp_path / "capture.png")


def test_members_are_named_and_strangers_are_not(gallery, samples):
    answers = {path: gallery.identify(path).identity for path in samples.glob("probes/*/1.png")}
    named = {path.parent.name: name for path, name in answers.items() if name}
    assert all(truth == name for truth, name in named.items())
    assert len(named) >= 3


def test_paths_arrays_scans_and_faces_give_one_answer(gallery, samples, model):
    path = samples / "probes/ada/1.png"
    scan = lbp3d.read_scan(path)
    gallery = Gallery(gallery.path, model, camera=scan.camera)
    answers = [
        gallery.identify(probe) for probe in (path, str(path), scan.depth, scan, lbp3d.normalize(scan))
    ]
    assert all(answer == answers[0] for answer in answers)
    assert outcomes(gallery.enroll("ada", scan.depth) + gallery.enroll("ada", path)) == ["added", "unchanged"]


def test_a_scan_with_no_face_is_never_matched(gallery, fronts):
    wall = replace(lbp3d.read_scan(fronts["ada"]), depth=np.full((176, 144), 800, np.float32))
    with pytest.raises(NoFaceError):
        gallery.identify(wall)
    with pytest.raises(NoFaceError):
        gallery.enroll("eva", [wall, fronts["eva"]])
    assert gallery.scan_counts["eva"] == 1


def test_the_same_scan_is_stored_once(gallery, fronts, loose):
    assert outcomes(gallery.enroll("eva", [fronts["eva"], loose])) == ["added", "unchanged"]
    before = gallery.path.read_bytes()
    assert outcomes(gallery.enroll("eva", loose)) == ["unchanged"]
    with pytest.raises(InputError, match="already enrolled as 'eva'"):
        gallery.enroll("eve", loose)
    assert gallery.path.read_bytes() == before


def test_a_changed_file_replaces_its_scan_but_not_another_persons(gallery, fronts, loose):
    gallery.enroll("eva", loose)
    shutil.copy(fronts["finn"], loose)
    assert outcomes(gallery.enroll("eva", loose)) == ["updated"]
    shutil.copy(fronts["gia"], loose)
    assert outcomes(gallery.enroll("gia", loose)) == ["added"]
    assert [gallery.identify(fronts[name]).identity for name in ("eva", "finn", "gia")] == [
        None,
        "eva",
        "gia",
    ]


def test_scans_that_move_up_for_a_new_one_are_all_kept(gallery, fronts, loose):
    files = [loose.with_name(f"{number}.png") for number in range(3)]
    for file, name in zip(files, ["eva", "finn"], strict=False):
        shutil.copy(fronts[name], file)
    gallery.enroll("x", files[:2])
    for file, name in zip(files, ["gia", "eva", "finn"], strict=True):
        shutil.copy(fronts[name], file)
    assert outcomes(gallery.enroll("x", files)) == ["updated", "unchanged", "unchanged"]
    assert gallery.scan_counts["x"] == 3
    assert outcomes(gallery.enroll("x", files)) == ["unchanged"] * 3


def test_a_folder_and_a_glob_stand_for_their_scans(gallery, samples):
    assert outcomes(gallery.enroll("eva", samples / "probes/eva")) == ["added"] * 3
    assert outcomes(gallery.enroll("eva", samples.glob("probes/eva/*.png"))) == ["unchanged"] * 3


def test_a_backup_copied_over_the_file_is_noticed(gallery, faces):
    backup = gallery.path.read_bytes()
    gallery.remove("ada")
    gallery.enroll("eva", faces["eva"])
    assert gallery.identify(faces["eva"]).identity == "eva"
    gallery.path.write_bytes(backup)
    assert [gallery.identify(faces[name]).identity for name in ("ada", "eva")] == ["ada", None]


def test_a_clip_is_one_face(gallery, samples):
    frames = sorted(samples.glob("probes/eva/?.png"))
    gallery.enroll("eva", frames, clip=True)
    assert gallery.scan_counts["eva"] == 1
    assert gallery.identify(frames[:2]).identity == "eva"


def test_removal_takes_the_bytes_out(gallery, faces):
    gallery.rename("ben", "Benedikta")
    with h5py.File(gallery.path) as file:
        rows = [column[1].tobytes().rstrip(b"\0") for column in file["scans"].values()]
    rows = list(filter(None, rows))
    assert all(row in gallery.path.read_bytes() for row in rows)
    leftover = shutil.copy(gallery.path, gallery.path.with_name(".staff.0123abcd.partial.h5"))
    gallery.remove("Benedikta")
    assert not any(row in gallery.path.read_bytes() for row in rows)
    assert not leftover.exists()
    assert gallery.identify(faces["ben"]).identity is None
    assert stat.S_IMODE(gallery.path.stat().st_mode) == 0o600


def test_an_emptied_gallery_can_be_filled_again(gallery, faces):
    gallery.remove(*gallery.names)
    assert len(gallery) == 0
    with pytest.raises(InputError, match="nobody is enrolled"):
        gallery.identify(faces["ada"])
    gallery.enroll("ada", faces["ada"])
    assert gallery.identify(faces["ada"]).identity == "ada"


def test_edits_refuse_missing_and_taken_names(gallery):
    for edit in (lambda: gallery.remove("ada", "zoe"), lambda: gallery.rename("zoe", "z")):
        with pytest.raises(InputError, match="nobody named 'zoe'"):
            edit()
    with pytest.raises(InputError, match="--merge"):
        gallery.rename("ada", "ben")
    gallery.rename("ada", "ben", merge=True)
    assert gallery.scan_counts == {"ben": 2, "cleo": 1, "dev": 1}


@pytest.mark.parametrize("name", ["<b>x</b>", "../a/b", ".", "=1+1", "José 李", "a\nb", "é" * 127])
def test_names_stay_text(gallery, faces, name):
    gallery.enroll(name, faces["eva"])
    assert name in Gallery(gallery.path)
    assert gallery.identify(faces["eva"]).identity == name


def test_accents_match_however_they_are_composed(gallery):
    gallery.rename("ada", "Jose\u0301")
    gallery.remove("Jos\u00e9")
    assert gallery.names == ["ben", "cleo", "dev"]


@pytest.mark.parametrize("name", ["", " ", "a\0", "é" * 128, 7])
def test_unusable_names_are_refused(gallery, faces, name):
    with pytest.raises(InputError, match="name"):
        gallery.enroll(name, faces["eva"])


def test_another_model_embeds_the_saved_faces_again(gallery, model, faces, tmp_path):
    other = replace(model, recipe=replace(model.recipe, centre_y=model.recipe.centre_y + 8))
    fresh = Gallery(tmp_path / "fresh.h5", other)
    fresh.enroll_many((name, faces[name]) for name in gallery)
    before, moved = gallery.path.read_bytes(), Gallery(gallery.path, other)
    expected = pytest.approx(dict(fresh.identify(faces["eva"]).candidates), abs=1e-3)
    assert dict(moved.identify(faces["eva"]).candidates) == expected
    assert moved.is_outdated and gallery.path.read_bytes() == before
    assert moved.update() and not moved.is_outdated and gallery.is_outdated
    assert dict(moved.identify(faces["eva"]).candidates) == expected


def test_colour_is_kept_only_on_request_and_can_be_added_later(gallery, model, faces):
    with h5py.File(gallery.path) as file:
        assert "color" not in file["scans"]
    colored = Gallery(gallery.path, model, color=True)
    assert colored.identify(faces["ada"]) == gallery.identify(faces["ada"])
    assert outcomes(colored.enroll_many((name, faces[name]) for name in gallery)) == ["updated"] * 4
    assert outcomes(gallery.enroll("eva", faces["eva"]) + gallery.enroll("ada", faces["ada"])) == [
        "added",
        "unchanged",
    ]
    assert colored.identify(faces["ada"]).score != gallery.identify(faces["ada"]).score
    assert colored.identify(replace(faces["ada"], color=None)) == gallery.identify(faces["ada"])
    assert colored.identify(faces["eva"]).identity == "eva"


def test_adding_a_person_does_not_copy_the_file(gallery, faces):
    reader, inode = Gallery(gallery.path), gallery.path.stat().st_ino
    gallery.enroll("eva", faces["eva"])
    assert gallery.path.stat().st_ino == inode
    assert "eva" in reader


def test_verify_is_symmetric(model, fronts, samples):
    probe = samples / "probes/ada/1.png"
    assert lbp3d.verify(fronts["ada"], probe, model) == lbp3d.verify(probe, fronts["ada"], model)
    assert lbp3d.verify(fronts["ada"], probe, model)
    assert not lbp3d.verify(fronts["ben"], probe, model)


def test_another_colour_embedder_describes_the_saved_colour_again(tmp_path, model, faces):
    path = tmp_path / "colour.h5"
    Gallery(path, model, color=True).enroll_many(faces.items())
    pixels = SimpleNamespace(
        recipe=model.recipe, fingerprint="pixels", embed=lambda color: unit(color[::8, ::8].ravel() - 100.0)
    )
    plugged = Gallery(path, model, color_model=pixels)
    answer = plugged.identify(faces["ada"])
    assert answer.identity == "ada"
    assert answer.score != Gallery(path, model, color=True).identify(faces["ada"]).score
    assert plugged.update() and not Gallery(path, model).is_outdated
    assert dict(plugged.identify(faces["ada"]).candidates) == pytest.approx(dict(answer.candidates), abs=1e-4)

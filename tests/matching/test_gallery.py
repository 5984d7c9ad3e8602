import os
import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest

import lbp3d
from lbp3d import Gallery, InputError, NoFaceError
from lbp3d.geometry.vectors import unit
from lbp3d.matching import guard, snapshot


def again(face):
    """Another scan of the same face."""
    return replace(face, radius=face.radius + 0.05)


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


def test_captures_that_share_a_file_name_are_all_kept(gallery, samples, loose):
    gallery.enroll("eva", loose)
    shutil.copy(samples / "probes/eva/1.png", loose)
    assert outcomes(gallery.enroll("eva", loose)) == ["added"]
    assert [scan.file for scan in gallery.scans("eva")] == ["capture.png"] * 2


def test_replacing_keeps_only_the_given_scans_and_only_if_all_are_saved(gallery, samples, tmp_path):
    first, second = (samples / f"probes/ada/{number}.png" for number in (1, 2))
    gallery.enroll("ada", first)
    with pytest.raises(InputError, match=r"missing\.png"):
        gallery.enroll("ada", [first, tmp_path / "missing.png"], replace=True)
    assert [scan.file for scan in gallery.scans("ada")] == ["front.png", "1.png"]
    assert outcomes(gallery.enroll("ada", [first, second], replace=True)) == ["unchanged", "added"]
    assert [scan.file for scan in gallery.scans("ada")] == ["1.png", "2.png"]
    assert len(gallery.scans()) == 5


def test_an_answer_says_which_scan_matched_and_how_the_face_was_seen(gallery, samples):
    probe = samples / "probes/ben/1.png"
    gallery.remove("ada")
    (added,) = gallery.enroll("ben", probe)
    answer = gallery.identify(probe)
    assert (answer.identity, answer.reason, answer.scan_id) == ("ben", None, added.scan_id)
    assert answer.face == lbp3d.normalize(probe).summary
    listed = gallery.scans("ben")[-1]
    assert (listed.id, listed.yaw, listed.quality) == (added.scan_id, answer.face.yaw, answer.face.quality)
    assert abs(datetime.now(UTC) - datetime.fromisoformat(listed.date)) < timedelta(hours=1)
    assert gallery.identify(samples / "strangers/ivy/1.png").reason == "no match"


def test_one_scan_can_be_removed_and_its_id_is_never_used_again(gallery, samples):
    probe = samples / "probes/ben/1.png"
    (added,) = gallery.enroll("ben", probe)
    gallery.remove(scans=[added.scan_id])
    with pytest.raises(InputError, match=f"no scan {added.scan_id}"):
        gallery.remove("ada", scans=[added.scan_id])
    assert gallery.enroll("ben", probe)[0].scan_id > added.scan_id
    gallery.remove(scans=[gallery.scans("ada")[0].id])
    assert (gallery.names, "ada" in gallery, len(gallery)) == (["ben", "cleo", "dev"], False, 3)


def test_fields_follow_their_person(gallery):
    gallery.set_fields("ada", {"staff": "17", "consent": "2024-05-01"})
    gallery.set_fields("ben", {"staff": "18"})
    gallery.rename("ada", "ben", merge=True)
    assert gallery.fields("ben") == {"staff": "18", "consent": "2024-05-01"}
    gallery.set_fields("ben", {"consent": None})
    assert gallery.people()[:2] == [
        {"name": "ben", "scans": 2, "fields": {"staff": "18"}},
        {"name": "cleo", "scans": 1},
    ]
    for unusable in ({"staff": 18}, {"": "x"}, {"note": "x" * 1001}, dict.fromkeys(map(str, range(40)), "x")):
        with pytest.raises(InputError, match="field"):
            gallery.set_fields("ben", unusable)


def test_people_move_between_galleries_with_all_that_is_theirs(gallery, model, faces, tmp_path):
    colored = Gallery(tmp_path / "colour.db", model, color=True)
    colored.enroll_many([("eva", faces["eva"]), ("finn", faces["finn"]), ("Ada L.", again(faces["ada"]))])
    colored.set_fields("eva", {"staff": "5"})
    colored.export(tmp_path / "two.db", "eva", "Ada L.")
    with pytest.raises(InputError, match="already exists"):
        colored.export(tmp_path / "two.db")
    refused, added = gallery.import_from(tmp_path / "two.db")
    assert "'ada'" in str(refused) and added.outcome == "added"
    assert gallery.scans("eva")[0][1:] == colored.scans("eva")[0][1:]
    assert gallery.fields("eva") == {"staff": "5"}
    assert np.array_equal(gallery.face(added.scan_id).color, faces["eva"].color)
    assert "color" in Gallery(gallery.path, model, color=True).matcher().enrolled.features
    assert outcomes(gallery.import_from(tmp_path / "two.db", force=True)) == ["added", "unchanged"]


def test_the_matcher_is_made_again_only_after_a_change(gallery, faces):
    matcher = gallery.matcher()
    gallery.enroll("ada", faces["ada"])
    assert gallery.matcher() is matcher
    os.utime(gallery.path, (0, 0))
    assert gallery.matcher() is gallery.matcher() is matcher
    Gallery(gallery.path).rename("ada", "Ada")
    assert "Ada" in gallery.matcher().enrolled.names


def test_a_large_gallery_reads_on_demand_and_answers_alike(gallery, model, faces, monkeypatch):
    expected = gallery.identify(faces["ben"])
    monkeypatch.setattr(snapshot, "_SCANS_HELD_WHOLE", 2)
    monkeypatch.setattr(guard, "_SCANS_BESIDE_A_SNAPSHOT", 2)
    large = Gallery(gallery.path, model)
    with pytest.raises(InputError, match="'ben'"):
        large.enroll("new", again(faces["ben"]))
    assert not isinstance(large.matcher().enrolled.features["geometry"], np.ndarray)
    assert large.identify(faces["ben"]) == expected
    unread = Gallery(gallery.path, model).matcher()
    gallery.remove("cleo")
    assert unread.identify(large.describer.features(faces["ben"])).identity == "ben"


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


@pytest.mark.parametrize(
    "name", ["<b>x</b>", "../a/b", ".", "=1+1", "José 李", "a\nb", "é" * 127, "17", "Jos\udce9"]
)
def test_names_stay_text(gallery, faces, name):
    gallery.enroll(name, faces["eva"])
    assert name in Gallery(gallery.path)
    assert gallery.identify(faces["eva"]).identity == name


def test_accents_match_however_they_are_composed(gallery):
    gallery.rename("ada", "Jose\u0301")
    assert "Jose\u0301" in gallery and "Jos\u00e9" in gallery and "" not in gallery and 7 not in gallery
    gallery.remove("Jos\u00e9")
    assert gallery.names == ["ben", "cleo", "dev"]


@pytest.mark.parametrize("name", ["", " ", "\ud800", "a\0", "é" * 128, 7])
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
    assert not any(scan.color for scan in gallery.scans())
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
    darker = replace(faces["ada"], color=faces["ada"].color // 2)
    with pytest.raises(InputError, match="--replace"):
        colored.enroll("ada", darker)
    assert outcomes(colored.enroll("ada", darker, replace=True)) == ["updated"]


def test_adding_a_person_does_not_copy_the_file(gallery, faces):
    reader, inode = Gallery(gallery.path), gallery.path.stat().st_ino
    gallery.enroll("eva", faces["eva"])
    assert gallery.path.stat().st_ino == inode
    assert "eva" in reader


def test_verify_is_symmetric(model, fronts, samples):
    probe = samples / "probes/ada/1.png"
    assert lbp3d.verify(fronts["ada"], probe, model) == lbp3d.verify(probe, fronts["ada"], model)
    assert lbp3d.verify(fronts["ada"], probe, model)
    different = lbp3d.verify(fronts["ben"], probe, model)
    assert not different and different.reason == "no match"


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

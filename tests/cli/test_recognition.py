import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from gallery_helpers import side_by_side
from PIL import Image
from recording_writers import write_r3d

import lbp3d
from lbp3d import Model
from lbp3d.cli.main import main


def run(*words, status=0):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def records(*words, status=0):
    return [json.loads(line) for line in run(*words, "--json", status=status).stdout.splitlines()]


def test_the_demo_runs_twice_and_spares_other_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("demo").stdout == run("demo").stdout
    assert Image.open("lbp3d-demo/result.png").width > 500
    assert (
        records("identify", "lbp3d-demo/probes/ada/1.png", "-g", "lbp3d-demo/gallery.h5")[0]["identity"]
        == "ada"
    )
    assert "holds other files" in run("demo", "-o", ".", status=1).stderr


def test_one_bad_file_does_not_end_a_batch(tmp_path, samples):
    bad, path = tmp_path / "bad.png", tmp_path / "new.h5"
    bad.write_bytes(b"\x89PNG")
    scans = [bad, *sorted(samples.glob("gallery/ada/*.png"))]
    failed, added = records("enroll", "--name", "ada", *scans, "-g", path, status=1)
    assert "bad.png" in failed["error"] and added["outcome"] == "added"
    failed, named = records("identify", *scans, "-g", path, status=1)
    assert set(failed) == {"scan", "error"}
    assert named["identity"] == named["candidates"][0]["name"] == "ada"


def test_clips_are_folders(tmp_path, samples):
    path = tmp_path / "clips.h5"
    assert "8 scans of 8 people" in run("enroll", samples / "probes", "-g", path, "--clip").stdout
    answers = records(
        "identify", samples / "probes/ada", samples / "probes/ben", "-g", path, "--clip", "--top", 2
    )
    assert [(answer["identity"], len(answer["candidates"])) for answer in answers] == [("ada", 2), ("ben", 2)]


def test_the_gallery_comes_first_or_after_g(gallery):
    run("gallery", "rename", gallery.path, "ada", "Ada L.")
    run("gallery", "remove", "ben", "cleo", "-g", gallery.path)
    assert records("gallery", "list", gallery.path) == [
        {"name": name, "scans": 1} for name in ("Ada L.", "dev")
    ]
    assert "up to date" in run("gallery", "update", gallery.path).stdout
    run("gallery", "rename", gallery.path, "dev", status=2)


@pytest.mark.parametrize(
    "words, cause",
    [
        ("identify {scan} -g missing.h5", "no such gallery"),
        ("identify . -g {gallery}", "no scans"),
        ("identify {scan} {scan} -g {gallery} -m missing.h5", "no such file"),
        ("gallery list missing.h5", "no such gallery"),
        ("enroll {scan} -g {gallery}", "--name"),
        ("enroll {scan.parent} -g {gallery}", "--name"),
        ("enroll {scan.parent.parent.parent} -g {gallery}", "gallery, probes, strangers"),
        ("verify {scan} missing.png", "missing.png"),
        ("calibrate . -o {gallery}", "already exists"),
    ],
)
def test_mistakes_get_one_line(words, cause, gallery, fronts, monkeypatch):
    monkeypatch.chdir(gallery.path.parent)
    result = run(*(word.format(scan=fronts["ada"], gallery=gallery.path) for word in words.split()), status=1)
    (line,) = result.stderr.splitlines()
    assert cause in line


def test_a_refused_scan_is_told_forced_found_and_removed(gallery, samples, tmp_path):
    enroll = ("enroll", "--name", "ada", samples / "probes/ben/1.png", "-g", gallery.path)
    (line,) = run(*enroll, status=1).stderr.splitlines()
    assert "'ben'" in line and "--force" in line
    assert "no doubtful" in run("gallery", "check", gallery.path).stdout
    (added,) = records(*enroll, "--force")
    listed = records("gallery", "list", gallery.path, "--scans")[-1]
    assert (listed["name"], listed["id"]) == ("ada", added["id"])
    assert "1.png" in run("gallery", "list", gallery.path, "--scans").stdout
    sheet = tmp_path / "doubts.png"
    findings = records("gallery", "check", gallery.path, "--sheet", sheet)
    assert ("mislabelled", added["id"], "ben") in [
        (one["problem"], one["scan_id"], one["other"]) for one in findings
    ]
    assert Image.open(sheet).height > 200 and sheet.stat().st_mode & 0o777 == 0o600
    run("gallery", "remove", gallery.path, "--scan", added["id"])
    assert records("gallery", "check", gallery.path) == []


def test_fields_are_set_exported_and_imported(gallery, tmp_path):
    run("gallery", "set", gallery.path, "ada", "staff=1=7")
    run("gallery", "export", gallery.path, "ada", "-o", tmp_path / "ada.db")
    assert "1 added" in run("gallery", "import", tmp_path / "new.db", tmp_path / "ada.db").stdout
    assert run("gallery", "list", tmp_path / "new.db").stdout.split() == [
        "name",
        "scans",
        "staff",
        "ada",
        "1",
        "1=7",
    ]


def test_every_face_gets_an_answer_on_request(gallery, fronts, tmp_path):
    path = tmp_path / "two.npy"
    scan = side_by_side(fronts["ada"], fronts["eva"])
    np.save(path, scan.depth)
    identify = ("identify", path, "-g", gallery.path, "--camera", ",".join(map(str, scan.camera.intrinsics)))
    assert len(records(*identify)) == 1
    left, right = sorted(records(*identify, "--all-faces"), key=lambda answer: answer["face"]["box"])
    assert [(one["identity"], one["reason"]) for one in (left, right)] == [("ada", None), (None, "no match")]
    assert "unknown (no match)" in run(*identify, "--all-faces").stdout


def test_missing_colour_is_told(tmp_path, samples, fronts):
    shutil.copy(samples / "camera.json", tmp_path)
    enroll = ("enroll", "--color", "-g", tmp_path / "colour.db", "--name")
    assert "No colour" in run(*enroll, "ada", shutil.copy(fronts["ada"], tmp_path)).stderr
    assert not run(*enroll, "ben", fronts["ben"]).stderr


def test_guided_enrolment_gives_hints_and_keeps_a_view(tmp_path, samples, fronts):
    (frames := tmp_path / "frames").mkdir()
    shutil.copy(samples / "camera.json", frames)
    for number in range(3):
        shutil.copy(fronts["eva"], frames / f"{number}.png")
    result = run("enroll", "--name", "eva", "--from", frames, "-g", tmp_path / "guided.db")
    assert result.stderr.count("turn left") == 1 and "1 added" in result.stdout
    run("enroll", "--from", frames, "-g", tmp_path / "guided.db", status=2)


def test_a_models_own_classes_can_say_unknown(gallery, model, fronts, tmp_path):
    scoring = model.scoring.for_new_networks(model.networks)
    enrolled = gallery.matcher().enrolled
    replace(model, scoring=scoring, classes=enrolled).save(tmp_path / "model")
    answers = records("identify", fronts["ada"], fronts["eva"], "-m", tmp_path / "model")
    assert [answer["identity"] for answer in answers] == ["ada", None]


def test_calibration_makes_a_model_that_galleries_work_with(gallery, model, samples, fronts, tmp_path):
    path = tmp_path / "calibrated.h5"
    run("calibrate", samples / "gallery", samples / "probes", "-o", path, "--color")
    assert (
        Model.load(path).scoring.streams["geometry"].strangers != model.scoring.streams["geometry"].strangers
    )
    result = run("identify", fronts["ada"], "-g", gallery.path, "-m", path)
    assert ": ada " in result.stdout and not result.stderr
    pair = (fronts["ada"], samples / "probes/ada/1.png", "-m", path)
    (depth,), (both,) = records("verify", *pair), records("verify", *pair, "--color")
    assert depth["same"] and both["same"] and both["score"] != depth["score"]


def test_recognition_loads_no_heavy_library(gallery, fronts):
    program = """
import sys
from lbp3d.cli.main import main
gallery, scan = sys.argv[1:]
main(["enroll", "--name", "eva", scan, "-g", gallery], standalone_mode=False)
main(["identify", scan, "-g", gallery], standalone_mode=False)
main(["verify", scan, scan], standalone_mode=False)
print({"tensorflow", "keras", "skimage", "trimesh", "matplotlib", "onnx", "scipy.stats"} & set(sys.modules))
"""
    printed = subprocess.check_output([sys.executable, "-c", program, gallery.path, fronts["eva"]], text=True)
    assert printed.splitlines()[-1] == "set()"
    assert "same person" in printed


def test_a_recording_is_a_clip_everywhere(gallery, samples, fronts, tmp_path):
    scans = [lbp3d.read_scan(path) for path in sorted(samples.glob("probes/eva/[12].png"))]
    path = write_r3d(tmp_path / "eva.r3d", [scan.depth for scan in scans], scans[0].camera)
    assert "--name" in run("enroll", path, "-g", gallery.path, status=1).stderr
    assert [one["outcome"] for one in records("enroll", "--name", "eva", path, "-g", gallery.path)] == [
        "added"
    ]
    assert gallery.enroll("eva", path)[0].outcome == "unchanged"
    assert (
        gallery.identify(path).identity
        == records("identify", path, "-g", gallery.path)[0]["identity"]
        == "eva"
    )
    assert records("verify", path, fronts["eva"])[0]["same"]

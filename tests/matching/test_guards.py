"""What enrolment refuses, and what `check` finds once it was forced."""

from dataclasses import replace

import numpy as np
import pytest
from gallery_helpers import side_by_side

import lbp3d
from lbp3d import Gallery, InputError
from lbp3d.matching.guard import RefusedScanError


@pytest.fixture(scope="module")
def probes(samples):
    return {path.parent.name: lbp3d.normalize(path) for path in samples.glob("probes/*/1.png")}


def turned(face):
    return replace(face, radius=face.radius + 0.05, viewpoint=np.array([0.87, 0, 0.5], np.float32))


@pytest.mark.parametrize(
    "name, shown, cause",
    [("ada", "ben", "shows 'ben'"), ("Benjamin", "ben", "shows 'ben'"), ("ada", "gia", "not the person")],
)
def test_a_scan_under_a_wrong_name_needs_force(gallery, probes, name, shown, cause):
    before = gallery.path.read_bytes()
    with pytest.raises(RefusedScanError, match=f"{cause}.*--force"):
        gallery.enroll(name, probes[shown])
    assert gallery.path.read_bytes() == before
    assert gallery.enroll(name, probes[shown], force=True)[0].outcome == "added"


def test_honest_scans_are_taken(tmp_path, samples):
    scans = [*samples.glob("gallery/*/front.png"), *sorted(samples.glob("probes/*/?.png"))]
    gallery = Gallery(tmp_path / "honest.db")
    assert {one.outcome for one in gallery.enroll_many((scan.parent.name, scan) for scan in scans)} == {
        "added"
    }
    assert [finding for finding in gallery.check() if finding.problem != "poor"] == []


def test_a_batch_is_checked_against_itself_whatever_the_threads(tmp_path, faces, probes):
    batch = [*faces.items(), ("Benjamin", probes["ben"]), ("ada", probes["cleo"]), ("dev", probes["dev"])]
    for jobs in (1, 4):
        outcomes = Gallery(tmp_path / f"{jobs}.db").enroll_many(batch, jobs=jobs)
        assert [isinstance(one, RefusedScanError) for one in outcomes] == [False] * 8 + [True, True, False]


def test_a_turned_face_may_join_a_frontal_one_but_not_stand_alone(gallery, faces):
    with pytest.raises(RefusedScanError, match="turned"):
        gallery.enroll("eva", turned(faces["eva"]))
    with pytest.raises(RefusedScanError, match="turned"):
        gallery.enroll("ada", turned(faces["ada"]), replace=True)
    assert len(gallery.enroll("eva", [turned(faces["eva"]), faces["eva"]])) == 2


def test_a_size_that_no_head_has_is_refused_as_any_scan(gallery, faces, fronts):
    scan, pose = lbp3d.read_scan(fronts["ada"]), faces["ada"].pose.copy()
    pose[:3, 3] *= 1.45
    giant = lbp3d.normalize(replace(scan, depth=scan.depth * 1.45), pose=pose)
    for name in ("ada", "giant"):
        with pytest.raises(RefusedScanError, match="no head has"):
            gallery.enroll(name, giant)


def test_a_covered_face_cannot_stand_alone(gallery, faces):
    measured = faces["eva"].measured.copy()
    measured[len(measured) // 3 :] = False
    with pytest.raises(RefusedScanError, match="covered"):
        gallery.enroll("eva", replace(faces["eva"], measured=measured))


def test_one_of_two_faces_is_never_picked_silently(gallery, fronts):
    both = side_by_side(fronts["eva"], fronts["finn"])
    with pytest.raises(RefusedScanError, match="2 faces"):
        gallery.enroll("eva", both)
    with pytest.raises(InputError, match="2 faces"):
        lbp3d.verify(fronts["eva"], both)
    assert gallery.enroll("someone", both, force=True)[0].outcome == "added"


def test_a_clip_of_two_people_is_refused_everywhere(gallery, faces, probes):
    clip = [faces["eva"], probes["eva"], faces["gia"], probes["gia"]]
    for use in (
        lambda: gallery.enroll("eva", clip, clip=True, force=True),
        lambda: gallery.identify(clip),
        lambda: lbp3d.verify(faces["eva"], clip),
        lambda: lbp3d.fuse_frames(clip),
    ):
        with pytest.raises(InputError, match="more than one person"):
            use()


def test_check_finds_what_was_forced(gallery, faces, probes):
    forced = [
        ("Benjamin", probes["ben"]),
        ("ada", probes["ada"]),
        ("ada", faces["gia"]),
        ("eva", turned(faces["eva"])),
    ]
    _, _, mislabelled, poor = gallery.enroll_many(forced, force=True)
    assert [finding[:4] for finding in gallery.check()] == [
        ("duplicate", "ben", 2, "Benjamin"),
        ("mislabelled", "ada", mislabelled.scan_id, None),
        ("poor", "eva", poor.scan_id, None),
    ]

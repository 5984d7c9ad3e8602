import gc
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import lbp3d
from lbp3d import Camera, InputError, Scan
from lbp3d.live import follower
from lbp3d.scoring.matcher import Matcher
from lbp3d.synthetic import Settings
from lbp3d.synthetic.figures import figure_of
from lbp3d.synthetic.rooms import empty_room
from lbp3d.synthetic.walks import Walker, Waypoint, lingering, record

CAMERA = Settings(("tof",), device=77, background=0, distance=(800, 800), frame=(320, 150))


@pytest.fixture(scope="module")
def ada(samples):
    return lbp3d.read_scan(samples / "probes/ada/1.png")


@pytest.fixture(scope="module")
def nobody(ada):
    return replace(ada, depth=np.full_like(ada.depth, 1800))


@pytest.fixture(scope="module")
def figures(faces):
    return {name: figure_of(faces[name], np.random.default_rng(0)) for name in ("ada", "ben", "hugo")}


def answers(visits):
    return [(visit.id, visit.identity) for visit in visits]


def count_calls(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given, **named: calls.append(named) or original(*given, **named))
    return calls


def test_a_visit_is_named_and_ends_when_the_face_stays_away(gallery, ada, nobody):
    tracker = lbp3d.Tracker(gallery)
    assert tracker.update(nobody) == []
    (visit,) = tracker.update(ada)
    assert (visit.id, visit.identity, visit.reason) == (1, "ada", None)
    np.testing.assert_allclose(visit.box, lbp3d.normalize(ada).box, atol=1)
    assert (tracker.update(nobody, time=1.5), tracker.left) == ([], [])
    assert answers(tracker.update(ada, time=1.6)) == [(1, "ada")]
    assert answers(tracker.update(ada, time=60)) == [(2, "ada")]
    assert answers(tracker.left) == [(1, "ada")]
    assert answers(tracker.finish()) == [(2, "ada")]
    assert tracker.finish() == []
    assert answers(tracker.update(ada, time=0)) == [(3, "ada")]


def test_repeated_frames_give_a_stranger_one_try(gallery, fronts, monkeypatch):
    tests = count_calls(monkeypatch, Matcher, "identify")
    described = count_calls(monkeypatch, gallery.describer, "features")
    tracker = lbp3d.Tracker(gallery)
    for _ in range(70):
        (visit,) = tracker.update(fronts["hugo"])
    assert (visit.id, visit.identity, visit.reason) == (1, None, "no match")
    assert len(tests) == len(described) == 1
    assert tests[0]["false_match_rate"] < 0.01


def test_unrelated_poses_of_one_person_are_one_visit(gallery, samples):
    tracker = lbp3d.Tracker(gallery)
    frames = [samples / f"probes/ben/{number}.png" for number in (1, 2, 3, 1)]
    assert [answers(tracker.update(frame)) for frame in frames] == [[(1, "ben")]] * 4


@pytest.mark.parametrize(("second", "name"), [("hugo", None), ("ben", "ben")])
def test_a_name_does_not_pass_to_one_who_takes_the_very_place(gallery, figures, second, name):
    walkers = [
        Walker(figures["ada"], [Waypoint(0, 0, 750), Waypoint(0.11, 0, 750)]),
        Walker(figures[second], [Waypoint(0.12, 0, 750), Waypoint(2, 0, 750)]),
    ]
    tracker = lbp3d.Tracker(gallery)
    seen = [answers(tracker.update(frame)) for frame in record(walkers, np.arange(36) / 30, CAMERA)]
    assert seen[:4] == [[(1, "ada")]] * 4
    assert {identity for ((_, identity),) in seen[4:]} == {name}
    assert seen[-1] == [(2, name)]


def test_people_who_cross_keep_their_own_visits(gallery, figures):
    walkers = [
        Walker(figures["ada"], [Waypoint(0, -200, 950), Waypoint(1, 200, 950)]),
        Walker(figures["hugo"], [Waypoint(0, 170, 700), Waypoint(1, -170, 700)]),
    ]
    tracker = lbp3d.Tracker(gallery)
    seen = [tracker.update(frame) for frame in record(walkers, np.arange(30) / 30, CAMERA)]
    assert min(map(len, seen)) == 1  # Ada was hidden for a while.
    assert answers(seen[-1]) == answers(seen[0]) == [(1, None), (2, "ada")]
    assert {visit.identity for visits in seen for visit in visits if visit.face.distance < 800} == {None}


def test_a_member_who_walks_up_is_named_in_one_visit(gallery, figures):
    walker = Walker(figures["ben"], [Waypoint(0, 100, 2400), Waypoint(1.2, 0, 800)])
    tracker = lbp3d.Tracker(gallery)
    seen = [tracker.update(frame) for frame in record([walker], np.arange(36) / 30, CAMERA)]
    assert {visit.id for visits in seen for visit in visits} == {1}
    assert answers(seen[-1]) == [(1, "ben")]


def test_a_long_stay_keeps_few_views_and_no_frames(gallery, figures, monkeypatch):
    monkeypatch.setattr("lbp3d.live.visitor._FIRST_TESTS", 4)
    tests = count_calls(monkeypatch, Matcher, "identify")
    scans_before = sum(isinstance(thing, Scan) for thing in gc.get_objects())
    tracker, times = lbp3d.Tracker(gallery), np.arange(0, 20, 0.2)
    walker = Walker(figures["hugo"], lingering(20, np.random.default_rng(1)))
    for time, frame in zip(times, record([walker], times, CAMERA), strict=True):
        assert all(visit.identity is None for visit in tracker.update(frame, time))
    assert 5 < len(tests) < 30
    assert tests[-1]["false_match_rate"] < max(test["false_match_rate"] for test in tests) < 0.01
    assert sum(isinstance(thing, Scan) for thing in gc.get_objects()) <= scans_before + 2


def test_changes_to_the_gallery_reach_a_visit_in_progress(tmp_path, model, faces, ada):
    tracker = lbp3d.Tracker(lbp3d.Gallery(tmp_path / "new.db", model))
    (visit,) = tracker.update(ada)
    assert (visit.identity, visit.reason, visit.score) == (None, "no match", None)
    editor = lbp3d.Gallery(tmp_path / "new.db", model)
    for name in ("ada", "ben"):
        editor.enroll(name, faces[name])
    assert answers(tracker.update(ada)) == [(1, "ada")]
    editor.rename("ada", "Ada L")
    assert answers(tracker.update(ada)) == [(1, "Ada L")]
    editor.remove("Ada L")
    assert answers(tracker.update(ada)) == [(1, None)]
    editor.enroll("ada", faces["ada"])
    assert answers(tracker.update(ada)) == [(1, "ada")]
    editor.remove("ada", "ben")
    assert answers(tracker.finish()) == [(1, None)]


def test_the_unit_and_the_way_up_are_learned_once(gallery, samples, ada, monkeypatch):
    searches = count_calls(monkeypatch, follower, "search")
    sideways = Camera(ada.camera.fy, ada.camera.fx, ada.camera.cy, ada.depth.shape[1] - 1 - ada.camera.cx)
    tracker = lbp3d.Tracker(lbp3d.Gallery(gallery.path, camera=sideways))
    for time, number in enumerate((1, 2, 3, 1)):
        metres = np.rot90(np.asarray(Image.open(samples / f"probes/ada/{number}.png"))) / 1000
        (visit,) = tracker.update(metres, time)
        assert visit.identity == "ada" and abs(visit.face.roll - 90) < 20
    assert len(searches) == 1


def test_an_empty_room_is_seldom_searched(gallery, monkeypatch):
    rooms = [empty_room(np.random.default_rng(seed), (120, 160)) for seed in range(2)]
    searches = count_calls(monkeypatch, follower, "detect")
    tracker = lbp3d.Tracker(gallery)
    assert not any(tracker.update(rooms[0]) for _ in range(40))
    assert len(searches) == 1
    assert not any(tracker.update(room) for room in rooms * 20)
    assert 3 < len(searches) < 14


def test_clouds_are_followed_too(gallery, ada):
    cloud, tracker = Scan(points=ada.camera.unproject(ada.depth).reshape(-1, 3)), lbp3d.Tracker(gallery)
    assert [(visit.id, visit.box) for _ in range(2) for visit in tracker.update(cloud)] == [(1, None)] * 2


def test_bad_input_is_refused_and_loses_nothing(gallery, ada, tmp_path):
    with pytest.raises(InputError, match="false-match rate"):
        lbp3d.Tracker(gallery, false_match_rate=2)
    tracker = lbp3d.Tracker(gallery)
    tracker.update(ada)
    with pytest.raises(InputError, match=r"missing\.png"):
        tracker.update(tmp_path / "missing.png")
    with pytest.raises(InputError, match="time is nan"):
        tracker.update(ada, float("nan"))
    assert tracker.update(Scan(np.full((1, 1), np.nan, np.float32), ada.camera)) == []
    assert answers(tracker.update(ada)) == [(1, "ada")]

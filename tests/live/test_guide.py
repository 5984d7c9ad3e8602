from itertools import groupby

import numpy as np
import pytest

from lbp3d.live.guide import EnrolmentGuide
from lbp3d.synthetic import Settings
from lbp3d.synthetic.figures import figure_of
from lbp3d.synthetic.walks import Walker, Waypoint, record

CAMERA = Settings(("tof",), device=77, background=0, distance=(800, 800), frame=(260, 150))


@pytest.fixture(scope="module")
def figures(faces):
    return [figure_of(faces[name], np.random.default_rng(0)) for name in ("ada", "ben")]


def hints(guide, walkers, times):
    given = map(guide.update, record(walkers, times, CAMERA), times)
    return [hint for hint, _ in groupby(given)]


def test_hints_lead_to_a_front_view_and_both_sides(figures):
    steps = [(0.1, 1600, 0), (0.4, 1600, 0), (0.5, 700, 30), (0.8, 700, 30), (1.2, 700, 0), (1.6, 700, 25)]
    path = [Waypoint(time, 0, distance, yaw) for time, distance, yaw in [*steps, (2.4, 700, -30)]]
    guide = EnrolmentGuide()
    assert hints(guide, [Walker(figures[0], path)], np.arange(24) / 10) == [
        "face the camera",
        "come closer",
        "look straight at the camera",
        "turn left",
        "turn the other way",
        "done",
    ]
    assert guide.is_done and guide.progress == 1
    front, left, right = (face.angles[0] for face in guide.faces)
    assert abs(front) < 16 < min(left, -right)


def test_another_person_adds_nothing(figures):
    first = Walker(figures[0], [Waypoint(0, 0, 700), Waypoint(0.15, 0, 700)])
    second = Walker(figures[1], [Waypoint(0.16, 0, 700, 25), Waypoint(1, 0, 700, 25)])
    guide = EnrolmentGuide()
    assert hints(guide, [first, second], np.arange(5) / 10) == [
        "turn left",
        "the same person must stay in view",
    ]
    assert len(guide.faces) == 1


def test_nothing_is_kept_while_two_stand_side_by_side(figures):
    walkers = [Walker(figure, [Waypoint(0, x, 800)]) for figure, x in zip(figures, (-140, 140), strict=True)]
    guide = EnrolmentGuide()
    assert hints(guide, walkers, [0]) == ["one person at a time"]
    assert guide.faces == []

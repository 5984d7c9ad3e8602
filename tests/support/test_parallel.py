import itertools
import threading

import pytest

from lbp3d._support.parallel import ordered_map
from lbp3d.errors import InputError


@pytest.mark.parametrize("jobs", [None, 1, 3])
def test_results_keep_their_order(jobs):
    assert list(ordered_map(abs, range(0, -50, -1), jobs=jobs)) == list(range(50))
    assert list(ordered_map(abs, [], jobs=jobs)) == []


def test_a_later_item_may_finish_first():
    second_done = threading.Event()

    def work(item):
        return second_done.wait(60) if item == 0 else second_done.set()

    assert list(ordered_map(work, [0, 1], jobs=2)) == [True, None]


def test_items_are_drawn_only_a_little_ahead():
    endless = itertools.count()
    assert list(itertools.islice(ordered_map(abs, endless, jobs=2), 3)) == [0, 1, 2]
    assert next(endless) < 20


def test_an_error_comes_in_its_turn():
    results = ordered_map(lambda item: 1 / item, [1, 0, 2], jobs=2)
    assert next(results) == 1
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_no_jobs_is_refused():
    with pytest.raises(InputError, match="at least 1"):
        ordered_map(abs, [], jobs=0)

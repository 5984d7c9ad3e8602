"""Real processes, really killed."""

import json
import signal
import sys

import pytest
from store_helpers import contents, make_dataset, run, size_of, start, wait_for

from lbp3d import Store
from lbp3d.recipe import Recipe
from lbp3d.store.reader import journal_path
from lbp3d.store.writer import StoreWriter

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")
SCANS = 24
A_FEW_SCANS = 1_500_000


@pytest.fixture(scope="module")
def dataset(tmp_path_factory, samples):
    return make_dataset(tmp_path_factory.mktemp("scans"), samples, scans=SCANS // 2)


@pytest.fixture(scope="module")
def expected(tmp_path_factory, dataset):
    path = tmp_path_factory.mktemp("expected") / "store.h5"
    run("extract", dataset, "-o", path, "--rotate")
    return contents(path)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out" / "store.h5"


def go_on(dataset, path, expected):
    """Rerun, check the result, and return how many scans were not done again."""
    summary = json.loads(run("extract", dataset, "-o", path, "--rotate", "--json").stdout)
    assert contents(path) == expected
    assert {file.name for file in path.parent.iterdir()} <= {"store.h5", ".store.h5.lock"}
    return summary["unchanged"]


@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_stop_while_extracting(dataset, path, expected, how):
    process = start("extract", dataset, "-o", path, "--rotate", "--jobs", 2)
    wait_for(lambda: size_of(journal_path(path)) > A_FEW_SCANS, process)
    process.send_signal(getattr(signal, how))
    _, errors = process.communicate()
    if how == "SIGINT":
        assert (process.returncode, errors.strip()) == (
            130,
            "Stopped. Run the same command to resume.",
        )
    assert 3 <= go_on(dataset, path, expected) < SCANS


def test_a_kill_while_merging_leaves_the_old_store(dataset, path, expected, samples, tmp_path):
    run("extract", make_dataset(tmp_path / "few", samples), "-o", path, "--rotate")
    before = contents(path)
    process = start("extract", dataset, "-o", path, "--rotate")
    wait_for(lambda: any(size_of(file) for file in path.parent.glob(".*partial*")), process)
    process.kill()
    process.communicate()
    assert contents(path) in (before, expected)
    assert go_on(dataset, path, expected) == SCANS


@pytest.mark.parametrize(("limit", "kept"), [(10, 0), (A_FEW_SCANS, 3), (15_000_000, SCANS)])
def test_a_full_disk(dataset, path, expected, limit, kept):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    process = start("extract", dataset, "-o", path, "--rotate", preexec_fn=cap)
    (line,) = process.communicate()[1].splitlines()
    assert process.returncode == 1 and "store.h5" in line and "free space" in line
    assert not path.exists() and not list(path.parent.glob(".*partial*"))
    assert go_on(dataset, path, expected) == kept


@pytest.mark.usefixtures("expected")
def test_extracts_into_one_store_take_turns(path, samples, tmp_path):
    with StoreWriter(path, Recipe()):
        processes = [
            start("extract", make_dataset(tmp_path / name, samples, [name]), "-o", path)
            for name in ("ada", "ben")
        ]
        assert all("waiting" in process.stderr.readline() for process in processes)
    for process in processes:
        process.communicate()
        assert process.returncode == 0
    store = Store(path)
    store.verify()
    assert (store.names, len(store)) == (["ada", "ben"], 4)

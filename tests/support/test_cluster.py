"""A real Dask scheduler and two workers, on loopback."""

import importlib
import json
import socket
import subprocess
import sys

import pytest
from store_helpers import contents, make_dataset, one_error, run, size_of, start, wait_for

from lbp3d._support import cluster
from lbp3d._support.parallel import ordered_map
from lbp3d.errors import InputError
from lbp3d.store.reader import journal_path

distributed = pytest.importorskip("distributed")


@pytest.fixture
def dask(tmp_path):
    """Starts `dask ...` processes, and ends them after the test."""
    processes = []

    def launch(*arguments):
        private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *map(str, arguments), *private]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
        return processes[-1]

    yield launch
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def scheduler(dask, tmp_path):
    file = tmp_path / "scheduler.json"
    process = dask("scheduler", "--port", 0, "--scheduler-file", file)
    wait_for(lambda: size_of(file) and file.read_text().rstrip().endswith("}"), process)
    process.address = json.loads(file.read_text())["address"]
    return process


def test_the_store_is_the_same_although_a_worker_and_the_scheduler_die(dask, scheduler, samples, tmp_path):
    workers = [
        dask("worker", scheduler.address, "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path)
        for _ in range(2)
    ]
    dataset = make_dataset(tmp_path / "scans", samples, scans=18)
    (dataset / "ben" / "empty.png").touch()
    options = ["--rotate", "--expressions"]
    run("extract", dataset, "-o", tmp_path / "local.h5", *options)
    with distributed.Client(scheduler.address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
    with pytest.raises(InputError, match="a task failed with ModuleNotFoundError"):
        list(ordered_map(importlib.import_module, ["lbp3d.absent"], scheduler=scheduler.address))

    def begin(name):
        # From a folder that is not the workers' own.
        process = start(
            "extract", ".", "-o", tmp_path / name, *options, "--scheduler", scheduler.address, cwd=dataset
        )
        wait_for(lambda: size_of(journal_path(tmp_path / name)) > 1_000_000, process)
        return process

    process = begin("cluster.h5")
    workers[0].kill()
    assert not (tmp_path / "cluster.h5").exists()
    (line,) = process.communicate()[1].splitlines()
    assert process.returncode == 1 and "empty.png" in line
    assert contents(tmp_path / "cluster.h5") == contents(tmp_path / "local.h5")

    process = begin("resumed.h5")
    scheduler.kill()
    errors = process.communicate()[1]
    assert process.returncode == 1 and "lost the scheduler" in errors and errors.count("\n") == 1, errors
    assert json.loads(run("extract", dataset, "-o", tmp_path / "resumed.h5", *options, "--json").stdout)[
        "unchanged"
    ]
    assert contents(tmp_path / "resumed.h5") == contents(tmp_path / "local.h5")


def test_a_cluster_with_no_workers_is_not_waited_for_without_end(scheduler, monkeypatch):
    monkeypatch.setattr(cluster, "WAIT_FOR_WORKERS_SECONDS", 0)
    with pytest.raises(InputError, match="has no workers"):
        list(ordered_map(abs, [1], scheduler=scheduler.address))


def test_an_address_with_no_scheduler_gets_one_line(samples, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        result = run("extract", samples / "gallery", "-o", tmp_path / "store.h5", "--scheduler", address)
    one_error(result, address, "no Dask scheduler answers")

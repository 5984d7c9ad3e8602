"""What all commands share. Each command's own behaviour is tested beside its module."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys
from configparser import ConfigParser
from pathlib import Path

from click.testing import CliRunner

from lbp3d.cli.main import main

ROOT = Path(__file__).parents[2]


def run(*words, status=0):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_wildcards_may_catch_colour_companions(samples):
    ada, ivy = (sorted(samples.glob(f"{person}/*.png")) for person in ("gallery/ada", "strangers/ivy"))
    assert len(ada) == len(ivy) == 2
    scans = [str(samples / "gallery/ada/front.png"), str(samples / "strangers/ivy/1.png")]
    assert json.loads(run("verify", *ada, *ivy, "--json").stdout)["scans"] == scans
    described = run("info", *ada, *ivy, "--json").stdout.splitlines()
    assert [json.loads(line)["path"] for line in described] == scans
    assert "Give two scans, not 3" in run("verify", *samples.glob("probes/ada/*.png"), status=2).stderr


def test_enrol_is_enroll():
    assert "Add people to a gallery" in run("enrol", "--help").stdout


def test_a_terminal_is_told_of_compiling_and_ctrl_c_does_not_wait_for_it(tmp_path):
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-m", "lbp3d", "demo"],
        cwd=tmp_path,
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
        stdout=subprocess.PIPE,
        stderr=terminal,
    ) as process:
        os.close(terminal)
        with os.fdopen(screen) as messages:
            assert any("Compiling kernels" in line for line in messages)
            process.send_signal(signal.SIGINT)
            assert process.wait() == 130
    assert not (tmp_path / "lbp3d-demo" / "gallery.h5").exists()


def test_onnx_runtime_leaves_no_telemetry(tmp_path, samples):
    scan = samples / "gallery/ada/front.png"
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    command = [sys.executable, "-m", "lbp3d", "verify", scan, scan]
    subprocess.run(command, env=environment | {"HOME": str(tmp_path)}, check=True, capture_output=True)
    assert list(tmp_path.rglob("Microsoft")) == []


def test_evaluate_tells_what_it_leaves_out(tmp_path, samples):
    shutil.copytree(samples / "probes", tmp_path, dirs_exist_ok=True)
    shutil.copy(tmp_path / "ada/1.png", tmp_path / "loose.png")
    gallery = tmp_path / ".gallery.h5"
    run("enroll", samples / "gallery", "-g", gallery)
    messages = run("evaluate", "--gallery", gallery, "--probes", tmp_path, "--color").stderr
    assert "Left out 1 file" in messages
    assert "depth alone" in messages


def test_it_runs_from_the_root_of_a_checkout():
    command = [sys.executable, "-m", "lbp3d", "train", "--help"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_distribution_lists_every_package():
    setup = ConfigParser()
    setup.read(ROOT / "setup.cfg")
    packages = {
        ".".join((*above, *module.parent.relative_to(ROOT).parts))
        for folder, above in (("lbp3d", ()), ("models", ("lbp3d",)), ("cli", ("lbp3d",)))
        for module in (ROOT / folder).rglob("*.py")
    }
    assert set(setup["options"]["packages"].split()) == packages

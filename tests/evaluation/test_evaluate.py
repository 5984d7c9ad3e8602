import csv
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import dataset_writers
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import lbp3d
from lbp3d.cli.main import main
from lbp3d.datasets.protocols import protocol_names
from lbp3d.scoring.matcher import Matcher

# For each layout's writer: its protocols, with the people and probes that they must find.
PROTOCOLS = {
    "eurecom": {
        "eurecom-i": 9,
        "eurecom-ii": 6,
        "eurecom-iii": 3,
        "eurecom-ablation": 6,
        "eurecom-neutral": 12,
    },
    "bosphorus": {
        "bosphorus-n-n": 3,
        "bosphorus-n-nn": 3,
        "bosphorus-n-all": 6,
        "bosphorus-whole-nn": 9,
        "bosphorus-whole": 12,
        "bosphorus-rotated-gallery": 9,
    },
    "frgc": {"frgc-v2": 6},
    "texas": {"texas": 3},
    "gavab": {"gavab": 6, "gavab-no-profiles": 3, "first": 6},
    "superfaces": {"superfaces": 3},
    "lock3dface": {"lock3dface": 6},
    "biwi": {"biwi": 4},
    "sets": {"sets": 12},
}


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def evaluated(*arguments, status=0):
    result = run("evaluate", *arguments, "--json")
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def data(tmp_path):
    return dataset_writers.sets(tmp_path / "data", people=4)


def test_every_protocol_is_tested():
    assert sorted(name for names in PROTOCOLS.values() for name in names) == protocol_names()
    assert len(run("evaluate", "--protocols").stdout.splitlines()) == len(protocol_names())


@pytest.mark.parametrize("layout", PROTOCOLS)
def test_each_layout_and_protocol_from_files_to_rates(tmp_path, layout):
    root = getattr(dataset_writers, layout)(tmp_path / "données brutes")
    for protocol, probes in PROTOCOLS[layout].items():
        found = evaluated(root, "--protocol", protocol)
        assert (found["people"], found["probes"], found["failed"]) == (3, probes, 0)
        assert found["rank1"] > 0.6


def test_it_agrees_with_identify(data, tmp_path):
    gallery, sides = tmp_path / "gallery.db", ["--probes", data / "probes", "--probes", data / "strangers"]
    run("enroll", data / "gallery", "-g", gallery)
    lines = run("identify", data / "probes", data / "strangers", "-g", gallery, "--json").stdout.splitlines()
    answers = {answer["scan"]: answer for answer in map(json.loads, lines)}
    found = evaluated("--gallery", data / "gallery", *sides, "-o", tmp_path / "out")
    probes = rows(tmp_path / "out/probes.csv")
    assert len(probes) == len(answers) == found["probes"] == 15
    for row in probes:
        answer = answers[row["probe"]]
        assert (row["best"], row["named"] or None) == (answer["candidates"][0]["name"], answer["identity"])
        assert float(row["score"]) == pytest.approx(answer["candidates"][0]["score"], abs=0.1)
    assert found["rank1"] == sum(row["best"] == row["person"] for row in probes) / 12
    assert found["open_set"]["members_named"] == sum(row["named"] == row["person"] for row in probes) / 12
    assert (found["strangers"], found["open_set"]["strangers_held_out"]) == (3, False)
    assert evaluated("--gallery", gallery, *sides)["rank1"] == found["rank1"]


def test_failed_scans_are_misses(data):
    (data / "gallery/ada/front.png").write_bytes(b"not a picture")
    Image.fromarray(np.full((176, 144), 900, np.uint16)).save(data / "probes/ben/1.png")
    result = run("evaluate", "--gallery", data / "gallery", "--probes", data / "probes", "--json")
    found = json.loads(result.stdout)
    assert (result.exit_code, result.stderr.count("Error: ")) == (1, 2)
    assert (found["probes"], found["failed"], found["gallery_failed"], found["people"]) == (12, 1, 1, 4)
    assert found["rank10"] == 8 / 12
    assert found["eer"] >= 4 / 12 - 1e-9


def test_held_out_members_fare_as_real_strangers_do(data, monkeypatch):
    """At a threshold so low that some are named."""
    monkeypatch.setattr(Matcher, "threshold", lambda self, rate: -1000.0)
    command = ["--gallery", data / "gallery", "--probes", data / "probes"]
    held_out, real = evaluated(*command)["open_set"], []
    for folder in sorted((data / "gallery").iterdir()):
        hidden = folder.rename(data / folder.name)
        real.append(evaluated(*command)["open_set"]["strangers_named"])
        hidden.rename(folder)
    assert held_out["strangers_held_out"]
    assert held_out["strangers_named"] == pytest.approx(np.mean(real))
    assert held_out["strangers_named"] > 0


def test_color_is_one_more_stream(data):
    assert evaluated(data, "--color")["streams"].keys() - evaluated(data)["streams"].keys() == {"color"}


@pytest.mark.parametrize("streams", ["3dlbp,sigmoid", "depth,geometry", "3dlbp,sigmoid,depth,geometry"])
def test_streams_can_be_chosen_from_an_enrolled_gallery(samples, tmp_path, streams):
    gallery = lbp3d.Gallery(tmp_path / "staff.db", color=True)
    gallery.enroll("ada", samples / "gallery/ada")
    gallery.enroll("ben", [samples / "gallery/ben/front.png", samples / "probes/ben/1.png"])
    found = evaluated(
        "--gallery", gallery.path, "--probes", samples / "probes", "--color", "--streams", streams
    )
    assert (set(found["streams"]), found["rank1"]) == (set(streams.split(",")), 1)


def test_chosen_streams_are_all_that_is_fused(data):
    whole, part = evaluated(data), evaluated(data, "--streams", "geometry")
    assert list(part["streams"]) == ["geometry"] != list(whole["streams"])
    assert part["eer"] == pytest.approx(part["streams"]["geometry"]["eer"], abs=0.02)


def test_every_row_has_its_interval_and_the_fusion_says_what_it_holds(data):
    found = evaluated(data, "--by", "person")
    for row in (found, *found["streams"].values(), *found["by"].values()):
        low, high = row["intervals"]["rank1"]
        assert low <= row["rank1"] <= high
    assert "fused, with geometry" in run("evaluate", data).stdout


def test_stores_give_the_rates_of_their_scans(data, tmp_path):
    stores = {part: tmp_path / f"{part}.h5" for part in ("gallery", "probes")}
    for part, store in stores.items():
        assert run("extract", data / part, "-o", store, "--rotate").exit_code == 0
    sides = ["-g", stores["gallery"], "--probes", stores["probes"]]
    stored = evaluated(*sides, "-o", tmp_path / "out")
    scanned = evaluated("-g", data / "gallery", "--probes", data / "probes")
    assert (stored["probes"], stored["rank1"]) == (12, scanned["rank1"])
    assert stored["provenance"]["data"]["probes_digest"] == scanned["provenance"]["data"]["probes_digest"]
    shutil.rmtree(data)
    assert evaluated(stores["probes"], "--protocol", "first", "--matcher", "icp")["probes"] == 8
    assert "have no colour" in run("evaluate", *sides, "--color").stderr


def test_each_model_is_evaluated_and_recorded(data, tmp_path, model):
    stream, network = next(iter(model.networks.items()))
    models = {"whole": model, "small": replace(model, networks={stream: network})}
    for name, each in models.items():
        each.save(tmp_path / f"{name}.h5")
    words = ["-m", tmp_path / "whole.h5", "-m", tmp_path / "small.h5", "-o", tmp_path / "out", "--json"]
    made = [json.loads(line)["provenance"] for line in run("evaluate", data, *words).stdout.splitlines()]
    assert [each["model"]["fingerprint"] for each in made] == [each.fingerprint for each in models.values()]
    assert (made[0]["version"], made[0]["recipe"]["size"]) == (lbp3d.__version__, model.recipe.size)
    assert sorted(folder.name for folder in (tmp_path / "out").iterdir()) == ["1-whole", "2-small"]


def test_aligned_images(tmp_path):
    recipe = lbp3d.Model.load().recipe
    for person in range(4):
        (tmp_path / str(person)).mkdir()
        for take in (0, 1):
            face = lbp3d.normalize(dataset_writers.scan(person, take))
            np.save(tmp_path / f"{person}/{take}.npy", face.render(recipe).depth)
    found = evaluated(tmp_path, "--protocol", "first", "--aligned")
    assert found["rank1"] >= 0.75
    assert "geometry" not in found["streams"]


def test_nothing_is_written_or_plotted_unasked(data):
    before = sorted(data.rglob("*"))
    program = (
        "import sys; from lbp3d.cli.main import main; main(['evaluate', '.'], standalone_mode=False);"
        "assert not {'matplotlib', 'tensorflow', 'keras'} & set(sys.modules)"
    )
    printed = subprocess.run(
        [sys.executable, "-c", program], cwd=data, check=True, capture_output=True, text=True
    )
    assert "Rank-1" in printed.stdout
    assert sorted(data.rglob("*")) == before


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_files_keep_names_as_text(samples, tmp_path):
    """The probes' labels are swapped, so that both names are among the worst errors."""
    markup, formula, out = "<script>alert(1)</script>{{7*7}}", "=1+1", tmp_path / "out"
    lines = [
        f"{samples}/gallery/ada/front.png,{markup},gallery",
        f"{samples}/gallery/ben/front.png,{formula},gallery",
    ]
    lines += [f"{samples}/probes/ada/1.png,{formula},probes", f"{samples}/probes/ben/1.png,{markup},probes"]
    (tmp_path / "list.csv").write_text("\n".join(["path,person,set", *lines, f"gone.png,{markup},probes"]))
    found = evaluated(tmp_path / "list.csv", "-o", out, "--by", "person", status=1)
    assert {file.name for file in out.iterdir() if file.stat().st_mode & 0o077} <= {"cmc.png"}
    assert json.loads((out / "summary.json").read_text()) == found
    scores = rows(out / "scores.csv")
    assert {row["candidate"] for row in scores} == {markup, f"'{formula}"}
    assert (len(scores), sum(row["fused"] == "" for row in scores)) == (6, 2)
    page = Page((out / "report.html").read_text())
    assert markup in page.text
    assert "gone.png" in page.text
    assert "script" not in page.tags
    assert [address[:11] for address in page.addresses] == ["data:image/"] * (3 + 2 * 3)

    again = run("evaluate", tmp_path / "list.csv", "-o", out)
    assert (again.exit_code, again.stdout, "--overwrite" in again.stderr) == (1, "", True)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_report_draws_in_a_browser(data, tmp_path):
    evaluated(data, "-o", tmp_path)
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    command = ["chromium", "--headless", "--no-first-run", *(f"--disable-{part}" for part in quiet)]
    command += [f"--user-data-dir={tmp_path / 'profile'}", f"--screenshot={tmp_path / 'page.png'}"]
    command += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command += ["--window-size=1300,1400", (tmp_path / "report.html").as_uri()]
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    red, _, blue = np.asarray(Image.open(tmp_path / "page.png").convert("RGB"), int).T
    # Only the plots are orange or blue.
    assert min(np.sum(red - blue > 100), np.sum(blue - red > 60)) > 500


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("", 2, "Give either"),
        ("--probes probes", 2, "Give either"),
        (". --gallery gallery", 2, "Give either"),
        ("probes", 2, "Give --protocol"),
        (". --protocol eurecom-i", 1, "no tag 'session'"),
        ("--gallery gallery --probes strangers", 1, "no person in common"),
        ("--gallery nowhere --probes probes", 1, "nowhere: no such"),
        (". --by pose", 1, "no probe has the tag 'pose'"),
        (". -m camera.json", 1, "camera.json"),
        (". -o camera.json", 1, "is a file"),
        (". --streams 3dlbp,nose", 1, "no 'nose' in this evaluation; choose from"),
        (". --streams color", 1, "add --color"),
        (". --matcher pca", 1, "no such matcher"),
        (". --matcher icp --matcher icp", 1, "same name"),
        (". --matcher icp --aligned", 1, "compares faces"),
        (". --matcher icp -m model.h5", 2, "name the model's --streams"),
    ],
)
def test_mistakes_get_one_line(data, monkeypatch, arguments, status, cause):
    monkeypatch.chdir(data)
    result = run("evaluate", *arguments.split())
    assert (result.exit_code, result.stderr.count("Error:")) == (status, 1)
    assert cause in result.stderr.splitlines()[-1]

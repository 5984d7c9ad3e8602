import csv
import io
import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

from lbp3d.cli.main import main
from lbp3d.evaluation.comparison import compare
from lbp3d.evaluation.outputs import write_csv


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="module")
def results(samples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    assert run("evaluate", samples, "-o", folder / "model").exit_code == 0
    assert run("evaluate", samples, "--matcher", "nearest", "-o", folder / "nearest").exit_code == 0
    return folder


@pytest.fixture
def made_up(results, tmp_path):
    """Write a result with the given hits, two probes a person, and changes to its provenance."""

    def write(folder, hits, training=None, data=None, **provenance):
        summary = json.loads((results / "model/summary.json").read_text())
        summary |= {"probes": len(hits), "strangers": 0, "rank1": float(np.mean(hits))}
        summary["provenance"] |= provenance
        summary["provenance"]["model"] |= {
            "file": f"{folder}.h5",
            "fingerprint": folder,
            "training": training,
        }
        summary["provenance"]["data"] |= data or {}
        rows = [[f"{row}.png", f"p{row // 2}", 1 if hit else 2, 1] for row, hit in enumerate(hits)]
        write_csv(tmp_path / folder / "probes.csv", [["probe", "person", "rank", "member"], *rows])
        (tmp_path / folder / "summary.json").write_text(json.dumps(summary))
        return tmp_path / folder

    return write


def first(count):
    return np.arange(100) < count


def test_real_results_sit_side_by_side(results):
    model, nearest = compare([results])
    summaries = [json.loads((results / name / "summary.json").read_text()) for name in ("model", "nearest")]
    assert (model.name, nearest.name) == ("bundled", "nearest")
    assert "geometry" in model.streams
    assert nearest.difference == pytest.approx(summaries[1]["rank1"] - summaries[0]["rank1"])
    assert (model.difference, nearest.mean["members_named"]) == (None, None)
    assert len(compare([results / "model", results / "model/summary.json"])) == 1


def test_seeds_share_a_row_and_other_methods_do_not(made_up):
    seeds = [made_up(f"s{seed}", first(50 + 10 * seed), {"epochs": 5}, seed=seed) for seed in range(3)]
    others = [made_up("long", first(9), {"epochs": 9}), made_up("a", first(9)), made_up("b", first(9))]
    rows = compare(seeds + others)
    assert [row.runs for row in rows] == [3, 1, 1, 1]
    assert (rows[0].mean["rank1"], rows[0].spread["rank1"]) == pytest.approx((0.6, 0.1))
    assert [row.runs for row in compare([made_up(f, first(9), name="mine") for f in "cd"])] == [2]


def test_pairing_finds_a_gain_that_separate_intervals_hide(made_up):
    base, better, same = compare([made_up("a", first(50)), made_up("b", first(62)), made_up("c", first(50))])
    assert better.rank1_interval[0] < base.rank1_interval[1]
    assert better.difference == pytest.approx(0.12)
    assert better.difference_interval[0] > 0
    assert better.p_value < 0.05
    assert (same.difference_interval, same.p_value) == ([0, 0], 1)


def test_results_on_other_scans_are_neither_pooled_nor_paired(made_up):
    elsewhere = made_up("b", first(70), name="mine", data={"probes_digest": "other"})
    rows = compare([made_up("a", first(50), name="mine"), elsewhere])
    assert [(row.runs, row.difference) for row in rows] == [(1, None)] * 2


def test_names_stay_text_in_every_format(made_up, tmp_path):
    result = made_up("a", first(50), name="=a_b|<i>\n\\input{x} 5%&")
    assert "| =a\\_b\\|\\<i\\> \\\\input{x} 5%\\& |" in run("compare", result).stdout
    (row,) = csv.DictReader(io.StringIO(run("compare", result, "--format", "csv").stdout))
    assert (row["method"][:5], row["rank1"]) == ("'=a_b", "0.5")
    run("compare", result, "-o", tmp_path / "table.tex")
    header, _, line = (tmp_path / "table.tex").read_text().splitlines()[2:5]
    assert r"\textbackslash{}input\{x\} 5\%\& & " in line
    assert line.count(" & ") == header.count(" & ")


@pytest.mark.parametrize(
    ("file", "text"), [("summary.json", "{"), ("summary.json", "[]"), ("probes.csv", "person,rank,member\n")]
)
def test_damaged_results_get_one_line(results, tmp_path, file, text):
    folder = shutil.copytree(results / "model", tmp_path / "copy")
    (folder / file).write_text(text)
    for path, cause in ((folder, "run `lbp3d evaluate` again"), (tmp_path / "gone", "holds no results")):
        result = run("compare", path)
        assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
        assert cause in result.stderr

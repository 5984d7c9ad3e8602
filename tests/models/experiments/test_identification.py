"""The 2019 experiments, for an epoch or two on three simulated people."""

import json
from dataclasses import replace

import dataset_writers
import numpy as np
import pytest
from click.testing import CliRunner

from lbp3d import Model, Store
from lbp3d.cli.main import main
from lbp3d.datasets import open_dataset
from lbp3d.datasets.protocols import load_protocol
from lbp3d.models.experiments import identification
from lbp3d.models.experiments.options import ExperimentOptions
from lbp3d.models.experiments.results import Results
from lbp3d.models.experiments.runner import Runner
from lbp3d.recipe import RECIPES


def reproduce(*arguments):
    return CliRunner().invoke(main, ["reproduce", *map(str, arguments)], catch_exceptions=False)


def figures(result, status=0):
    assert result.exit_code == status, result.output
    return {(row["protocol"], row["method"]): row for row in json.loads(result.stdout)["results"]}


@pytest.fixture(scope="module")
def eurecom(tmp_path_factory):
    return dataset_writers.eurecom(tmp_path_factory.mktemp("eurecom"))


def test_eurecom_from_frgc_stopped_and_resumed(eurecom, tmp_path, monkeypatch):
    frgc, out = dataset_writers.frgc(tmp_path / "frgc", range(3, 6)), tmp_path / "out"
    command = [
        "eurecom",
        eurecom,
        "--pretrain",
        frgc,
        "--pretrain-epochs",
        1,
        "--epochs",
        1,
        "-o",
        out,
        "--json",
    ]

    def stop(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("lbp3d.models.experiments.runner.finetune", stop)
        stopped = reproduce(*command)
    assert stopped.exit_code == 1
    assert stopped.stderr.index("To do: train pretrained") < stopped.stderr.index("Estimated time")
    assert stopped.stderr.index("Estimated time") < stopped.stderr.index("Training: pretrained")

    resumed = reproduce(*command)
    found = figures(resumed)
    assert resumed.stderr.count("already trained") == 2
    assert resumed.stderr.count("To do:") == 1
    assert [found[f"eurecom-{name}", "fusion"]["published"] for name in ("i", "ii", "iii")] == [
        0.9075,
        0.98,
        0.961,
    ]
    assert [found[f"eurecom-{name}", "cosine"]["probes"] for name in ("i", "ii", "iii")] == [9, 6, 3]
    assert found["eurecom-i", "VGG cosine"]["ours"] is None
    assert json.loads((out / "results.json").read_text()) == json.loads(resumed.stdout)
    assert len(list(out.glob("cmc-eurecom-*.png"))) == 3

    gallery, pretraining = (
        Store(out / f"work/{name}.store.h5") for name in ("eurecom-i.gallery", "pretraining")
    )
    assert (len(gallery), {"_s1_" in source for source in gallery.sources}) == (6 * 19, {True})
    assert (len(pretraining.sources), any("Spring2003" in source for source in pretraining.sources)) == (
        9,
        False,
    )
    assert list(Model.load(out / "work/eurecom-i.model.h5").networks) == ["3dlbp", "sigmoid"]

    probes = tmp_path / "probes.csv"
    probes.write_text(
        "path,person\n" + "".join(f"{source},{source.split('_')[-3]}\n" for source in gallery.sources)
    )
    own_classes = ["evaluate", "--probes", str(probes), "-m", str(out / "work/eurecom-i.model.h5"), "--json"]
    assert json.loads(CliRunner().invoke(main, own_classes).stdout)["rank1"] == 1

    other = reproduce(*command, "--seed", 1)
    assert (other.exit_code, "--overwrite" in other.stderr) == (1, True)


def test_bosphorus_from_the_bundled_model(tmp_path, untimed):
    root, out = dataset_writers.bosphorus(tmp_path / "data"), tmp_path / "out"
    next(root.rglob("bs001_N_N_1.bnt")).write_bytes(b"cut short")
    result = reproduce("bosphorus", root, "--epochs", 1, "-o", out, "--json")
    found = figures(result, status=1)
    neutral = found["bosphorus-n-n", "fusion"]
    assert (neutral["probes"], neutral["failed"], neutral["published"]) == (3, 1, 0.99)
    assert neutral["ours"] <= 2 / 3
    assert found["bosphorus-whole", "fusion"]["ours"] > 0.6
    assert result.stderr.count("Error: ") == 1
    assert (len(list(out.glob("cmc-*.png"))), len(list(out.glob("work/*.model.h5")))) == (6, 2)
    assert Store(out / "work/bosphorus-n-n.gallery.store.h5").expressions.any()


def test_the_ablation_trains_the_papers_three_networks(
    eurecom, tmp_path, monkeypatch, untimed, narrow_paper_network
):
    monkeypatch.setitem(RECIPES, "paper", replace(RECIPES["paper"], size=28, mm_per_pixel=5.0))
    found = figures(reproduce("ablation", eurecom, "--epochs", 1, "-o", tmp_path, "--json"))
    names = ["paper-1conv", "paper-2conv", "paper"]
    assert [(method, row["probes"]) for (_, method), row in found.items()] == [(name, 6) for name in names]
    assert [Model.load(tmp_path / f"work/{name}.model.h5").architecture for name in names] == names
    assert (tmp_path / "ablation.png").exists()


def test_the_ablation_scores_every_epoch_and_reports_the_last(eurecom, tmp_path, untimed):
    found = figures(
        reproduce("ablation", eurecom, "--arch", "compact", "--epochs", 3, "-o", tmp_path, "--json")
    )
    curve = json.loads((tmp_path / "work/compact.rank1.json").read_text())
    assert (list(curve), curve["3"]) == (["1", "2", "3"], found["eurecom-ablation", "compact"]["ours"])


def test_the_papers_own_schedule(eurecom, tmp_path):
    frgc = dataset_writers.frgc(tmp_path, range(3, 5))
    plan = identification.Identification(ExperimentOptions("eurecom", eurecom, paper=True, pretrain=frgc))
    assert [(step.options.architecture, step.options.epochs, step.on.recipe) for step in plan.steps[-2:]] == [
        ("paper", 200, RECIPES["paper"]),
        ("paper", 100, RECIPES["paper"]),
    ]


@pytest.mark.parametrize(("protocol", "rank1"), [("bosphorus-n-n", 0), ("bosphorus-n-nn", 1)])
def test_fusion_takes_the_printed_weights(eurecom, protocol, rank1):
    """3DLBP is right and the sigmoid as surely wrong; their weights are 0.4 to 0.6, then 0.9 to 0.1."""
    probe, results = open_dataset(eurecom).entries[0], Results("")
    scores = {"3dlbp": np.array([[0.8, 0.2]]), "sigmoid": np.array([[0.2, 0.8]]), "cosine": np.zeros((1, 2))}
    identification._report(results, load_protocol(protocol), [probe], [probe.person, "another"], scores)
    assert [row["ours"] for row in results.rows[:3]] == [1, 0, rank1]


def test_a_store_of_another_split_is_never_trained_on(eurecom, tmp_path):
    probes = identification.Identification(ExperimentOptions("eurecom", eurecom, scratch=True)).probes
    Runner(tmp_path).extract(probes._replace(entries=probes.entries[:2]))
    with pytest.raises(ValueError, match="scans of another run"):
        Runner(tmp_path).extract(probes._replace(entries=probes.entries[:1]))


def test_an_estimate_counts_the_frontal_views_of_compact_pretraining(samples, face_model_path, untimed):
    options = "--arch", "compact", "--face-model", face_model_path, "--people", 10, "--estimate"
    assert "pretrained (2 × 20 epochs of 90 images)" in reproduce("claims", samples, *options).stdout


def test_an_estimate_writes_nothing(eurecom, tmp_path, untimed):
    result = reproduce("eurecom", eurecom, "--estimate", "--epochs", 1000, "-o", tmp_path / "out", "--json")
    assert json.loads(result.stdout)["seconds"] == pytest.approx(2 * 1000 * 6 * 19 * 0.01, abs=30)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("bosphorus .", 1, "no tag 'class'"),
        ("eurecom . --pretrain .", 1, "holds some of the probes"),
        ("eurecom . --scratch --pretrain .", 2, "Give one of"),
        ("eurecom . --pretrain-epochs 3", 2, "needs --pretrain"),
        ("ablation . --from model.h5", 2, "--from does not apply"),
    ],
)
def test_mistakes_are_caught_before_any_work(eurecom, monkeypatch, arguments, status, cause):
    monkeypatch.chdir(eurecom)
    result = reproduce(*arguments.split())
    assert (result.exit_code, cause in result.stderr, list(eurecom.glob("reproduce-*"))) == (status, True, [])

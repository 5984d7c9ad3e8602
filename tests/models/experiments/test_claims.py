import json
from dataclasses import replace

import numpy as np
from store_helpers import make_dataset, one_error, run

from lbp3d import Store
from lbp3d.models.experiments.claims import CLAIMS, judge
from lbp3d.recipe import RECIPES


def test_the_whole_method_runs_on_simulated_laser_scans(
    samples, face_model_path, tmp_path, monkeypatch, untimed, narrow_paper_network
):
    monkeypatch.setitem(RECIPES, "paper", replace(RECIPES["paper"], size=28, mm_per_pixel=5.0))
    make_dataset(tmp_path / "data/gallery", samples, scans=1)
    for probe in make_dataset(tmp_path / "data/probes", samples, scans=2).glob("*/0.*"):
        probe.unlink()
    command = ["reproduce", "claims", tmp_path / "data", "-o", tmp_path / "out", "--epochs", 1]
    one_error(run(*command), "--face-model")
    result = run(*command, "--face-model", face_model_path, "--people", 2, "--pretrain-epochs", 1)
    assert result.exit_code == 0, result.output

    found = json.loads((tmp_path / "out/results.json").read_text())
    assert [claim["claim"] for claim in found["claims"]] == list(CLAIMS)
    rank1 = {row["method"]: row["ours"] for row in found["results"]}
    for claim in found["claims"]:
        assert f"{claim['claim'].capitalize()}: {claim['verdict']}" in result.stdout
        assert list(claim["against"]) == list(CLAIMS[claim["claim"]][1])
        assert all(
            each["gain"] == rank1[claim["method"]] - rank1[rival] for rival, each in claim["against"].items()
        )
    assert len(Store(tmp_path / "out/work/pretraining.store.h5")) == 2 * 9 * 19
    assert (tmp_path / "out/work").stat().st_mode & 0o077 == 0


def test_a_verdict_needs_more_than_noise():
    right = {"fusion": 70, "3dlbp": 50, "sigmoid": 69, "fusion from scratch": 40, "cosine": 90}
    three, fewer = CLAIMS["three convolutions beat fewer"]
    right |= {three: 60, **dict.fromkeys(fewer, 30)}
    hits = {name: np.arange(100) < count for name, count in right.items()}
    verdicts = [claim["verdict"] for claim in judge(hits, list(map(str, range(100))))]
    assert verdicts == ["undecided", "holds", "fails", "holds"]

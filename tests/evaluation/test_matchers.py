from dataclasses import replace

import numpy as np
import pytest

from lbp3d import InputError
from lbp3d.datasets import Entry, open_dataset
from lbp3d.evaluation.described import Scans
from lbp3d.evaluation.matchers import BASELINES
from lbp3d.evaluation.summary import summarize
from lbp3d.evaluation.trial import run_trial
from lbp3d.face import cylinder
from lbp3d.matching.describer import Describer


@pytest.fixture(scope="module")
def sides(samples):
    return [open_dataset(samples / part).entries for part in ("gallery", "probes")]


def by_folder(gallery):
    """It cheats, so its scores are known."""
    return lambda probe: [face.source.split("/")[-2] == probe.source.split("/")[-2] for face in gallery]


def test_the_baselines_tell_the_samples_apart(sides):
    found = summarize(run_trial(*sides, Scans(Describer()), matchers=list(BASELINES)))
    assert list(found["streams"]) == found["provenance"]["matchers"] == list(BASELINES)
    assert min(row["rank1"] for row in (found, *found["streams"].values())) > 0.6
    assert (found["open_set"], found["provenance"]["model"]) == (None, None)


def test_icp_undoes_a_rigid_motion(faces):
    ada, ben = faces["ada"], faces["ben"]
    turned_and_raised = replace(ada, radius=np.roll(ada.radius, (2, 2), axis=(0, 1)))
    own, other = BASELINES["icp"]([ada, ben])(turned_and_raised)
    assert own > 0.2 * other


@pytest.mark.parametrize("name", BASELINES)
def test_faces_with_nothing_in_common_have_no_score(name, faces):
    columns = np.arange(cylinder.COLUMNS)
    left, right = (
        replace(faces["ada"], radius=np.where(side, faces["ada"].radius, np.nan))
        for side in (columns < 55, columns > 105)
    )
    assert np.isnan(BASELINES[name]([left, right])(right)).tolist() == [True, False]


def test_a_users_matcher_gets_each_persons_best_scan_and_failures_miss(sides, samples):
    gallery, probes = sides[0][:3], sides[1][:4]
    gallery = [*gallery, replace(sides[0][5], person="ada")]
    probes = [*probes, Entry(samples / "gone.png", "ada")]
    trial = run_trial(gallery, probes, Scans(Describer()), matchers=[by_folder])
    np.testing.assert_array_equal(trial.scores["by_folder"], [[1, 0, 0]] * 3 + [[0, 1, 0], [np.nan] * 3])
    assert summarize(trial)["rank1"] == 0.8


def test_a_matcher_from_a_file_is_fused_with_the_models_streams(sides, tmp_path):
    (tmp_path / "mine.py").write_text("def blind(gallery):\n    return lambda probe: [7] * len(gallery)\n")
    scans = Scans(Describer(), streams=["geometry"])
    trial = run_trial(sides[0][:3], sides[1][:6], scans, matchers=[f"{tmp_path}/mine.py:blind"])
    found = summarize(trial)
    assert found["streams"]["blind"]["rank1"] == 0
    assert found["rank1"] == found["streams"]["geometry"]["rank1"] > 0.6


def test_scores_of_the_wrong_shape_are_refused(sides):
    with pytest.raises(InputError, match="one for each of the gallery's 2 faces"):
        run_trial(sides[0][:2], sides[1][:1], Scans(Describer()), matchers=[lambda gallery: lambda probe: 1])


def test_icp_reaches_its_documented_rate(shared_data):
    sides = (open_dataset(shared_data / "kinect-far" / part).entries for part in ("gallery", "probes"))
    assert summarize(run_trial(*sides, Scans(Describer()), matchers=["icp"]))["rank1"] >= 0.79

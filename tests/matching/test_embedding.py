import numpy as np
import pytest
from click.testing import CliRunner

import lbp3d
from lbp3d.cli.main import main


def test_rows_follow_the_scans_and_tell_people_apart(model, samples, fronts):
    known = lbp3d.embed(samples / "gallery", model)
    assert known.scans == [str(path) for path in fronts.values()]
    probes = lbp3d.embed([samples / "probes/ben/1.png", samples / "missing.png", fronts["ada"]], model)
    assert list(probes.failures) == [1]
    for stream in model.networks:
        assert np.isnan(probes[stream][1]).all()
        assert (probes[stream][[0, 2]] @ known[stream].T).argmax(1).tolist() == [1, 0]


def test_one_face_gives_one_row_with_colour_on_request(model, faces):
    assert "color" not in lbp3d.embed(faces["ada"], model)
    assert len(lbp3d.embed(faces["ada"], model, color=True)["color"]) == 1


@pytest.mark.parametrize(("scans", "cause"), [([], "no scans"), ("missing.png", "missing.png")])
def test_nothing_usable_is_an_error(model, scans, cause):
    with pytest.raises(lbp3d.InputError, match=cause):
        lbp3d.embed(scans, model)


def test_the_command_saves_the_good_scans_privately(tmp_path, model, fronts):
    (tmp_path / "broken.png").write_bytes(b"not a picture")
    words = ["embed", str(tmp_path / "broken.png"), str(fronts["ada"]), "-o", str(tmp_path / "out.npz")]
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == 1
    assert "broken.png" in result.stderr
    assert (tmp_path / "out.npz").stat().st_mode & 0o077 == 0
    with np.load(tmp_path / "out.npz", allow_pickle=False) as saved:
        assert saved["scans"].tolist() == [str(fronts["ada"])]
        for stream, rows in lbp3d.embed(fronts["ada"], model).items():
            np.testing.assert_allclose(saved[stream], rows, atol=1e-5)
    assert "already exists" in CliRunner().invoke(main, words).stderr

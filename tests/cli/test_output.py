import json
from pathlib import Path

import numpy as np

from lbp3d.cli import output


def test_json_lines_are_strict_and_on_one_line(capsys):
    output.json_line({"scan": Path("é\n.png"), "scores": np.array([0.5, np.nan], np.float32)})
    (line,) = capsys.readouterr().out.splitlines()
    assert json.loads(line) == {"scan": "é\n.png", "scores": [0.5, None]}


def test_tables_align_and_names_cannot_steer_the_terminal(capsys):
    output.table([("Zoë", 7), ("\x1b[2J\n", 120)], ("name", "n"))
    assert capsys.readouterr().out.splitlines() == ["name         n", "Zoë          7", "\\x1b[2J\\n  120"]


def test_a_log_gets_lines_of_progress(capsys, monkeypatch):
    monkeypatch.setattr(output, "_SECONDS_PER_LINE", -1)
    assert list(output.progress(["a", "b"], label="Reading")) == ["a", "b"]
    assert capsys.readouterr() == ("", "Reading: 1 of 2 scans\nReading: 2 of 2 scans\n")

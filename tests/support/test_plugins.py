import sys

import pytest

from lbp3d import InputError
from lbp3d._support.plugins import import_object


@pytest.fixture(autouse=True)
def own_module(tmp_path, monkeypatch):
    (tmp_path / "own_module.py").write_text("ANSWER = 42\ndef answer():\n    return ANSWER\n")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("reference", ["own_module:answer", "own_module.py:answer"])
def test_code_is_found_in_the_current_folder(reference):
    before = list(sys.path)
    assert (import_object(reference)(), sys.path) == (42, before)


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("answer", "not of the form"),
        ("absent:answer", "cannot be imported"),
        ("absent.py:answer", "no such file"),
        ("own_module.py:ANSWER", "has no function or class"),
    ],
)
def test_a_wrong_reference_is_named(reference, cause):
    with pytest.raises(InputError, match=cause):
        import_object(reference)

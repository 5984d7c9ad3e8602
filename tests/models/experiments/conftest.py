import pytest


@pytest.fixture
def untimed(monkeypatch):
    """The estimate builds networks of its own, which one test is enough to pay for."""
    monkeypatch.setattr("lbp3d.models.experiments.estimate._seconds_an_image", lambda *_: 0.01)

import numpy as np
import pytest
from training_helpers import QUICK, write_store

from lbp3d.models.options import TrainingOptions
from lbp3d.models.training import train


@pytest.fixture(scope="session")
def small_store(tmp_path_factory):
    """6 people, 4 scans each, 3 views a scan."""
    return write_store(tmp_path_factory.mktemp("stores") / "small.h5", people=6, scans=4, views=3)


@pytest.fixture(scope="session")
def trained(tmp_path_factory, small_store):
    """The path of a depth model of the small store, and what `train` returned."""
    path = tmp_path_factory.mktemp("trained") / "model.h5"
    return path, train(small_store, path, TrainingOptions(**QUICK))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def narrow_paper_network(monkeypatch):
    """At their true width, the 2019 network's dense layers take up to 700 MB."""
    monkeypatch.setattr("lbp3d.models.networks.architectures.PAPER_WIDTH", 64)

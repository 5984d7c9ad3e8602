import pytest

import lbp3d


@pytest.fixture(scope="session")
def scan(samples):
    return lbp3d.read_scan(samples / "gallery" / "ada" / "front.png", color=True)


@pytest.fixture(scope="session")
def face(scan):
    return lbp3d.normalize(scan)

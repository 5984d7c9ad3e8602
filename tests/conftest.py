from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED.is_dir():
        pytest.skip("needs the reference data beside the checkout")
    return SHARED


@pytest.fixture(scope="session")
def face_model_path(shared_data):
    return shared_data / "face-model" / "ict-light.npz"


@pytest.fixture(scope="session")
def samples():
    """The bundled simulated scans: gallery/<person>/, probes/<person>/ and strangers/<person>/."""
    import lbp3d

    return Path(lbp3d.__file__).parent / "data" / "samples"

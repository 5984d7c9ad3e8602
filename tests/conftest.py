from pathlib import Path

import pytest
from hypothesis import settings

import lbp3d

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
    return Path(lbp3d.__file__).parent / "data" / "samples"


@pytest.fixture(scope="session")
def model():
    return lbp3d.Model.load()


@pytest.fixture(scope="session")
def fronts(samples):
    """Each sample person's enrolment scan."""
    return {folder.name: folder / "front.png" for folder in sorted((samples / "gallery").glob("*/"))}


@pytest.fixture(scope="session")
def faces(fronts):
    return {name: lbp3d.normalize(lbp3d.read_scan(path, color=True)) for name, path in fronts.items()}


@pytest.fixture
def gallery(tmp_path, model, faces):
    """Ada, Ben, Cleo and Dev."""
    gallery = lbp3d.Gallery(tmp_path / "staff.db", model)
    for name in list(faces)[:4]:
        gallery.enroll(name, faces[name])
    return gallery

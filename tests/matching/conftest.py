import pytest

import lbp3d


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
    gallery = lbp3d.Gallery(tmp_path / "staff.h5", model)
    for name in list(faces)[:4]:
        gallery.enroll(name, faces[name])
    return gallery

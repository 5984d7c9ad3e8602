import numpy as np
import pytest

from lbp3d import Face, InputError, NoFaceError
from lbp3d._support.failures import attempt
from lbp3d.face.loading import load_faces
from lbp3d.readers.options import Reading


def test_each_source_gives_a_face_or_a_reason(samples, tmp_path):
    path = samples / "gallery" / "ada" / "front.png"
    scan = Reading().read(path)
    wall = np.full(scan.depth.shape, 900.0) + np.arange(scan.depth.shape[1])
    results = list(load_faces([path, tmp_path / "absent.png", scan.depth, wall, scan], Reading(scan.camera)))
    assert list(map(type, results)) == [Face, InputError, Face, NoFaceError, Face]
    np.testing.assert_array_equal(results[0].radius, results[2].radius)


@pytest.mark.parametrize(
    ("fault", "name"), [(lambda _: np.linalg.inv(np.zeros((3, 3))), "LinAlgError"), (abs, "TypeError")]
)
def test_a_programming_error_names_the_file_logs_its_traceback_and_ends_no_batch(fault, name, caplog):
    error = attempt(fault, "flat.ply")
    assert isinstance(error, InputError) and str(error).startswith(
        f"flat.ply: could not be processed ({name}"
    )
    assert "Traceback" in caplog.text and name in caplog.text


def test_bad_input_logs_nothing(tmp_path, caplog):
    assert isinstance(attempt(Reading().read, tmp_path / "absent.png"), InputError)
    assert not caplog.text

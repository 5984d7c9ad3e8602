import h5py
import numpy as np
import pytest

from lbp3d._support import hdf5
from lbp3d.errors import InputError


@pytest.fixture
def path(tmp_path):
    with hdf5.create(tmp_path / "made.h5", "model", 1) as file:
        file["numbers"] = np.arange(1000)
    return tmp_path / "made.h5"


def read(path, kind="model"):
    with hdf5.open_checked(path, kind, 1) as file:
        return file["numbers"][()]


def test_round_trip(path):
    assert read(path).sum() == 499_500
    assert hdf5.kind_of(path) == "model"


@pytest.mark.parametrize("options", [{"mode": "r"}, {"mode": "r+"}, {"mode": "r", "locking": False}])
def test_a_file_that_h5py_has_open_is_not_damaged(path, options):
    with h5py.File(path, **options) as theirs:
        assert read(path).sum() == 499_500
        assert hdf5.kind_of(path) == "model"
        assert theirs["numbers"][7] == 7


def test_a_failed_block_leaves_the_old_file_and_no_other(path):
    with pytest.raises(ZeroDivisionError), hdf5.create(path, "model", 1) as file:
        file["numbers"] = 1 / 0
    assert len(read(path)) == 1000
    assert list(path.parent.iterdir()) == [path]


def test_replacing_keeps_the_permissions(path):
    path.chmod(0o600)
    with hdf5.create(path, "model", 1):
        pass
    assert path.stat().st_mode & 0o777 == 0o600


def test_texts_survive():
    texts = ["", "Zoë", "a/b", "=1+1", "caf\udce9", "trailing "]
    assert hdf5.read_texts(hdf5.text_array(texts)) == texts
    assert hdf5.read_texts(hdf5.text_array([])) == []


def test_missing_foreign_and_cut_files_are_named(path, tmp_path):
    with pytest.raises(InputError, match="is an lbp3d model, not a store"):
        read(path, "store")
    with pytest.raises(InputError, match="no such file"):
        read(tmp_path / "absent.h5")
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match=r"damaged model \(cut short"):
        read(path)
    h5py.File(path, "w").close()
    with pytest.raises(InputError, match="not an lbp3d model"):
        read(path)
    path.write_text("notes")
    with pytest.raises(InputError, match="not an lbp3d model"):
        read(path)


def virtual(file):
    layout = h5py.VirtualLayout((4,), "i8")
    layout[:] = h5py.VirtualSource("other.h5", "numbers", (4,))
    file.create_virtual_dataset("extra", layout)


def plug_in(file):
    file.create_dataset("extra", (4,), "u1", compression=32015, allow_unknown_filter=True)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda file: file.attrs.update(version=2), "newer"),
        (lambda file: file.attrs.update(version="one"), "damaged"),
        (lambda file: file.pop("numbers"), "damaged"),
        (lambda file: file.update({"deep/extra": h5py.ExternalLink("other.h5", "/")}), "link"),
        (lambda file: file.update(extra=h5py.SoftLink("/numbers")), "link"),
        (lambda file: file.update(extra=file["/"]), "objects"),
        (lambda file: file.create_dataset("extra", (4,), "u1", external="other.bin"), "other files"),
        (virtual, "other files"),
        (plug_in, "plug-in"),
        (lambda file: file.create_dataset("extra", (10**6, 10**6), "f4", chunks=(8, 8)), "far more data"),
    ],
)
def test_unsafe_and_unknown_contents_are_refused(path, change, reason, monkeypatch):
    monkeypatch.setattr(hdf5, "MAX_OBJECTS", 100)
    with h5py.File(path, "r+") as file:
        change(file)
    with pytest.raises(InputError, match=reason):
        read(path)

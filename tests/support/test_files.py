import os

import pytest
from store_helpers import random_images

from lbp3d._support.files import replacing
from lbp3d._support.locking import sole_writer
from lbp3d.errors import InputError
from lbp3d.recipe import Recipe
from lbp3d.store.writer import StoreWriter


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old.txt").write_text("old")
    return tmp_path / "old.txt"


def mode(path):
    return path.stat().st_mode & 0o777


@pytest.mark.parametrize(("private", "expected"), [(True, 0o600), (False, 0o644)])
def test_a_new_file_is_private_on_request(tmp_path, private, expected):
    with replacing(tmp_path / "new.txt", private=private) as scratch:
        assert mode(scratch) == expected
    assert mode(tmp_path / "new.txt") == expected


@pytest.mark.parametrize("private", [True, False])
@pytest.mark.parametrize("before", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode_and_gets_a_new_time(old, before, private):
    old.chmod(before)
    os.utime(old, (0, 0))
    with replacing(old, private=private) as scratch:
        assert mode(scratch) == 0o600
        scratch.write_text("new")
    assert (old.read_text(), mode(old)) == ("new", before)
    assert old.stat().st_mtime > 0


@pytest.mark.skipif(os.getuid() != 0, reason="only root may give a file away")
def test_root_leaves_a_file_and_its_lock_to_their_owner(old):
    os.chown(old, 1234, 5678)
    with sole_writer(old):
        with replacing(old):
            pass
        assert [(path.stat().st_uid, path.stat().st_gid) for path in old.parent.iterdir()] == [
            (1234, 5678)
        ] * 2


@pytest.mark.parametrize("write", [replacing, sole_writer])
def test_a_read_only_file_and_a_folder_are_refused(old, write):
    old.chmod(0o444)
    with pytest.raises(InputError, match=r"old\.txt: is read-only"), write(old):
        pass
    with pytest.raises(InputError, match="is a folder"), write(old.parent):
        pass
    assert (old.read_text(), list(old.parent.iterdir())) == ("old", [old])


def test_a_store_its_journal_and_its_lock_are_private(tmp_path):
    with StoreWriter(tmp_path / "store.h5", Recipe(size=16)) as writer:
        writer.add("scan", "ada", random_images(0))
        assert [mode(path) for path in tmp_path.iterdir()] == [0o600, 0o600]
    assert mode(tmp_path / "store.h5") == 0o600

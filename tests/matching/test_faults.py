"""A gallery under kills, full disks, damage and other writers."""

import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import h5py
import pytest

from lbp3d import Gallery, InputError
from lbp3d.matching.table import Table

# Enrols slightly different faces as NAME0, NAME1…, and prints each name once it is saved.
WRITER = """
import sys, dataclasses, lbp3d
from lbp3d.matching.table import Table
path, name, count, source = sys.argv[1:]
face = lbp3d.Face.from_record(Table(lbp3d.Gallery(source).path)["face"][0])
gallery = lbp3d.Gallery(path)
for n in range(int(count)):
    gallery.enroll(f"{name}{n}", dataclasses.replace(face, radius=face.radius + ord(name) / 997 + n / 7))
    print(f"{name}{n}", flush=True)
"""


def writer(path, name, count, source):
    command = [sys.executable, "-c", WRITER, path, name, str(count), source.path]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def whole_rows(path):
    """Reading a table through verifies every checksum."""
    return sum(len(block["name"]) for block in Table(path).blocks())


def test_kills_lose_nothing_that_was_saved(gallery, tmp_path):
    path, saved = tmp_path / "killed.h5", set()
    for name, delay in zip("abc", (0.0, 0.02, 0.11), strict=True):
        with writer(path, name, 10_000, gallery) as process:
            saved.add(process.stdout.readline().strip())
            time.sleep(delay)
            process.kill()
            saved.update(process.stdout.read().split())
        assert saved <= set(Gallery(path))
        assert whole_rows(path) == len(Gallery(path))


def test_concurrent_writers_all_succeed_while_a_reader_sees_whole_files(gallery, tmp_path):
    path, seen = tmp_path / "shared.h5", [0]
    writers = [writer(path, name, 12, gallery) for name in "abc"]
    while any(process.poll() is None for process in writers):
        seen.append(whole_rows(path) if path.exists() else 0)
        time.sleep(0.01)
    assert [len(process.communicate()[0].split()) for process in writers] == [12] * 3
    assert seen == sorted(seen)
    assert len(Gallery(path)) == 36


def test_threads_share_one_gallery(gallery, faces):
    def enroll_and_identify(name):
        gallery.enroll(name, faces[name])
        return gallery.identify(faces[name]).identity

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(enroll_and_identify, faces)) == list(faces)


@contextmanager
def disk_full_at(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("share", [0.01, 0.3, 0.6])
def test_a_full_disk_leaves_the_gallery_as_it_was(gallery, faces, share):
    names = gallery.names
    for change in (lambda: gallery.enroll("eva", faces["eva"]), lambda: gallery.rename("ada", "Ada")):
        with (
            pytest.raises(OSError, match=r"staff\.h5"),
            disk_full_at(int(share * gallery.path.stat().st_size)),
        ):
            change()
        assert gallery.names == names
        assert whole_rows(gallery.path) == len(names)
    gallery.enroll("eva", replace(faces["eva"], radius=faces["eva"].radius + 0.1))
    assert whole_rows(gallery.path) == len(names) + 1
    assert not list(gallery.path.parent.glob("*partial*"))


def cut_short(path):
    path.write_bytes(path.read_bytes()[:50_000])


def changed_name(path):
    path.write_bytes(path.read_bytes().replace(b"cleo\0", b"theo\0"))


def editing(change):
    def spoil(path):
        with h5py.File(path, "r+") as file:
            change(file)

    return spoil


@pytest.mark.parametrize(
    "spoil, words",
    [
        (cut_short, "damaged"),
        (changed_name, "damaged"),
        (editing(lambda file: file["count"].__setitem__((), 10**9)), "damaged"),
        (editing(lambda file: file.pop("scans/name")), "damaged"),
        (editing(lambda file: file.attrs.update(version=2)), "newer"),
        (editing(lambda file: file.attrs.pop("format")), "not an lbp3d gallery"),
        (lambda path: path.write_text("minutes of the meeting"), "not an lbp3d gallery"),
    ],
)
def test_a_spoilt_file_is_named_and_left_alone(gallery, model, faces, spoil, words):
    spoil(gallery.path)
    before = gallery.path.read_bytes()
    with pytest.raises(InputError, match=words):
        Gallery(gallery.path, model).enroll("eva", faces["eva"])
    assert gallery.path.read_bytes() == before

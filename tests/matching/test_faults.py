"""A gallery under kills, full disks, damage and other writers, and what it leaves on the disk."""

import os
import random
import re
import resource
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from lbp3d import Gallery, InputError
from lbp3d.matching.database import Database
from lbp3d.matching.tables import ScanData

# Enrols slightly different faces as NAME0, NAME1…, and prints each name once it is saved.
WRITER = """
import sys, dataclasses, lbp3d
path, name, count, source = sys.argv[1:]
face, gallery = lbp3d.Gallery(source).face(1), lbp3d.Gallery(path)
for n in range(int(count)):
    other = dataclasses.replace(face, radius=face.radius + ord(name) / 997 + n / 7)
    gallery.enroll(f"{name}{n}", other, force=True)
    print(f"{name}{n}", flush=True)
"""
# Dies with a new person in the file, but not committed.
KILLED_WHILE_SAVING = """
import os, pathlib, sys
from lbp3d.matching.database import Database
with Database(pathlib.Path(sys.argv[1])).writing() as tables:
    tables.execute("PRAGMA cache_size = 1")
    tables.execute("PRAGMA cache_spill = 1")
    data = tables.scan_data(1)
    tables.add_scan(tables.add_person("Uncommitted"), data._replace(digest="new", file="Uncommitted.png"))
    tables.execute("REPLACE INTO faces SELECT max(id), CAST(? AS BLOB) FROM scans", ["Uncommitted" * 99_000])
    os._exit(9)
"""


def writer(path, name, count, source):
    command = [sys.executable, "-c", WRITER, path, name, str(count), source.path]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def whole_scans(path):
    """How many scans there are, once each is known to have all its parts."""
    with Database(path).reading() as tables:
        assert tables.column("PRAGMA integrity_check") == ["ok"]
        parts = ("scans", "faces", "embeddings", "geometry_features")
        (count,) = {tables.value(f"SELECT count(*) FROM {table}") for table in parts}
        return count


def bytes_beside(path):
    return b"".join(file.read_bytes() for file in path.parent.iterdir())


def traces_of(name, face):
    """Pieces short enough to lie within one page of the file."""
    record = face.to_record().tobytes()
    pieces = {record[start : start + 64] for start in range(0, len(record), 512)}
    return [name.encode(), *(piece for piece in pieces if len(set(piece)) > 24)]


def test_kills_lose_nothing_that_was_saved(gallery, tmp_path):
    path, saved = tmp_path / "killed.db", set()
    for name, delay in zip("abc", (0.0, 0.02, 0.11), strict=True):
        with writer(path, name, 10_000, gallery) as process:
            saved.add(process.stdout.readline().strip())
            time.sleep(delay)
            process.kill()
            saved.update(process.stdout.read().split())
        assert saved <= set(Gallery(path))
        assert whole_scans(path) == len(Gallery(path))


def test_what_a_kill_left_is_private_and_goes_at_the_next_use(gallery):
    gallery.remove("ben", "cleo")
    subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, gallery.path], check=False)
    assert [file.stat().st_mode & 0o777 for file in gallery.path.parent.iterdir()] == [0o600, 0o600]
    assert gallery.names == ["ada", "dev"]
    assert b"Uncommitted" not in bytes_beside(gallery.path)


def test_concurrent_writers_all_succeed_while_a_reader_sees_whole_files(gallery, tmp_path):
    path, seen = tmp_path / "shared.db", [0]
    writers = [writer(path, name, 12, gallery) for name in "abc"]
    while any(process.poll() is None for process in writers):
        seen.append(whole_scans(path))
        time.sleep(0.05)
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


@pytest.mark.parametrize("share", [0.01, 0.3, 0.6, 1.1])
def test_a_full_disk_leaves_the_gallery_as_it_was(gallery, faces, share):
    gallery.remove("ben")
    before = gallery.path.read_bytes()
    with pytest.raises(OSError, match=re.escape(gallery.path.name)), disk_full_at(int(share * len(before))):
        gallery.enroll("Evangeline", faces["eva"])
    assert not any(trace in bytes_beside(gallery.path) for trace in traces_of("Evangeline", faces["eva"]))
    assert whole_scans(gallery.path) == 3
    assert gallery.path.read_bytes() == before
    gallery.enroll("Evangeline", faces["eva"])
    assert list(gallery.path.parent.iterdir()) == [gallery.path]


def test_a_full_disk_leaves_format_1_as_it_was(tmp_path):
    path = shutil.copyfile(Path(__file__).parents[1] / "fixtures/gallery-1.h5", tmp_path / "old.h5")
    before = path.read_bytes()
    with pytest.raises(OSError, match=r"old\.h5"), disk_full_at(100_000):
        Gallery(path).remove("ada")
    assert bytes_beside(path) == before


def test_removal_takes_every_byte_out(gallery, model, faces):
    colored = Gallery(gallery.path, model, color=True)
    colored.enroll("ben", faces["ben"])
    gallery.set_fields("ben", {"staff": "S-1234"})
    gallery.rename("ben", "Benedikta")
    features = colored.matcher().enrolled.features
    wide = [rows[1].tobytes().lstrip(b"\0")[:64] for rows in features.values() if rows.shape[1] > 16]
    traces = [
        *traces_of("Benedikta", faces["ben"]),
        b"S-1234",
        faces["ben"].color[60, 60:80].tobytes(),
        *wide,
    ]
    assert sum(trace in bytes_beside(gallery.path) for trace in traces) > 0.9 * len(traces) > 20
    gallery.remove("Benedikta")
    assert [trace for trace in traces if trace in bytes_beside(gallery.path)] == []
    assert gallery.identify(faces["ben"]).identity is None


def test_no_text_is_left_behind_when_many_people_come_and_go(tmp_path, faces):
    """SQLite leaves a few in a thousand rows behind if they are deleted, or indexed."""
    database, rng, present, gone = Database(tmp_path / "busy.db"), random.Random(0), [], set()
    for _ in range(5):
        with database.writing() as tables:
            for _ in range(400):
                mark = f"<{rng.getrandbits(40):010x}>"
                text = mark + "x" * rng.randrange(20)
                data = ScanData(text, faces["ada"], rng.randbytes(16).hex(), file=text)
                present.append(
                    (tables.add_scan(tables.add_person(text), data._replace(color_digest="")), mark)
                )
                tables.execute("DELETE FROM faces")
                tables.execute("DELETE FROM colors")
            rng.shuffle(present)
            for scan, mark in (present.pop() for _ in range(300)):
                tables.remove_scans([scan])
                gone.add(mark.encode())
        found = set(re.findall(rb"<[0-9a-f]{10}>", bytes_beside(database.path)))
        assert len(found) == len(present) and not found & gone


def test_a_new_gallery_is_private_and_a_change_keeps_owner_and_mode(tmp_path, faces):
    (path := tmp_path / "made-by-touch.db").touch(0o644)
    gallery = Gallery(path)
    gallery.enroll("ada", faces["ada"])
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o660)
    owner = 1234 if os.geteuid() == 0 else os.geteuid()
    os.chown(path, owner, -1)
    gallery.rename("ada", "Ada")
    assert (path.stat().st_mode & 0o777, path.stat().st_uid) == (0o660, owner)


def test_a_read_only_gallery_answers_and_is_not_changed(gallery, faces):
    before = gallery.path.read_bytes()
    gallery.path.chmod(0o400)
    for change in (lambda: gallery.enroll("eva", faces["eva"]), lambda: gallery.remove("ada")):
        with pytest.raises(InputError, match="read-only"):
            change()
    assert gallery.identify(faces["ada"]).identity == "ada"
    assert bytes_beside(gallery.path) == before


def running(statement):
    def spoil(path):
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.execute(statement)

    return spoil


def test_a_write_ahead_log_is_turned_off_again(gallery, faces):
    running("PRAGMA journal_mode = WAL")(gallery.path)
    gallery.remove("ben")
    assert gallery.path.read_bytes()[18:20] == b"\1\1"  # The header's mark for a rollback journal.


@pytest.mark.parametrize(
    "spoil, words",
    [
        (lambda path: path.write_bytes(path.read_bytes()[:50_000]), "damaged"),
        (running("UPDATE embeddings SET record = x'00'"), "damaged"),
        (running("""UPDATE feature_types SET dtype = '[["depth", "O", 1]]'"""), "damaged"),
        (running("DROP TABLE faces"), "were changed"),
        (running("CREATE TRIGGER wipe AFTER INSERT ON people BEGIN DELETE FROM faces; END"), "triggers"),
        (running("CREATE VIEW everyone AS SELECT name FROM people"), "views"),
        (running("PRAGMA user_version = 3"), "newer"),
        (running("PRAGMA application_id = 0"), "not an lbp3d gallery"),
        (lambda path: path.write_text("minutes of the meeting"), "not an lbp3d gallery"),
    ],
)
def test_a_spoilt_file_is_named_and_left_alone(gallery, model, faces, spoil, words):
    spoil(gallery.path)
    before = gallery.path.read_bytes()
    with pytest.raises(InputError, match=words):
        Gallery(gallery.path, model).enroll("eva", faces["eva"])
    assert bytes_beside(gallery.path) == before

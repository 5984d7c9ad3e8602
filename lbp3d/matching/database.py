"""A gallery's SQLite file: transactions, its creation, and the migration of format 1.

Each transaction has its own connection, so nothing stays open between calls. The file is never opened except
through SQLite while it is a database: on POSIX, closing any other handle would drop every thread's locks.
"""

import errno
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Lock

from lbp3d._support import hdf5
from lbp3d._support.files import PRIVATE, PathLike, refuse_read_only, replacing
from lbp3d._support.locking import sole_writer
from lbp3d.errors import InputError
from lbp3d.matching import schema
from lbp3d.matching.format1 import copy_format_1
from lbp3d.matching.names import to_text
from lbp3d.matching.tables import Tables

MAX_WAIT_SECONDS = 600  # for another program's transaction

# In seconds. Two changes within this span may leave a file with one time.
_COARSEST_FILE_TIME = 2
_SYSTEM_ERRORS = {
    sqlite3.SQLITE_FULL: errno.ENOSPC,
    sqlite3.SQLITE_IOERR: errno.EIO,
    sqlite3.SQLITE_CANTOPEN: errno.EACCES,
    sqlite3.SQLITE_READONLY: errno.EACCES,
    sqlite3.SQLITE_PERM: errno.EACCES,
}


def is_gallery(path: PathLike) -> bool:
    """Whether a file is a gallery, of either format. A damaged one raises `InputError`."""
    path = Path(path)
    if not _has_contents(path) or not path.is_file():
        return False
    with _naming_errors(path), closing(_connect(path)) as connection:
        application = _application_id(connection)
    return hdf5.kind_of(path) == "gallery" if application is None else application == schema.APPLICATION_ID


class Database:
    """Any number of threads and processes may read and write one file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # SQLite's writers poll for their turn, so threads queue here instead.
        self._writing = Lock()
        self._copy: tuple[object, sqlite3.Connection] | None = None
        self._using_copy = Lock()

    def exists(self) -> bool:
        return _has_contents(self.path)

    def stamp(self) -> tuple[int, ...] | None:
        """While this stays equal, the file has not changed. None if that cannot be told without opening it.

        It lasts for a second at most, since a network disk may be slow to show a change.
        """
        try:
            status = self.path.stat()
        except OSError:
            return None
        if time.time() - status.st_mtime < _COARSEST_FILE_TIME:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, int(time.monotonic())

    @contextmanager
    def reading(self, *, must_exist: bool = False) -> Iterator[Tables]:
        """One consistent view. A missing file reads as empty, and format 1 through a copy in memory."""
        if must_exist:
            self._require_file()
        with _naming_errors(self.path):
            if (connection := self._open()) is None:
                with self._using_copy:
                    if copy := self._copy_in_memory():
                        yield Tables(copy, self.path)
                        return
            self._copy = None
            with closing(connection or _connect(self.path)) as connection:
                connection.execute("BEGIN")
                yield self._checked(connection)

    @contextmanager
    def writing(self, *, must_exist: bool = False) -> Iterator[Tables]:
        """All of the block's changes are saved, or none. The file is first made, or migrated, if need be."""
        if must_exist:
            self._require_file()
        refuse_read_only(self.path)
        with self._writing, _naming_errors(self.path), closing(self._open() or self._create()) as connection:
            self._checked(connection)
            # A write-ahead log, which another program may have turned on, would keep what is removed.
            connection.execute("PRAGMA journal_mode = DELETE")
            # Readers carry on until the commit, however long the change.
            connection.execute("PRAGMA cache_spill = OFF")
            connection.execute("BEGIN IMMEDIATE")
            yield Tables(connection, self.path)
            connection.execute("COMMIT")

    def _require_file(self) -> None:
        if not self.exists():
            raise InputError(f"{self.path}: no such gallery; check the path, or make it with `lbp3d enroll`")

    def _open(self) -> sqlite3.Connection | None:
        """None if there is no SQLite file."""
        if not self.exists():
            return None
        if not self.path.is_file():
            raise InputError(f"{self.path}: is not a file; give the path of an lbp3d gallery")
        connection = _connect(self.path)
        try:
            if _application_id(connection) is not None:
                return connection
        except BaseException:
            connection.close()
            raise
        connection.close()
        return None

    def _checked(self, connection: sqlite3.Connection) -> Tables:
        if _application_id(connection) != schema.APPLICATION_ID:
            raise InputError(f"{self.path}: not an lbp3d gallery; check the path")
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > schema.VERSION:
            raise InputError(
                f"{self.path}: gallery of format {version}, newer than this lbp3d reads ({schema.VERSION}); "
                "upgrade lbp3d"
            )
        if not schema.has_our_tables_only(connection):
            raise InputError(
                f"{self.path}: refused, because its tables, indexes, views or triggers were changed; "
                "undo that, or restore the gallery from a copy"
            )
        return Tables(connection, self.path)

    def _copy_in_memory(self) -> sqlite3.Connection | None:
        """None if a writer has made the SQLite file meanwhile."""
        status = self.path.stat() if self.exists() else None
        version = status and (status.st_ino, status.st_size, status.st_mtime_ns)
        if (known := self._copy) and known[0] == version:
            return known[1]
        copy = _connect(None)
        try:
            self._fill(copy)
        except InputError:
            if (connection := self._open()) is None:
                raise
            connection.close()
            return None
        self._copy = version, copy
        return copy

    def _fill(self, connection: sqlite3.Connection) -> None:
        """Make the tables in a new database, with the people of format 1 if the file has any."""
        connection.execute("PRAGMA journal_mode = MEMORY")
        schema.create_tables(connection)
        if self.exists():
            connection.execute("BEGIN")
            copy_format_1(self.path, Tables(connection, self.path))
            connection.execute("COMMIT")

    def _create(self) -> sqlite3.Connection:
        target = self.path.resolve()
        # The lock is the one that writers of format 1 take.
        with sole_writer(target, private=True):
            if (connection := self._open()) is None:
                if self.path.exists() and not self.exists():
                    target.chmod(PRIVATE)
                # The journal of an earlier gallery of this name would be rolled back into the new one.
                target.with_name(f"{target.name}-journal").unlink(missing_ok=True)
                with replacing(target, private=True) as scratch, closing(_connect(scratch)) as new:
                    self._fill(new)
        # Whoever still waits for the lock will find the work done.
        with suppress(OSError):
            target.with_name(f".{target.name}.lock").unlink()
        return connection or _connect(self.path)


def _has_contents(path: Path) -> bool:
    """An empty file is what `mktemp` leaves, and holds nothing to lose."""
    return path.exists() and not (path.is_file() and path.stat().st_size == 0)


def _connect(path: Path | None) -> sqlite3.Connection:
    """To a file that exists, or to a new database in memory."""
    connection = sqlite3.connect(
        ":memory:" if path is None else f"{path.absolute().as_uri()}?mode=rw",
        timeout=MAX_WAIT_SECONDS,
        isolation_level=None,
        check_same_thread=False,
        uri=True,
    )
    connection.text_factory = to_text
    for setting in ("trusted_schema = OFF", "secure_delete = ON", "foreign_keys = ON", "temp_store = MEMORY"):
        connection.execute(f"PRAGMA {setting}")
    return connection


def _application_id(connection: sqlite3.Connection) -> int | None:
    """None for a file that is not SQLite's."""
    try:
        return connection.execute("PRAGMA application_id").fetchone()[0]
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
            return None
        raise


@contextmanager
def _naming_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.ProgrammingError:
        raise
    except sqlite3.DatabaseError as error:
        code = error.sqlite_errorcode & 0xFF
        if code in _SYSTEM_ERRORS:
            raise OSError(_SYSTEM_ERRORS[code], str(error), os.fspath(path)) from error
        if code == sqlite3.SQLITE_BUSY:
            raise InputError(f"{path}: another program keeps it locked; close that, and try again") from error
        raise hdf5.damaged(path, "gallery", str(error)) from error

"""The tables of a gallery, format 2.

Removal must leave no byte of a person. `secure_delete` zeroes a deleted row, but when SQLite repacks a page
of rows of different lengths it can leave copies of them in the page's unused part. So the rows that hold
text, in `people` and `scan_details`, never move: they have no index, are only appended, and are emptied where
they lie. In every other table all rows have one size.
"""

import sqlite3

APPLICATION_ID = int.from_bytes(b"LBP3")
VERSION = 2

# Features are split so that a search reads the narrow ones whole, and the wide ones for a few scans only.
FEATURE_TABLES = ("embeddings", "geometry_features", "color_notes", "color_features")

_SCAN = "scan INTEGER PRIMARY KEY REFERENCES scans ON DELETE CASCADE"
_STATEMENTS = (
    "CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, fields TEXT)",
    "CREATE TABLE scans (id INTEGER PRIMARY KEY AUTOINCREMENT, "
    "person INTEGER NOT NULL REFERENCES people, digest TEXT NOT NULL UNIQUE)",
    "CREATE INDEX scans_by_person ON scans (person)",
    "CREATE TABLE scan_details (scan INTEGER PRIMARY KEY, "
    "date TEXT, file TEXT, quality REAL, yaw REAL, pitch REAL, roll REAL)",
    f"CREATE TABLE faces ({_SCAN}, record BLOB NOT NULL)",
    f"CREATE TABLE colors ({_SCAN}, digest TEXT NOT NULL, rgb BLOB NOT NULL)",
    *(f"CREATE TABLE {table} ({_SCAN}, record BLOB NOT NULL)" for table in FEATURE_TABLES),
    "CREATE TABLE feature_types (feature_table TEXT PRIMARY KEY, "
    "fingerprint TEXT NOT NULL, dtype TEXT NOT NULL)",
    "CREATE TABLE revision (token BLOB NOT NULL)",
)


def create_tables(connection: sqlite3.Connection) -> None:
    # A rollback does not restore free pages, so a failed enrolment would stay in them. This keeps none.
    connection.execute("PRAGMA auto_vacuum = FULL")
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {VERSION}")
    for statement in _STATEMENTS:
        connection.execute(statement)
    connection.execute("INSERT INTO revision VALUES (randomblob(16))")


def has_our_tables_only(connection: sqlite3.Connection) -> bool:
    """A trigger or a view would run the file's own SQL, and another table could keep a removed person."""
    found = connection.execute("SELECT sql FROM sqlite_master WHERE sql NOT LIKE 'CREATE TABLE sqlite_%'")
    return {sql for (sql,) in found} == set(_STATEMENTS)

"""Reading a gallery of format 1: an HDF5 table with spare rows, of which `count` are in use."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from zlib import crc32

import h5py
import numpy as np

from lbp3d._support import hdf5
from lbp3d.face.surface import FACE_RECORD, Face
from lbp3d.matching.names import to_text
from lbp3d.matching.tables import ScanData, Tables

_BLOCK_ROWS = 256


def copy_format_1(path: Path, tables: Tables) -> None:
    """Copy every person, face and colour. Features are left behind, since older code made them."""
    people: dict[str, int] = {}
    for scan in _scans(path):
        if scan.name not in people:
            people[scan.name] = tables.add_person(scan.name)
        tables.add_scan(people[scan.name], scan)


def _scans(path: Path) -> Iterator[ScanData]:
    with hdf5.open_checked(path, "gallery", 1) as file:
        count = int(file["count"][()])
        if count < 0 or (count and count > len(file["scans/name"])):
            raise hdf5.damaged(path, "gallery", "it counts more scans than it holds")

        def column(name: str) -> Iterator[np.ndarray]:
            return _checked_rows(path, file, name, count)

        if count and file["scans/face"].dtype != FACE_RECORD:
            raise hdf5.damaged(path, "gallery", "its faces are of another size")
        colors = column("color") if "color" in file["scans"] else [None] * count
        columns = map(column, ("name", "face", "shape_digest", "color_digest"))
        for name, record, digest, color_digest, color in zip(*columns, colors, strict=True):
            face = Face.from_record(record)
            if color_digest and color is not None:
                face = replace(face, color=color)
            yield ScanData(to_text(name), face, digest.decode(), color_digest.decode() or None)


def _checked_rows(path: Path, file: h5py.File, name: str, count: int) -> Iterator[np.ndarray]:
    """`checksums/` holds each column's running CRC-32, row by row."""
    checksum = 0
    for start in range(0, count, _BLOCK_ROWS):
        stop = min(start + _BLOCK_ROWS, count)
        rows = file[f"scans/{name}"][start:stop]
        checksum = crc32(rows.tobytes(), checksum)
        if checksum != file[f"checksums/{name}"][stop - 1]:
            raise hdf5.damaged(path, "gallery", f"column {name!r} fails its checksum")
        yield from rows

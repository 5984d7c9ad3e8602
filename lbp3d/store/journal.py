"""An append-only file of checksummed records, which a kill or a full disk can only cut short."""

import json
import os
import struct
import threading
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lbp3d._support.files import PRIVATE
from lbp3d.errors import InputError

_SIGNATURE = b"lbp3d journal 1\n"
_PREFIX = struct.Struct("<IQI")  # The lengths of a record's JSON and of its data, and the checksum of both.


class Journal:
    """Each record is a JSON object and raw data. Call `replay` before `append`. Threads may share it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._end = 0
        path.touch(PRIVATE)
        self._file = path.open("a+b", buffering=0)
        start = self.read(0, len(_SIGNATURE)).rstrip(b"\0")  # A power cut may leave zeros.
        if not _SIGNATURE.startswith(start):
            self._file.close()
            raise InputError(f"{path}: exists, but is not a journal of this lbp3d; move it or delete it")

    def replay(self) -> Iterator[tuple[dict[str, Any], int]]:
        """Each whole record's JSON and the offset of its data. What follows the last one is written over."""
        size, start = os.fstat(self._file.fileno()).st_size, len(_SIGNATURE)
        while start + _PREFIX.size <= size:
            text_size, data_size, checksum = _PREFIX.unpack(self.read(start, _PREFIX.size))
            end = start + _PREFIX.size + text_size + data_size
            if not text_size or end > size:
                return
            body = self.read(start + _PREFIX.size, text_size + data_size)
            if zlib.crc32(body) != checksum:
                return
            self._end = start = end
            yield json.loads(body[:text_size]), end - data_size

    def clear(self) -> None:
        self._end = 0

    def append(self, fields: dict[str, Any], arrays: Sequence[np.ndarray] = ()) -> int:
        """Add a record, and return the offset of its data."""
        text = json.dumps(fields).encode()
        body = b"".join([text, *(array.tobytes() for array in arrays)])
        record = _PREFIX.pack(len(text), len(body) - len(text), zlib.crc32(body)) + body
        with self._lock:
            rest = memoryview(record if self._end else _SIGNATURE + record)
            end = self._end + len(rest)
            try:
                if self._file.seek(0, os.SEEK_END) != self._end:
                    self._file.truncate(self._end)
                while rest:
                    rest = rest[self._file.write(rest) :]
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(self.path)) from error
            self._end = end
        return end - len(body) + len(text)

    def read(self, offset: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(size)

    def close(self) -> None:
        self._file.close()

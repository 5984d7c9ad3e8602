"""NumPy's archives of named arrays."""

from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from lbp3d.limits import MAX_EXPANDED_BYTES
from lbp3d.readers.arrays import from_named_arrays
from lbp3d.readers.contents import Contents, check_limit, decoding


def read(path: Path, color: bool) -> Contents:
    arrays = {}
    with decoding("NumPy archive"), ZipFile(path) as archive:
        members = archive.infolist()
        check_limit(sum(member.file_size for member in members), MAX_EXPANDED_BYTES, "bytes once expanded")
        for member in members:
            # Python objects are pickled, and so are never loaded.
            with archive.open(member) as file, suppress(ValueError):
                arrays[member.filename.removesuffix(".npy")] = np.lib.format.read_array(
                    file, allow_pickle=False
                )
        return from_named_arrays(arrays)

"""NumPy's files."""

from pathlib import Path

import numpy as np

from lbp3d.readers.arrays import from_array
from lbp3d.readers.contents import Contents, decoding


def read(path: Path, color: bool) -> Contents:
    with decoding("NumPy array"):
        # Mapping checks the header against the file's size, and cannot unpickle.
        array = np.lib.format.open_memmap(path, "r")
    return from_array(np.asarray(array))

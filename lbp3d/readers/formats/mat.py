"""MATLAB files: version 7.3, which is HDF5, and the earlier ones."""

import math
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from lbp3d.limits import MAX_NUMBERS
from lbp3d.readers.arrays import from_named_arrays
from lbp3d.readers.contents import Contents, check_limit, damaged, decoding

_NUMBER_CLASSES = ("double", "single", "int", "uint")
_HEADER_BYTES = 128
_NUMBER_TYPES = (1, 2, 3, 4, 5, 6, 7, 9, 12, 13)
_COMPRESSED, _COMPLEX = 15, 0x800


def read(path: Path, color: bool) -> Contents:
    import h5py

    with decoding("MATLAB file"):
        return from_named_arrays(_from_hdf5(path) if h5py.is_hdf5(path) else _from_earlier_version(path))


def _from_earlier_version(path: Path) -> dict[str, np.ndarray]:
    from scipy.io.matlab import loadmat, matfile_version, varmats_from_mat, whosmat

    shapes = {name: shape for name, shape, kind in whosmat(path) if kind.startswith(_NUMBER_CLASSES)}
    _check_sizes(shapes.values())
    if matfile_version(path)[0] == 1:  # Versions 5 to 7.
        with path.open("rb") as file:
            for name, variable in varmats_from_mat(file):
                if name in shapes:
                    _check_number_type(variable.getvalue())
    variables = loadmat(path, variable_names=list(shapes))
    return {name: variables[name] for name in shapes}


def _check_number_type(variable: bytes) -> None:
    """SciPy crashes the process on an array whose numbers are of no known type."""
    word = np.dtype("<u4" if variable[126:_HEADER_BYTES] == b"IM" else ">u4")
    start = variable[_HEADER_BYTES : _HEADER_BYTES + 2048]
    if np.frombuffer(start, word, 1)[0] == _COMPRESSED:
        start = zlib.decompressobj().decompress(start[8:], 2048)
    words = np.frombuffer(start, word, len(start) // 4).tolist()
    at = 6  # Past the array's tag and flags lie its shape and its name. Each has a type and a size in bytes.
    for _ in range(2):
        is_in_its_tag = words[at] >> 16
        at += 2 if is_in_its_tag else 2 + 2 * math.ceil(words[at + 1] / 8)
    if words[at] & 0xFFFF not in _NUMBER_TYPES or words[4] & _COMPLEX:
        raise damaged("has an array whose values are not real numbers")


def _from_hdf5(path: Path) -> dict[str, np.ndarray]:
    import h5py

    with h5py.File(path, "r") as file:
        # Links, and data kept elsewhere, could lead to other files.
        members = {
            name: file[name] for name in file if isinstance(file.get(name, getlink=True), h5py.HardLink)
        }
        datasets = {
            name: member
            for name, member in members.items()
            if isinstance(member, h5py.Dataset)
            and member.dtype.kind in "iuf"
            and not (member.external or member.is_virtual)
        }
        _check_sizes(dataset.shape for dataset in datasets.values())
        return {name: dataset[...].T for name, dataset in datasets.items()}  # MATLAB stores by columns.


def _check_sizes(shapes: Iterable[tuple[int, ...]]) -> None:
    check_limit(sum(map(math.prod, shapes)), MAX_NUMBERS, "numbers")

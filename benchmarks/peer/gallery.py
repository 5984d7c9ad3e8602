"""A gallery in HDF5, with a row for each scan: gallery list|rename|remove GALLERY [NAME...]"""

import os
from collections import Counter

import h5py
import numpy as np


def add(path, names, images, features):
    rows = {"names": np.asarray(names).astype(h5py.string_dtype()), "images": images, "features": features}
    with h5py.File(path, "a") as file:
        for key, values in rows.items():
            if key in file:
                file[key].resize(len(file[key]) + len(values), axis=0)
                file[key][-len(values) :] = values
            else:
                shape = values.shape[1:]
                file.create_dataset(key, data=values, maxshape=(None, *shape), chunks=(16, *shape))


def read(path, *keys):
    """The names, and the other columns asked for."""
    with h5py.File(path) as file:
        return file["names"].asstr()[:].astype(str), *(file[key][:] for key in keys)


def scan_counts(path):
    return Counter(sorted(read(path)[0].tolist()))


def list_people(path):
    print("\n".join(f"{name:20} {scans}" for name, scans in scan_counts(path).items()))


def rename(path, old, new):
    with h5py.File(path, "r+") as file:
        for row in np.flatnonzero(file["names"].asstr()[:] == old):
            file["names"][row] = new
    print(f"Renamed {old} to {new}.")


def remove(path, name):
    """Into a new file, since HDF5 would leave the person's data in the old one."""
    columns, scratch = read(path, "images", "features"), f"{path}.new"
    add(scratch, *(column[columns[0] != name] for column in columns))
    os.replace(scratch, path)  # noqa: PTH105
    print(f"Removed {name}.")


def main(action, *arguments):
    {"list": list_people, "rename": rename, "remove": remove}[action](*arguments)

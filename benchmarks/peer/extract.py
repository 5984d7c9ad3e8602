"""extract FOLDER STORE [--rotate]: the depth images of a dataset, in HDF5."""

from functools import partial

import h5py
import numpy as np

from peer.batches import on_every_core
from peer.folders import scan_files
from peer.normalizing import load_face
from peer.rendering import SIZE, frontal, turned


def views_of(rotate, path):
    if face := load_face(path):
        return path, (turned(face.points) if rotate else frontal(face.points)[None]).astype(np.float32)
    return None


def main(folder, store, rotate=None):
    sources = []
    with h5py.File(store, "w") as file:
        shape = SIZE, SIZE
        depth = file.create_dataset("depth", (0, *shape), "f4", maxshape=(None, *shape), chunks=(1, *shape))
        for path, views in filter(None, on_every_core(partial(views_of, rotate), scan_files(folder))):
            depth.resize(len(depth) + len(views), axis=0)
            depth[-len(views) :] = views
            sources += [path] * len(views)
        file["people"] = [path.parent.name for path in sources]
        file["sources"] = list(map(str, sources))
    print(f"{store}: {len(sources)} views of {len(set(sources))} scans")

"""train STORE FOLDER STEPS [BASE_FOLDER]: a network for each stream, from scratch or from those of a base."""

from pathlib import Path

import h5py
import keras
import numpy as np

from peer import learning


def main(store, folder, steps, base=None):
    with h5py.File(store) as file:
        depth, (names, labels) = file["depth"][:], np.unique(file["people"][:], return_inverse=True)
    Path(folder).mkdir()
    for stream, width in learning.STREAMS.items():
        if base:
            network = keras.models.load_model(Path(base, f"{stream}.keras"))
            for layer in network.layers[:2]:
                layer.trainable = False
        else:
            network = learning.network(learning.inputs(stream, depth[:1]).shape[1:], width)
        model = learning.classifier(network, len(names))
        model.fit(learning.Batches(stream, depth, labels, int(steps)), verbose=0)
        network.save(Path(folder, f"{stream}.keras"))
    print(f"Saved {folder}: {len(names)} people")

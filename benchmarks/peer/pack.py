"""pack CHECKOUT OUTPUT.npz: the meshes of ICT-FaceKit as one file."""

import json
from pathlib import Path

import numpy as np
import trimesh

from peer.batches import on_every_core

KEPT = np.r_[0:11248, 21451:24591]


def load(path):
    return trimesh.load_mesh(path, process=False, maintain_order=True, skip_materials=True)


def vertices(path):
    return (load(path).vertices[KEPT] * 10).astype(np.float32)


def main(checkout, output):
    folder = Path(checkout, "FaceXModel")
    index = json.loads((folder / "vertex_indices.json").read_text())
    neutral, identities = load(folder / "generic_neutral_mesh.obj"), sorted(folder.glob("identity*.obj"))
    mean = (neutral.vertices[KEPT] * 10).astype(np.float32)
    paths = identities + [folder / f"{name}.obj" for name in index["expressions"]]
    offsets = (np.stack(list(on_every_core(vertices, paths))) - mean).astype(np.float16)
    np.savez_compressed(
        output,
        mean=mean,
        triangles=np.searchsorted(KEPT, neutral.faces[np.isin(neutral.faces, KEPT).all(axis=1)]),
        identity=offsets[: len(identities)],
        expression=offsets[len(identities) :],
        expression_names=index["expressions"],
        landmarks=index["idx_to_landmark_verts"],
    )
    print(f"{output}: {len(identities)} identity modes")

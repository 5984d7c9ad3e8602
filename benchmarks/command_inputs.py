"""The files that `commands.py` gives to each command, made when first asked for."""

import json
import os
import shutil
import subprocess
import sys
from functools import cached_property
from pathlib import Path

import h5py
import numpy as np
import peer.gallery

import lbp3d
from lbp3d.matching.features import take
from lbp3d.matching.table import Table, write_table
from lbp3d.synthetic import FaceModel

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parent)}
_KEPT = np.r_[0:11248, 21451:24591]


def make(*words):
    """Run a module. A scan with no face gives status 1, and is left for the benchmark's own checks."""
    done = subprocess.run([sys.executable, "-m", *map(str, words)], env=ENVIRONMENT, capture_output=True)
    if done.returncode > 1 or b"Traceback" in done.stderr:
        sys.exit(done.stderr.decode())


class Inputs:
    """One size of everything. A pair of files is ours, then the peer's."""

    def __init__(self, folder, face_model, seed, *, people, each, frame, enrolled, meshes):
        self.folder, self.face_model, self.seed = folder, face_model, seed
        self.people, self.each, self.frame, self.enrolled, self.meshes = people, each, frame, enrolled, meshes
        self.scans, self.size = people * each, frame.replace("x", "×")
        self.label = f"{self.scans} frames of {self.size}"

    def synth_options(self):
        sizes = "--people", self.people, "--scans", self.each, "--frame", self.frame
        return (
            "--face-model",
            self.face_model,
            "--seed",
            self.seed,
            "--yaw",
            60,
            "--distance",
            600,
            1100,
            *sizes,
        )

    @cached_property
    def dataset(self):
        make("lbp3d", "synth", "-o", self.folder / "dataset", *self.synth_options(), "--clutter", 2)
        return self.folder / "dataset"

    @cached_property
    def fronts(self):
        """The first frame of each person whose face both programs find."""
        people = set(lbp3d.Gallery(self.galleries[0])) & set(peer.gallery.scan_counts(self.galleries[1]))
        return [self.dataset / person / "scan-000.png" for person in sorted(people)]

    @cached_property
    def clip(self):
        folder = self.folder / "clip"
        options = "--people", 1, "--scans", 30, "--yaw", 20, "--pitch", 10, "--occlusion", 0
        make("lbp3d", "synth", "-o", folder, *self.synth_options(), *options)
        return folder

    @cached_property
    def split(self):
        """Folders of each person's first scan, and of the others."""
        return tuple(
            shutil.copytree(self.dataset, self.folder / name, ignore=shutil.ignore_patterns(left_out))
            for name, left_out in (("gallery", "scan-00[1-9].png"), ("probes", "scan-000.png"))
        )

    @cached_property
    def galleries(self):
        ours, theirs = self.folder / "gallery.h5", self.folder / "peer-gallery.h5"
        make("lbp3d", "enroll", self.split[0], "-g", ours)
        make("peer", "enroll", self.split[0], theirs)
        return ours, theirs

    @cached_property
    def crowds(self):
        """The galleries' rows over and over, as the people person-0, person-1 and so on."""
        ours, theirs = self.folder / "crowd.h5", self.folder / "peer-crowd.h5"
        numbers, table = np.arange(self.enrolled), Table(self.galleries[0])
        names = np.array([f"person-{number}" for number in numbers])
        block = take(next(table.blocks()), numbers % len(table))
        write_table(ours, [block | {"name": names.astype(block["name"].dtype)}], len(names), table.attributes)
        _, *columns = peer.gallery.read(self.galleries[1], "images", "features")
        peer.gallery.add(theirs, names, *(column[numbers % len(column)] for column in columns))
        return ours, theirs

    @cached_property
    def stores(self):
        """The same views in each."""
        ours, theirs = self.folder / "store.h5", self.folder / "peer-store.h5"
        make("lbp3d", "extract", self.dataset, "-o", ours, "--rotate")
        with lbp3d.Store(ours) as store, h5py.File(theirs, "w") as file:
            file["depth"], file["people"] = store.array("depth"), [store.names[i] for i in store.labels]
        return ours, theirs

    @cached_property
    def peer_model(self):
        """For the peer to fine-tune, as we do the bundled model."""
        make("peer", "train", self.stores[1], self.folder / "peer-model", 1)
        return self.folder / "peer-model"

    @cached_property
    def checkout(self):
        """The face model written out as ICT-FaceKit has it, with zeros for the vertices that it left out."""
        model, folder = FaceModel.load(self.face_model), self.folder / "checkout" / "FaceXModel"
        folder.mkdir(parents=True)
        names = model.expression_names[: self.meshes].tolist()
        offsets = {"generic_neutral_mesh": 0} | dict(zip(names, model.expression, strict=False))
        offsets |= {f"identity{i:03}": mode for i, mode in enumerate(model.identity[: self.meshes])}
        corners = (_KEPT[model.triangles] + 1).ravel().tolist()
        polygons, vertices = "f %d %d %d\n" * len(model.triangles) % tuple(corners), np.zeros((26719, 3))
        for name, offset in offsets.items():
            vertices[_KEPT] = (model.mean + offset) / 10
            rows = "v %.6f %.6f %.6f\n" * len(vertices) % tuple(vertices.ravel().tolist())
            (folder / f"{name}.obj").write_text(rows + polygons)
        index = {"expressions": names, "idx_to_landmark_verts": model.landmarks.tolist()}
        (folder / "vertex_indices.json").write_text(json.dumps(index))
        return folder.parent

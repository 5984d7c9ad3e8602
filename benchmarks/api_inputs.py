"""The arguments of the cases in api.py and readers.py: simulated, with a seed that nothing was tuned on."""

import itertools
import sys
from collections import defaultdict
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
from crowds import crowded
from peer import describing, normalizing
from peer import gallery as peer_gallery
from peer.reading import Frame

import lbp3d
from lbp3d.face.surface import FaceImage
from lbp3d.matching.joint_bayesian import JointBayesian
from lbp3d.store_writer import StoreWriter
from lbp3d.streams import network_input
from lbp3d.synthetic import FaceModel, Settings, Simulator

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
import scan_writers as write

SEED = 7319
MEMBERS = 5
SMALL_FRAME = 320, 240
# Frontal and uncovered, since the peers can find no other face.
EASY = partial(Settings, sensors=("tof",), device=1, distance=(650, 750), glasses=0, occlusion=0, color=True)


class Inputs:
    def __init__(self, folder, face_model):
        self.folder, self.face_model = folder, face_model
        self._model = FaceModel.load(face_model)
        self._newcomers, self._untouched = itertools.count(MEMBERS), defaultdict(itertools.count)
        for name in (
            "_findable",
            "_clip",
            "_galleries",
            "scan_file",
            "store",
            "images",
            "dataset",
            "features",
        ):
            setattr(self, name, cache(getattr(self, name)))

    def _simulator(self, size):
        return Simulator(self._model, EASY(frame=size, background=1), SEED)

    def _findable(self, size, place):
        """The people in turn whose nose the peer finds, as it does not in about half of the scans."""
        simulator = self._simulator(size)
        for person in itertools.count(self._findable(size, place - 1) + 1 if place else 0):
            clip = simulator.clip(person, 0, 2)
            found = (normalizing.normalize(Frame(one.scan.depth, one.scan.camera.intrinsics)) for one in clip)
            if all(np.linalg.norm((a.pose - b.pose)[:3, 3]) < 6 for a, b in zip(found, clip, strict=True)):
                return person

    def _clip(self, size, frames=1, person=0):
        clip = self._simulator(size).clip(self._findable(size, person), 0, frames)
        return [frame.scan for frame in clip]

    def _any_scan(self, size):
        return self._simulator(size).scan(0, 0).scan

    def any_frame(self, size):
        scan = self._any_scan(size)
        return scan.depth, scan.camera.intrinsics

    def frame(self, size):
        (scan,) = self._clip(size)
        return scan.depth, scan.camera.intrinsics

    def frame_points(self, size):
        depth, camera = self.any_frame(size)
        return lbp3d.Camera(*camera).unproject(depth), camera

    def clip(self, frames):
        scans = self._clip(SMALL_FRAME, frames)
        return [scan.depth for scan in scans], scans[0].camera.intrinsics

    def mesh(self, focal):
        """A head from the front, with about a vertex for each pixel of a camera of this focal length."""
        settings = EASY(sensors=("laser",), frame=(focal // 3, focal // 3), focal=focal, background=0)
        simulated = Simulator(self._model, settings, SEED).scan(0, 0)
        depth = simulated.bare_depth()
        points, triangles, _ = write.mesh_of(lbp3d.Scan(depth, simulated.scan.camera))
        return points, triangles.astype(np.int32)

    def cloud(self, focal):
        return self.mesh(focal)[0], None

    def scan_file(self, kind_and_size):
        """A frame's file, or that of its mesh or cloud."""
        kind, (width, height) = kind_and_size
        scan = self._any_scan((width, height))
        scan, path = lbp3d.Scan(scan.depth, scan.camera), self.folder / f"{width}" / kind
        points, triangles, _ = write.mesh_of(scan)
        if kind.startswith("frame."):
            write.write_frame(path, scan)
        elif kind.startswith("frgc."):
            write.write_frgc(path, scan)
        elif kind.startswith("bosphorus."):
            write.write_bosphorus(path, scan)
        elif path.name.startswith("depth_"):
            write.write_eurecom(path, scan)
        elif kind == "text.pcd":
            from pypcd4 import Encoding, PointCloud

            PointCloud.from_xyz_points(points).save(write.made(path), Encoding.ASCII)
        elif kind == "text.ply":
            import trimesh

            trimesh.Trimesh(points, triangles, process=False).export(write.made(path), encoding="ascii")
        else:
            write.write_mesh(path, points, triangles if kind.startswith("mesh.") else None)
        return (path,)

    def _png(self, person, frame=0, size=SMALL_FRAME):
        path = self.folder / f"frames-{size[0]}" / f"person-{person}" / f"{frame}.png"
        return write.write_frame(path, self._clip(size, 2, person)[frame])

    def pair(self, size):
        """Two frames of one person, and one of another."""
        return self._png(0, 0, size), self._png(0, 1, size), self._png(1, 0, size)

    @cached_property
    def _faces(self):
        """Two of each member."""
        return [
            lbp3d.normalize(scan) for person in range(MEMBERS) for scan in self._clip(SMALL_FRAME, 2, person)
        ]

    def face(self, side):
        return self._faces[0].to_record(), self._faces[0].points, side

    def colored_faces(self, count):
        """For each: its record, its colour on our grid, and its points with their colours."""
        faces = itertools.islice(itertools.cycle(self._faces), count)
        return ([(f.to_record(), f.color, f.points, f.color[np.isfinite(f.radius)]) for f in faces],)

    def _drawn(self, count):
        """Turned at random, so that no two are alike."""
        turns = np.random.default_rng(SEED).uniform(-30, 30, (count, 3))
        faces = itertools.cycle(self._faces)
        return (next(faces).render(lbp3d.Recipe(), turn)._replace(color=None) for turn in turns)

    def depths(self, count):
        return (np.stack([image.depth for image in self._drawn(count)]),)

    def codes(self, count):
        return (lbp3d.descriptor_image(*self.depths(count)),)

    def store(self, views):
        path = self.folder / f"store-{views}.h5"
        with StoreWriter(path, lbp3d.Recipe()) as writer:
            for index, image in enumerate(self._drawn(views)):
                writer.add(f"{index:06}", f"{index // 4:06}", image)
        return path, np.random.default_rng(SEED).choice(views, min(views // 4, 256), replace=False)

    def images(self, count):
        """Images; and for Keras, the file of each of the bundled model's networks with its coded inputs."""
        from lbp3d.models.architectures import build
        from lbp3d.models.export import restore

        model, networks = lbp3d.Model.load(), {}
        images = FaceImage(*map(np.stack, list(zip(*self._drawn(count), strict=True))[:2]))
        for stream in model.networks.keys() - {"color"}:
            coded = network_input(stream, images, model.recipe)
            network = build(model.architecture, stream, coded.shape[1:])
            restore(network, model.networks[stream])
            network.save(path := self.folder / f"{stream}.keras")
            networks[stream] = path, coded
        return images.depth, images.measured, networks

    def _galleries(self, people):
        members = [self._png(person) for person in range(MEMBERS)]
        ours, theirs = (self.folder / f"{side}-{people}.h5" for side in ("ours", "peer"))
        few = lbp3d.Gallery(self.folder / "members.h5")
        few.enroll_many((path.parent.name, path) for path in members)
        crowded(ours, few, people, faces=True)
        _, names, images, features = zip(*map(describing.describe, members), strict=True)
        peer_gallery.add(theirs, np.array(names), np.array(images), np.array(features))
        rng = np.random.default_rng(SEED)
        for start in range(MEMBERS, people, 1000):
            numbers = np.arange(start, min(start + 1000, people))
            made_up = rng.permuted(np.array(features)[numbers % MEMBERS], axis=1)
            peer_gallery.add(theirs, numbers.astype(str), np.array(images)[numbers % MEMBERS], made_up)
        return ours, theirs

    def gallery_and_probe(self, people):
        return *self._galleries(people), self._png(0, 1)

    def gallery_and_newcomers(self, people):
        """Eight frames that are not yet enrolled."""
        scans = self._clip(SMALL_FRAME, 8, next(self._newcomers))
        return *self._galleries(people), [scan.depth for scan in scans], scans[0].camera.intrinsics

    def gallery_and_names(self, people):
        """Eight people whom no other run has touched."""
        first = MEMBERS + 8 * next(self._untouched[people])
        return *self._galleries(people), [str(number) for number in range(first, first + 8)]

    def features(self, people_and_scans):
        """320 wide, with a number of scans each that is drawn from a range."""
        rng, (people, scans) = np.random.default_rng(SEED), people_and_scans
        labels = np.repeat(np.arange(people), rng.choice(scans, people))
        variation = rng.normal(size=(len(labels), 320)) * rng.uniform(0.3, 3, 320)
        return (rng.normal(size=(people, 320))[labels] + variation).astype(np.float32), labels

    def joint_model(self, rows):
        features, labels = self.features((2000, (5,)))
        return vars(JointBayesian.fit(features, labels)), features[:rows], features[::-1][:rows].copy()

    def scores(self, probes):
        rng, people = np.random.default_rng(SEED), probes // 2
        scores, truth = rng.standard_normal((probes, people), np.float32), rng.integers(people, size=probes)
        scores[np.arange(probes), truth] += 3
        return scores, truth

    def dataset(self, scans):
        folder, frame = self.folder / f"dataset-{scans}", self._png(0)
        for index in range(scans):
            write.made(folder / f"person-{index // 4}" / f"scan-{index % 4}.png").write_bytes(
                frame.read_bytes()
            )
        return (folder,)

    def simulation(self, size):
        return self.face_model, size

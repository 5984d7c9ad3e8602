"""The longer sides of the cases of api.py. Most take the arguments, and return the call to time."""

from functools import partial
from importlib import import_module

import numpy as np

import lbp3d


def peer(name):
    """Imported on use, so that each side's cold time has its own imports and no others."""
    return import_module(f"peer.{name}")


def frame_of(depth, camera):
    return lbp3d.Scan(depth, lbp3d.Camera(*camera))


def our_mesh(points, triangles):
    return lambda: lbp3d.normalize(lbp3d.Scan(points=points, triangles=triangles)).pose


def peer_mesh(points, triangles):
    return lambda: peer("normalizing").normalize(points).pose


def peer_face(depth, camera):
    return peer("normalizing").normalize(peer("reading").Frame(depth, camera))


def peer_image(depth, camera):
    return peer("rendering").frontal(peer_face(depth, camera).points)


def our_render(record, points, side):
    face, recipe = lbp3d.Face.from_record(record), lbp3d.Recipe(side, 166 / side)
    return lambda: face.render(recipe).depth


def our_store(path, views):
    store = lbp3d.Store(path)
    return lambda: store.images(views)[:2]


def peer_store(path, views):
    file = import_module("h5py").File(path)
    depth, measured = file["depth"], file["measured"]

    def read():  # h5py takes indices only in rising order.
        rising, back = np.unique(views, return_inverse=True)
        return depth[rising][back], measured[rising][back]

    return read


def our_embedding(depth, measured, networks, model=None):
    return (model or lbp3d.Model.load()).embed(import_module("lbp3d.face.surface").FaceImage(depth, measured))


def keras_networks(networks):
    return {stream: import_module("keras").saving.load_model(path) for stream, (path, _) in networks.items()}


def keras_embedding(depth, measured, networks, loaded=None):
    """Keras is given its inputs already coded."""
    loaded = loaded or keras_networks(networks)
    return {stream: loaded[stream].predict_on_batch(coded) for stream, (_, coded) in networks.items()}


def peer_counts(ours, theirs, *_):
    return lambda: peer("gallery").scan_counts(theirs)


def our_identify(ours, theirs, probe):
    gallery = lbp3d.Gallery(ours)
    return lambda: gallery.identify(probe).candidates[0].name


def peer_identify(ours, theirs, probe):
    names, features = peer("gallery").read(theirs, "features")
    return lambda: peer("matching").answer(names, features @ peer("describing").describe(probe)[3])[1][0][0]


def our_enroll(ours, theirs, depths, camera):
    gallery, depths = lbp3d.Gallery(ours), iter(depths)
    return lambda: gallery.enroll("newcomer", frame_of(next(depths), camera))[0].outcome == "added"


def peer_enroll(ours, theirs, depths, camera):
    depths = iter(depths)

    def enroll():
        image = peer_image(next(depths), camera).astype(np.float32)
        peer("gallery").add(theirs, ["newcomer"], image[None], peer("histograms").histograms(image)[None])
        return lambda: "newcomer" in peer("gallery").scan_counts(theirs)

    return enroll


def editing(edit, listed, names):
    """Each call takes the next name away, and that it went is checked afterwards."""
    names = iter(names)

    def call():
        edit(name := next(names))
        return lambda: name not in listed()

    return call


def our_edit(edit, ours, theirs, names):
    gallery = lbp3d.Gallery(ours)
    return editing(partial(edit, gallery), lambda: gallery.names, names)


def peer_edit(edit, ours, theirs, names):
    return editing(partial(edit, theirs), partial(peer("gallery").scan_counts, theirs), names)


def peer_verify(first, second, stranger):
    """It has no calibrated threshold, so a stranger's score stands in for one afterwards."""
    describe = peer("describing").describe
    known = describe(first)[3]
    score = known @ describe(second)[3]
    return lambda: score > known @ describe(stranger)[3]


def joint_bayesian():
    return import_module("lbp3d.matching.joint_bayesian").JointBayesian


def our_scores(model, probes, enrolled):
    return lambda: joint_bayesian()(**model).scores(probes, enrolled)[:50, :50]


def peer_scores(model, probes, enrolled):
    back = np.linalg.inv(model["projection"].astype(float))
    form = peer("joint_bayesian").quadratic_form(back.T * model["between"] @ back, back.T @ back)
    return lambda: peer("joint_bayesian").scores(model["mean"], *form, probes, enrolled)[:50, :50]


def our_colors(faces):
    faces = [lbp3d.Face.from_record(record, color) for record, color, _, _ in faces]
    return lambda: list(map(import_module("lbp3d.color").describe, faces))


def metrics():
    return import_module("lbp3d.evaluation.metrics")


def peer_eer(scores, truth):
    far, frr = peer("metrics").error_curve(scores, truth[:, None] == np.arange(scores.shape[1]))
    return far[np.argmin(np.abs(far - frr))]


def our_simulation(face_model, size):
    synthetic = import_module("lbp3d.synthetic")
    settings = synthetic.Settings(("tof",), yaw=60, frame=size, focal=0.89 * size[0], distance=(600, 1100))
    simulator, people = synthetic.Simulator(synthetic.FaceModel.load(face_model), settings), iter(range(999))
    return lambda: [(s.scan.depth, s.pose) for s in map(partial(simulator.scan, next(people)), range(4))][-1]


def peer_simulation(face_model, size):
    simulating, rng = peer("simulating"), np.random.default_rng(0)
    model, rays = simulating.load_model(face_model), simulating.camera_rays(*size, 0.89 * size[0])

    def four_scans():
        head = simulating.draw_head(model, rng)
        return [simulating.simulate(model, head, rays, rng) for _ in range(4)][-1]

    return four_scans


def plain(function):
    """A side that has nothing to open."""
    return lambda *arguments: partial(function, *arguments)

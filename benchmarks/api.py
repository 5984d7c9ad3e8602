"""The public functions, cold and warm, beside what a user would otherwise write. readers.py has every format.

pip install open3d-cpu
python benchmarks/api.py --face-model ict-light.npz [normalize Gallery ...]

The largest galleries need 15 GB of disk, and their peer 10 GB of memory. The peers that find or match faces
do less than lbp3d does: see peer/__init__.py.
"""

from functools import partial
from importlib import import_module

import numpy as np
import readers
from contest import Case, calling, main

import lbp3d

FRAMES = {"160×120": (160, 120), "1920×1080": (1920, 1080)}
SCENES = {"320×240": (320, 240), "640×480": (640, 480)}
HEADS = {"coarse": 400, "fine": 2000}
IMAGES = {"one 64²": 1, "1,000 × 64²": 1000}
PEOPLE = {"100 people": 100, "100,000 people": 100_000}
CLASSES = {
    "1,000 people × 5 scans": (1000, (5,)),
    "1,000 × 1 to 9": (1000, range(1, 10)),
    "10,000 × 1 to 9": (10_000, range(1, 10)),
}


def peer(name):
    """Imported on use, so that each side's cold time has its own imports and no others."""
    return import_module(f"peer.{name}")


def close(ours, theirs, tolerance=1e-3):
    return np.allclose(ours, theirs, atol=tolerance, equal_nan=True)


def same(ours, theirs):
    return np.array_equal(ours, theirs)


def both_true(ours, theirs):
    return bool(ours and theirs)


def same_nose(ours, theirs):
    return np.linalg.norm(ours[:3, 3] - theirs[:3, 3]) < 10


def same_surface(ours, theirs):
    return np.nanmedian(np.abs(ours - theirs)) < 4


def same_neighbours(ours, theirs):
    """The faces come in pairs of one person, and each side puts a face nearest to its mate."""
    for features in (np.array(ours)[:10], np.array(theirs)[:10]):
        distances = np.linalg.norm(features[:, None] - features, axis=2)
        if not same(distances.argsort(axis=1)[:, 1], np.arange(len(features)) ^ 1):
            return False
    return True


def head_is_where_said(*simulated):
    """Two simulators cannot give one image. In each, the depth of the true nose tip occurs on a head."""
    return all(np.sum(np.abs(np.nan_to_num(depth) + pose[2, 3]) < 100) > 500 for depth, pose in simulated)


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


def same_embeddings(ours, theirs):
    return ours.keys() == theirs.keys() and all(close(ours[stream], theirs[stream]) for stream in ours)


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


def same_fit(ours, theirs):
    """In our basis, the peer's covariances are close to the identity and our diagonal."""
    between, within = (ours.projection.T @ matrix @ ours.projection for matrix in theirs[1:])
    error = np.linalg.norm(between - np.diag(ours.between)) / np.linalg.norm(ours.between)
    return close(within, np.eye(len(within)), 0.05) and error < 0.05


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


CASES = [
    *(
        case
        for case in readers.CASES
        if case.name.endswith(("PNG", "OBJ", "PLY mesh")) and len(case.sizes) > 1
    ),
    Case(
        "Camera.unproject",
        "any_frame",
        FRAMES,
        lambda depth, camera: partial(lbp3d.Camera(*camera).unproject, depth),
        calling("peer.reading:unproject"),
        close,
    ),
    Case(
        "Camera.project",
        "frame_points",
        FRAMES,
        lambda points, camera: partial(lbp3d.Camera(*camera).project, points),
        calling("peer.projecting:project"),
        close,
    ),
    Case(
        "normalize, frame",
        "frame",
        SCENES,
        plain(lambda *frame: lbp3d.normalize(frame_of(*frame)).pose),
        plain(lambda *frame: peer_face(*frame).pose),
        same_nose,
    ),
    Case("normalize, cloud", "cloud", HEADS, our_mesh, peer_mesh, same_nose),
    Case("normalize, mesh", "mesh", HEADS, our_mesh, peer_mesh, same_nose),
    Case(
        "find_faces",
        "frame",
        SCENES,
        plain(lambda *frame: lbp3d.find_faces(frame_of(*frame))[0].pose),
        plain(lambda *frame: peer_face(*frame).pose),
        same_nose,
    ),
    Case(
        "fuse_frames",
        "clip",
        {"3 frames": 3, "30 frames": 30},
        plain(
            lambda depths, camera: (
                lbp3d.fuse_frames(frame_of(d, camera) for d in depths).render(lbp3d.Recipe()).depth
            )
        ),
        plain(lambda depths, camera: np.nanmedian([peer_image(d, camera) for d in depths], axis=0)),
        same_surface,
    ),
    Case(
        "Face.render",
        "face",
        {"64²": 64, "256²": 256},
        our_render,
        plain(lambda record, points, side: peer("rendering").frontal(points, side, 166 / side)),
        same_surface,
    ),
    Case(
        "descriptor_image",
        "depths",
        IMAGES,
        calling("lbp3d:descriptor_image"),
        calling("peer.descriptors:numpy_3dlbp"),
        same,
    ),
    Case(
        "regional_histograms",
        "codes",
        IMAGES,
        calling("lbp3d:regional_histograms"),
        calling("peer.descriptors:regional_histograms"),
        close,
    ),
    Case(
        "Store.images",
        "store",
        {"16 of 64 views": 64, "256 of 4,000 views": 4000},
        our_store,
        peer_store,
        lambda ours, theirs: all(map(close, ours, theirs)),
    ),
    Case(
        "Model.load and embed",
        "images",
        {"one image": 1},
        plain(our_embedding),
        plain(keras_embedding),
        same_embeddings,
    ),
    Case(
        "Model.embed",
        "images",
        {"one image": 1, "256 images": 256},
        lambda *given: partial(our_embedding, *given, lbp3d.Model.load()),
        lambda *given: partial(keras_embedding, *given, keras_networks(given[2])),
        same_embeddings,
    ),
    Case(
        "Gallery, open and list",
        "gallery_and_probe",
        PEOPLE,
        plain(lambda ours, *_: lbp3d.Gallery(ours).scan_counts),
        peer_counts,
        lambda ours, theirs: len(ours) == len(theirs),
    ),
    Case("Gallery.identify", "gallery_and_probe", PEOPLE, our_identify, peer_identify, same),
    Case("Gallery.enroll", "gallery_and_newcomers", PEOPLE, our_enroll, peer_enroll, both_true),
    Case(
        "Gallery.rename",
        "gallery_and_names",
        PEOPLE,
        partial(our_edit, lambda gallery, name: gallery.rename(name, f"was {name}")),
        partial(peer_edit, lambda path, name: peer("gallery").rename(path, name, f"was {name}")),
        both_true,
    ),
    Case(
        "Gallery.remove",
        "gallery_and_names",
        PEOPLE,
        partial(our_edit, lambda gallery, name: gallery.remove(name)),
        partial(peer_edit, lambda path, name: peer("gallery").remove(path, name)),
        both_true,
    ),
    Case(
        "verify",
        "pair",
        SCENES,
        plain(lambda *paths: lbp3d.verify(*paths[:2]).same),
        plain(peer_verify),
        both_true,
    ),
    Case(
        "JointBayesian.fit",
        "features",
        CLASSES,
        plain(lambda features, labels: joint_bayesian().fit(features, labels, prior=0)),
        calling("peer.joint_bayesian:fit"),
        same_fit,
    ),
    Case(
        "JointBayesian.scores",
        "joint_model",
        {"100²": 100, "10,000²": 10_000},
        our_scores,
        peer_scores,
        lambda ours, theirs: np.ptp(ours - theirs / 2) < 0.05,
    ),
    Case(
        "color.describe",
        "colored_faces",
        {"4 faces": 4, "20 faces": 20},
        our_colors,
        plain(lambda faces: [peer("color").describe(*face[2:]) for face in faces]),
        same_neighbours,
    ),
    Case(
        "metrics.ranks",
        "scores",
        {"200 × 100": 200, "4,000 × 2,000": 4000},
        calling("lbp3d.evaluation.metrics:ranks"),
        plain(
            lambda scores, truth: peer("metrics").ranks(scores, truth[:, None] == np.arange(scores.shape[1]))
        ),
        same,
    ),
    Case(
        "metrics.error_curve",
        "scores",
        {"200 × 100": 200, "4,000 × 2,000": 4000},
        plain(lambda *trial: metrics().error_curve(*metrics().split_scores(*trial)).eer),
        plain(peer_eer),
        partial(close, tolerance=0.005),
    ),
    Case(
        "open_dataset",
        "dataset",
        {"40 scans": 40, "20,000 scans": 20_000},
        plain(
            lambda folder: [
                entry.path for entry in import_module("lbp3d.datasets").open_dataset(folder).entries
            ]
        ),
        calling("peer.folders:scan_files"),
        lambda ours, theirs: set(ours) == set(theirs),
    ),
    Case(
        "Simulator.scan",
        "simulation",
        {"4 × 320×240": (320, 240), "4 × 1280×720": (1280, 720)},
        our_simulation,
        peer_simulation,
        head_is_where_said,
    ),
]

if __name__ == "__main__":
    main("api", __doc__)

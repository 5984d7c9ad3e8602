"""The public functions, cold and warm, beside what a user would otherwise write. readers.py has every format.

pip install open3d-cpu
python benchmarks/api.py --face-model ict-light.npz [normalize Gallery ...]

The largest galleries need 15 GB of disk, and their peer 10 GB of memory. The peers that find or match faces
do less than lbp3d does: see peer/__init__.py.
"""

from functools import partial
from importlib import import_module

import api_agreement as agree
import api_sides as sides
import numpy as np
import readers
from api_sides import peer, plain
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
        agree.close,
    ),
    Case(
        "Camera.project",
        "frame_points",
        FRAMES,
        lambda points, camera: partial(lbp3d.Camera(*camera).project, points),
        calling("peer.projecting:project"),
        agree.close,
    ),
    Case(
        "normalize, frame",
        "frame",
        SCENES,
        plain(lambda *frame: lbp3d.normalize(sides.frame_of(*frame)).pose),
        plain(lambda *frame: sides.peer_face(*frame).pose),
        agree.same_nose,
    ),
    Case("normalize, cloud", "cloud", HEADS, sides.our_mesh, sides.peer_mesh, agree.same_nose),
    Case("normalize, mesh", "mesh", HEADS, sides.our_mesh, sides.peer_mesh, agree.same_nose),
    Case(
        "find_faces",
        "frame",
        SCENES,
        plain(lambda *frame: lbp3d.find_faces(sides.frame_of(*frame))[0].pose),
        plain(lambda *frame: sides.peer_face(*frame).pose),
        agree.same_nose,
    ),
    Case(
        "fuse_frames",
        "clip",
        {"3 frames": 3, "30 frames": 30},
        plain(
            lambda depths, camera: (
                lbp3d.fuse_frames(sides.frame_of(d, camera) for d in depths).render(lbp3d.Recipe()).depth
            )
        ),
        plain(lambda depths, camera: np.nanmedian([sides.peer_image(d, camera) for d in depths], axis=0)),
        agree.same_surface,
    ),
    Case(
        "Face.render",
        "face",
        {"64²": 64, "256²": 256},
        sides.our_render,
        plain(lambda record, points, side: peer("rendering").frontal(points, side, 166 / side)),
        agree.same_surface,
    ),
    Case(
        "descriptor_image",
        "depths",
        IMAGES,
        calling("lbp3d:descriptor_image"),
        calling("peer.descriptors:numpy_3dlbp"),
        agree.same,
    ),
    Case(
        "regional_histograms",
        "codes",
        IMAGES,
        calling("lbp3d:regional_histograms"),
        calling("peer.descriptors:regional_histograms"),
        agree.close,
    ),
    Case(
        "Store.images",
        "store",
        {"16 of 64 views": 64, "256 of 4,000 views": 4000},
        sides.our_store,
        sides.peer_store,
        lambda ours, theirs: all(map(agree.close, ours, theirs)),
    ),
    Case(
        "Model.load and embed",
        "images",
        {"one image": 1},
        plain(sides.our_embedding),
        plain(sides.keras_embedding),
        agree.same_embeddings,
    ),
    Case(
        "Model.embed",
        "images",
        {"one image": 1, "256 images": 256},
        lambda *given: partial(sides.our_embedding, *given, lbp3d.Model.load()),
        lambda *given: partial(sides.keras_embedding, *given, sides.keras_networks(given[2])),
        agree.same_embeddings,
    ),
    Case(
        "Gallery, open and list",
        "gallery_and_probe",
        PEOPLE,
        plain(lambda ours, *_: lbp3d.Gallery(ours).scan_counts),
        sides.peer_counts,
        lambda ours, theirs: len(ours) == len(theirs),
    ),
    Case(
        "Gallery.identify", "gallery_and_probe", PEOPLE, sides.our_identify, sides.peer_identify, agree.same
    ),
    Case(
        "Gallery.enroll",
        "gallery_and_newcomers",
        PEOPLE,
        sides.our_enroll,
        sides.peer_enroll,
        agree.both_true,
    ),
    Case(
        "Gallery.rename",
        "gallery_and_names",
        PEOPLE,
        partial(sides.our_edit, lambda gallery, name: gallery.rename(name, f"was {name}")),
        partial(sides.peer_edit, lambda path, name: peer("gallery").rename(path, name, f"was {name}")),
        agree.both_true,
    ),
    Case(
        "Gallery.remove",
        "gallery_and_names",
        PEOPLE,
        partial(sides.our_edit, lambda gallery, name: gallery.remove(name)),
        partial(sides.peer_edit, lambda path, name: peer("gallery").remove(path, name)),
        agree.both_true,
    ),
    Case(
        "verify",
        "pair",
        SCENES,
        plain(lambda *paths: lbp3d.verify(*paths[:2]).same),
        plain(sides.peer_verify),
        agree.both_true,
    ),
    Case(
        "JointBayesian.fit",
        "features",
        CLASSES,
        plain(lambda features, labels: sides.joint_bayesian().fit(features, labels, prior=0)),
        calling("peer.joint_bayesian:fit"),
        agree.same_fit,
    ),
    Case(
        "JointBayesian.scores",
        "joint_model",
        {"100²": 100, "10,000²": 10_000},
        sides.our_scores,
        sides.peer_scores,
        lambda ours, theirs: np.ptp(ours - theirs / 2) < 0.05,
    ),
    Case(
        "color.describe",
        "colored_faces",
        {"4 faces": 4, "20 faces": 20},
        sides.our_colors,
        plain(lambda faces: [peer("color").describe(*face[2:]) for face in faces]),
        agree.same_neighbours,
    ),
    Case(
        "metrics.ranks",
        "scores",
        {"200 × 100": 200, "4,000 × 2,000": 4000},
        calling("lbp3d.evaluation.metrics:ranks"),
        plain(
            lambda scores, truth: peer("metrics").ranks(scores, truth[:, None] == np.arange(scores.shape[1]))
        ),
        agree.same,
    ),
    Case(
        "metrics.error_curve",
        "scores",
        {"200 × 100": 200, "4,000 × 2,000": 4000},
        plain(lambda *trial: sides.metrics().error_curve(*sides.metrics().split_scores(*trial)).eer),
        plain(sides.peer_eer),
        partial(agree.close, tolerance=0.005),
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
        sides.our_simulation,
        sides.peer_simulation,
        agree.head_is_where_said,
    ),
]

if __name__ == "__main__":
    main("api", __doc__)

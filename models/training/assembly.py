"""Trained networks become a model: with its scoring, and with its people enrolled."""

from dataclasses import replace

import numpy as np

from lbp3d._support.parallel import ordered_map
from lbp3d.model.features import color_kind, describe, describe_records
from lbp3d.model.model import Model
from lbp3d.models.data.corpus import Corpus, Holdout
from lbp3d.models.options import TrainingOptions
from lbp3d.scoring.calibration import fit_scoring
from lbp3d.scoring.features import COLOR, COLOR_KIND, Enrolled, Features, concatenate

_SCANS_AT_ONCE = 64
# A network keeps its calibration while its embeddings keep this mean cosine with those of its start.
_STILL_ALIKE = 0.9


def assemble(
    model: Model, corpus: Corpus, holdout: Holdout, base: Model | None, options: TrainingOptions
) -> Model:
    # A scan can be matched only if its store serves every network.
    complete = np.flatnonzero(np.all([corpus.serves(stream) for stream in model.networks], axis=0))
    if holdout.by_person and np.isin(holdout.held_out, complete).all():
        features, _ = _features_and_faces(model, corpus, holdout.held_out, options.jobs)
        scoring = fit_scoring(features, corpus.labels[holdout.held_out])
    elif base and _moved_little(
        model, base, corpus, np.intersect1d(corpus.first_views, complete), options.jobs
    ):
        scoring = base.scoring
    else:
        scoring = Model.load().scoring.for_new_networks(model.networks)
    if options.embedding_only:
        return replace(model, scoring=scoring)
    features, faces = _features_and_faces(model, corpus, corpus.first_views, options.jobs)
    classes = Enrolled(corpus.names, corpus.labels[corpus.first_views], features, faces)
    return replace(model, scoring=scoring, classes=classes)


def _moved_little(model: Model, base: Model, corpus: Corpus, views: np.ndarray, jobs: int | None) -> bool:
    if not len(views) or not model.networks.keys() <= base.networks.keys():
        return False
    images = corpus.images(views[:: -(-len(views) // _SCANS_AT_ONCE)], color=COLOR in model.networks)
    before, after = base.embed(images, jobs), model.embed(images, jobs)
    return all(np.sum(before[name] * after[name], axis=1).mean() >= _STILL_ALIKE for name in after)


def _features_and_faces(
    model: Model, corpus: Corpus, views: np.ndarray, jobs: int | None
) -> tuple[Features, np.ndarray | None]:
    """What enrolment would keep of these frontal views' scans: their features, and their faces."""
    faces = corpus.faces(views)
    features = (
        _of_images(model, corpus, views, jobs) if faces is None else describe_records(model, faces, jobs)
    )
    if COLOR in model.networks and faces is not None:  # Saved faces have no colour, but the stored images do.
        features |= _of_images(replace(model, networks={COLOR: model.networks[COLOR]}), corpus, views, jobs)
    if COLOR in model.networks and not model.recipe.aligned:
        features[COLOR_KIND] = np.full((len(views), 1), color_kind(model, None), np.uint32)
    return features, faces


def _of_images(model: Model, corpus: Corpus, views: np.ndarray, jobs: int | None) -> Features:
    def of_some(views: np.ndarray) -> Features:
        stacks = corpus.images(views, color=COLOR in model.networks)
        images = [stacks.take(n) for n in range(len(views))]
        return describe(model, images)

    parts = np.split(views, range(_SCANS_AT_ONCE, len(views), _SCANS_AT_ONCE))
    return concatenate(list(ordered_map(of_some, parts, jobs=jobs)))

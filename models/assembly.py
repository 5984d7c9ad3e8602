"""Trained networks become a model: with its scoring, and with its people enrolled."""

from dataclasses import replace

import numpy as np

from lbp3d.face.surface import FaceImage
from lbp3d.matching.calibration import fit_scoring
from lbp3d.matching.features import COLOR, COLOR_KIND, Enrolled, Features, color_kind, concatenate, describe
from lbp3d.matching.scoring import Scoring
from lbp3d.model import BUNDLED, Model
from lbp3d.models.corpus import Corpus, Split
from lbp3d.models.options import TrainingOptions
from lbp3d.parallel import ordered_map

_SCANS_AT_ONCE = 64


def assemble(
    model: Model, corpus: Corpus, parts: Split, base: Model | None, options: TrainingOptions
) -> Model:
    # A scan can be matched only if its store serves every network.
    complete = np.all([corpus.shows(stream) for stream in model.networks], axis=0)
    held_out = parts.held_out[complete[parts.held_out]]
    if parts.by_person and len(held_out) == len(parts.held_out):
        scoring = fit_scoring(_features(model, corpus, held_out, options.jobs), corpus.labels[held_out])
    elif base and base.architecture == "compact":
        scoring = base.scoring  # Fine-tuning moves this network little, so its calibration stands.
    else:
        scoring = (Model.load().scoring if BUNDLED.exists() else Scoring()).for_new_networks(model.networks)
    if options.embedding_only:
        return replace(model, scoring=scoring)
    features = _features(model, corpus, corpus.first_views, options.jobs)
    return replace(
        model, scoring=scoring, classes=Enrolled(corpus.names, corpus.labels[corpus.first_views], features)
    )


def _features(model: Model, corpus: Corpus, views: np.ndarray, jobs: int | None) -> Features:
    """What enrolment would keep of these frontal views' scans."""
    geometry_alone = replace(model, networks={})

    def of_some(views: np.ndarray) -> Features:
        stacks = corpus.images(views, color=COLOR in model.networks)
        images = [FaceImage._make(s if s is None else s[n] for s in stacks) for n in range(len(views))]
        features = describe(model, images)
        if all(store.has_faces for store in corpus.stores):
            faces = [
                face for store, rows in corpus.by_store(views) for face in store.faces(store.scans[rows])
            ]
            features |= describe(geometry_alone, faces)
            if COLOR in features:  # Without this note, a probe's colour is taken for another kind.
                features[COLOR_KIND] = np.full((len(views), 1), color_kind(model, None), np.uint32)
        return features

    parts = np.split(views, range(_SCANS_AT_ONCE, len(views), _SCANS_AT_ONCE))
    return concatenate(list(ordered_map(of_some, parts, jobs=jobs)))

"""`train` and `finetune`: from stores to one model file."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbp3d._support import hdf5
from lbp3d._support.files import PathLike, refuse_to_overwrite
from lbp3d._support.plugins import import_object
from lbp3d.errors import InputError
from lbp3d.model.model import Model
from lbp3d.models.data.corpus import Corpus, Holdout, hold_out
from lbp3d.models.networks.environment import prepare_for_keras
from lbp3d.models.options import PAPER_ARCHITECTURES, TrainingOptions, is_own, name_of
from lbp3d.models.training.assembly import assemble
from lbp3d.models.training.curves import Curves, save_curves
from lbp3d.models.training.fitting import Watcher
from lbp3d.models.training.run import Run, TrainedStream
from lbp3d.recipe import RECIPES
from lbp3d.store.reader import Store
from lbp3d.streams import DEPTH_STREAMS, check_stream, register_descriptor

# From this many people on, a store is taken for training data and not for a list of people to name.
EMBEDDING_ONLY_FROM = 1000
_PAPERS_STREAMS = dict.fromkeys(PAPER_ARCHITECTURES, ("3dlbp", "sigmoid")) | {"deep": ("color", "depth")}

Stores = PathLike | Sequence[PathLike]


class Trained(NamedTuple):
    model: Model
    curves: Curves


def work_folder(output: PathLike) -> Path:
    """Where a model's checkpoints and curves are kept."""
    return Path(f"{Path(output)}.training")


def train(
    stores: Stores, output: PathLike, options: TrainingOptions | None = None, watcher: Watcher | None = None
) -> Trained:
    """Train a network for each stream from scratch, and save the model at `output`."""
    prepare_for_keras()
    return _run(stores, Path(output), options or TrainingOptions(), watcher or Watcher(), None)


def finetune(
    stores: Stores,
    output: PathLike,
    options: TrainingOptions | None = None,
    watcher: Watcher | None = None,
    *,
    base: Model | PathLike | None = None,
) -> Trained:
    """Like `train`, but from the networks of `base` (by default the bundled model), with a new classifier."""
    prepare_for_keras()
    base = base if isinstance(base, Model) else Model.load(base)
    options = options or TrainingOptions()
    if is_own(base.architecture) != is_own(options.architecture):
        remedy = "pass it again with --arch" if is_own(base.architecture) else "leave out --arch"
        raise InputError(f"{base.source}: has the network {base.architecture}; {remedy}")
    if not is_own(base.architecture):
        options = replace(options, architecture=base.architecture)
    return _run(stores, Path(output), options, watcher or Watcher(), base)


def _run(
    stores: Stores, output: Path, options: TrainingOptions, watcher: Watcher, base: Model | None
) -> Trained:
    folder = work_folder(output)
    if output.is_dir():
        raise InputError(f"{output}: is a folder, and a model is one file; name a file")
    continued = options.resume and folder.is_dir() and output.exists() and hdf5.kind_of(output) == "model"
    refuse_to_overwrite(output, options.overwrite or continued)
    if options.paper_solver and options.architecture not in (*PAPER_ARCHITECTURES, "deep"):
        raise InputError(
            f"the {name_of(options.architecture)} network has no paper; leave out --paper-solver"
        )
    options = _with_own_code(options)
    paths = [stores] if isinstance(stores, str | os.PathLike) else stores
    corpus = Corpus([Store(path) for path in paths], options.separate_people)
    _check(corpus, output, base)
    streams = _streams(corpus, options, base)
    # A colour set trained beside a depth set has people whom only some of the streams know.
    partly_known = not all(corpus.serves(stream).all() for stream in streams)
    if partly_known and options.embedding_only is False:
        raise InputError(f"{corpus.name}: not every store serves every stream; leave out --classes")
    if options.embedding_only is None:
        options = replace(options, embedding_only=len(corpus.names) >= EMBEDDING_ONLY_FROM or partly_known)
    holdout = hold_out(corpus, options.validation, bool(options.embedding_only), options.seed)
    _announce(corpus, holdout, options, watcher)
    if not _takes_turned_views(corpus, options, base is not None):
        holdout = _without_turned_views(corpus, holdout, watcher)

    run = Run(corpus, holdout, options, watcher, base is not None, output, folder)
    trained: dict[str, TrainedStream] = {}
    starts: dict[str, bytes] = dict(_starting_networks(base)) if base else {}
    # One compact network cannot keep every core busy. The others can, and each may take a gigabyte.
    for together in [streams] if options.architecture == "compact" else [[stream] for stream in streams]:
        trained |= run.streams({stream: starts.get(stream) for stream in together})
        if options.architecture == "deep" and options.transfer and "color" in trained:
            starts.setdefault("depth", trained["color"].network)
        curves = {stream: each.curve for stream, each in trained.items()}
        save_curves(curves, folder)
    networks = {stream: each.network for stream, each in trained.items()}
    classifiers = {
        stream: each.classifier
        for stream, each in trained.items()
        if each.classifier and not options.embedding_only
    }
    record = options.as_record() | {
        "streams": streams,
        "stores": corpus.digest(),
        "base": base and base.fingerprint,
    }
    model = Model(
        corpus.recipe, name_of(options.architecture), networks, classifiers=classifiers, training=record
    )
    model = assemble(model, corpus, holdout, base, options)
    model.save(output)
    return Trained(model, curves)


def _with_own_code(options: TrainingOptions) -> TrainingOptions:
    """Import the network and the loss, where they are given as `module:name`."""
    chosen = {"architecture": options.architecture, "loss": options.loss}
    named = {key: value for key, value in chosen.items() if isinstance(value, str) and is_own(value)}
    return replace(options, **{key: import_object(value) for key, value in named.items()})


def _check(corpus: Corpus, output: Path, base: Model | None) -> None:
    if len(corpus.names) < 2:
        raise InputError(f"{corpus.name}: holds one person; training needs at least two")
    if base and base.recipe != corpus.recipe:
        name = next((name for name, recipe in RECIPES.items() if recipe == base.recipe), None)
        remedy = f"extract it with --recipe {name}" if name else "extract it as that model's stores were"
        if corpus.recipe.aligned and not base.recipe.aligned:
            remedy = "extract it without --aligned, or use `train`"
        raise InputError(f"{corpus.name}: made with another recipe than {base.source}; {remedy}")
    for store in corpus.stores:
        if output.exists() and output.samefile(store.path):
            raise InputError(f"{output}: is a store to train on; choose another name for the model")
        store.verify()


def _streams(corpus: Corpus, options: TrainingOptions, base: Model | None) -> list[str]:
    """The streams to train, with colour first, since depth may start from it."""
    if options.streams:
        names = (register_descriptor(stream) if is_own(stream) else str(stream) for stream in options.streams)
        streams = list(dict.fromkeys(names))
    else:
        usual = _PAPERS_STREAMS.get(name_of(options.architecture), DEPTH_STREAMS)
        offered = usual if base is None else _starting_networks(base)
        streams = [stream for stream in offered if corpus.serves(stream).any()] or ["color"]
    for stream in streams:
        check_stream(stream, base.source if base else "stream")
        if len(np.unique(corpus.labels[corpus.serves(stream)])) < 2:
            remedy = "extract with --color" if stream == "color" else "give a store of depth scans"
            raise InputError(f"{corpus.name}: has too little for the {stream} stream; {remedy}")
        if base and stream not in _starting_networks(base):
            raise InputError(
                f"{base.source}: has no {stream} stream; pass --streams {','.join(base.networks)}"
            )
    return sorted(streams, key=lambda stream: stream != "color")


def _starting_networks(base: Model) -> dict[str, bytes]:
    """A deep model that has no depth network yet starts one from its colour network."""
    if base.architecture == "deep" and "color" in base.networks:
        return {"depth": base.networks["color"]} | base.networks
    return base.networks


def _takes_turned_views(corpus: Corpus, options: TrainingOptions, finetuning: bool) -> bool:
    """Every probe is turned to the front, so turned views mostly take steps from the views that matter."""
    if options.turned_views is not None:
        return options.turned_views
    if corpus.recipe.aligned or name_of(options.architecture) in PAPER_ARCHITECTURES:
        return True
    if finetuning and options.architecture == "compact":
        return options.learning_rate is not None
    # In a store with both, nearly every simulated expression is turned too.
    return any(store.expressions.any() for store in corpus.stores)


def _without_turned_views(corpus: Corpus, holdout: Holdout, watcher: Watcher) -> Holdout:
    turned = np.concatenate([store.rotations for store in corpus.stores])[holdout.training].any(axis=1)
    if turned.any():
        watcher.note("Training on the frontal views; pass --turned-views to take the rotated ones too")
    return holdout._replace(training=holdout.training[~turned])


def _announce(corpus: Corpus, holdout: Holdout, options: TrainingOptions, watcher: Watcher) -> None:
    people, scans = len(corpus.names), len(corpus.first_views)
    watcher.note(f"{people:,} people, {scans:,} scans, {len(corpus.labels):,} views")
    if corpus.shared_names:
        watcher.note(
            f"{corpus.shared_names:,} names recur between stores, each taken for one person; "
            "pass --separate-people if they are not"
        )
    if holdout.by_person:
        watcher.note(
            f"Holding out {len(np.unique(corpus.labels[holdout.held_out])):,} people, to fit the scoring"
        )
    elif len(holdout.held_out):
        watcher.note(
            f"Holding out {len(holdout.held_out):,} scans for validation; fusion weights are the defaults"
        )
    elif scans == people:
        watcher.note(
            "With one scan a person nothing can be held out: no validation, and default fusion weights"
        )
    if options.architecture == "deep" and (
        single := np.sum(np.bincount(corpus.labels[corpus.first_views]) == 1)
    ):
        watcher.note(f"{single:,} people have one scan, and so no legal same-person pair")

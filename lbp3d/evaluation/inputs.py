"""The gallery and the probes of an evaluation, and what a user should know about them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from lbp3d.datasets import Dataset, Entry
from lbp3d.errors import InputError
from lbp3d.evaluation.described import Scans
from lbp3d.matching.describer import Describer
from lbp3d.matching.gallery import Gallery
from lbp3d.scoring.features import Enrolled


def with_depth(dataset: Dataset) -> Dataset:
    """The dataset, unless it is one of photographs."""
    if dataset.photos:
        raise InputError(
            f"{dataset.path}: holds photographs with no depth; for LFW use `lbp3d reproduce lfw`"
        )
    return dataset


def enrolled_in(gallery: Path | None, describer: Describer) -> Enrolled:
    """The people of a gallery file or, with none, the model's own classes."""
    if gallery is not None:
        saved = Gallery(gallery)
        saved.describer = describer
        return saved.matcher().enrolled
    if describer.model.classes is None:
        raise InputError(f"{describer.model.source}: has no classes of its own; give --gallery")
    return describer.model.classes


def require_tag(probes: Sequence[Entry], tag: str) -> None:
    if tag and not any(probe.label(tag) for probe in probes):
        raise InputError(f"no probe has the tag {tag!r}; see `lbp3d info` for a dataset's tags")


def cautions(gallery: Sequence[Entry] | Enrolled, probes: Sequence[Entry], scans: Scans) -> Iterator[str]:
    """What may make the rates misleading."""
    if not isinstance(gallery, Enrolled):
        shared = {entry.path.resolve() for entry in gallery} & {probe.path.resolve() for probe in probes}
        if shared:
            yield f"The gallery also holds {len(shared):,} of the probes, which flatters the rates."
    if scans.aligned and not scans.describer.model.recipe.aligned:
        yield "The model was not trained on aligned images, so they must be framed as its recipe says."

"""What a user can choose about an experiment."""

from dataclasses import dataclass
from pathlib import Path

# The protocols of each of the 2019 paper's experiments.
IDENTIFICATION = {
    "bosphorus": (
        "bosphorus-n-n",
        "bosphorus-n-nn",
        "bosphorus-n-all",
        "bosphorus-whole-nn",
        "bosphorus-whole",
        "bosphorus-rotated-gallery",
    ),
    "eurecom": ("eurecom-i", "eurecom-ii", "eurecom-iii"),
    "ablation": ("eurecom-ablation",),
    "claims": ("sets",),
}
VERIFICATION = ("lfw", "defects")
FRGC_PEOPLE = 466


@dataclass(frozen=True)
class ExperimentOptions:
    """The options of `reproduce`. None leaves a choice to the experiment.

    Attributes:
        paper: use the paper's own network instead of the compact one.
        pretrain: a dataset to train on first.
        start: a model to start from. With neither this nor `pretrain`, compact starts from the bundled one.
        scratch: train on the gallery alone.
        protocols: run these instead of the experiment's own.
        face_model, people: the morphable model and the number of people, for simulated pre-training.
    """

    experiment: str
    dataset: Path
    paper: bool | None = None
    pretrain: Path | None = None
    start: Path | None = None
    scratch: bool = False
    protocols: tuple[str, ...] = ()
    pairs: Path | None = None
    color_model: str | None = None
    epochs: int | None = None
    pretrain_epochs: int | None = None
    seed: int = 0
    face_model: Path | None = None
    people: int | None = None

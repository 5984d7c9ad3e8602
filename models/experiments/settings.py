"""What a user can choose about an experiment. Importing this loads nothing heavy."""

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
}
VERIFICATION = ("lfw", "defects")


@dataclass(frozen=True)
class Settings:
    """The options of `reproduce`. None leaves a choice to the experiment.

    Attributes:
        paper: use the paper's own network instead of the compact one.
        pretrain: a dataset to train on first.
        start: a model to start from. With neither this nor `pretrain`, compact starts from the bundled one.
        scratch: train on the gallery alone.
        protocols: run these instead of the experiment's own.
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

"""What a user can choose about a training run. Importing this loads nothing heavy."""

import math
from dataclasses import dataclass

from lbp3d.errors import InputError

ARCHITECTURES = ("compact", "paper", "paper-1conv", "paper-2conv", "deep")
STREAMS = ("3dlbp", "sigmoid", "depth", "color")  # As in lbp3d.streams, which --help cannot wait for.
AUGMENTATIONS = ("none", "light", "strong")
MAX_BATCH = 4096


@dataclass(frozen=True)
class TrainingOptions:
    """The options of `train` and `finetune`. None leaves a choice to the architecture and the stores.

    Attributes:
        architecture: one of ARCHITECTURES. Fine-tuning keeps that of its starting model.
        streams: which of STREAMS get a network.
        steps: the batches in an epoch; by default an epoch shows each image once.
        learning_rate: the highest rate of the schedule.
        augment: one of AUGMENTATIONS.
        validation: the share of the scans, or of the people, to hold out.
        embedding_only: keep no people in the model.
        separate_people: one name in two stores is two people.
        freeze: how many of the first layers with weights stay as they start.
        transfer: start the deep network's depth stream from its colour stream.
        resume: go on from the checkpoints, even with other epochs or when the model exists.
    """

    architecture: str = "compact"
    streams: tuple[str, ...] | None = None
    epochs: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    augment: str | None = None
    validation: float = 0.1
    embedding_only: bool | None = None
    separate_people: bool = False
    freeze: int | None = None
    transfer: bool = True
    seed: int = 0
    jobs: int | None = None
    resume: bool = False
    overwrite: bool = False

    def __post_init__(self) -> None:
        choices = [
            ("architecture", self.architecture, ARCHITECTURES),
            ("augment", self.augment, AUGMENTATIONS),
        ]
        for name, value, known in choices + [("stream", stream, STREAMS) for stream in self.streams or ()]:
            if value is not None and value not in known:
                raise InputError(f"unknown {name} {value!r}; choose from {', '.join(known)}")
        ranges = {"batch_size": (2, MAX_BATCH), "learning_rate": (1e-9, 10), "validation": (0, 0.5)}
        ranges |= dict.fromkeys(["epochs", "steps", "jobs"], (1, math.inf))
        ranges |= {"freeze": (0, math.inf), "seed": (0, 2**32 - 1)}
        for name, (lowest, highest) in ranges.items():
            number = getattr(self, name)
            if number is not None and not lowest <= number <= highest:
                rule = f"at least {lowest}" if highest == math.inf else f"from {lowest} to {highest}"
                raise InputError(f"{name.replace('_', ' ')} must be {rule}, not {number}")

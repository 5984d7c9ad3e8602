"""What a user can choose about a training run. Importing this loads nothing heavy."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lbp3d.errors import InputError
from lbp3d.streams import STREAMS, Descriptor

PAPER_ARCHITECTURES = ("paper", "paper-1conv", "paper-2conv")
COMPACT_ARCHITECTURES = ("compact", "compact-1conv", "compact-2conv", "compact-3conv")
ARCHITECTURES = (*COMPACT_ARCHITECTURES, *PAPER_ARCHITECTURES, "deep")
LOSSES = ("cosine-margin", "in-batch-margin", "softmax", "softmax-contrastive")
AUGMENTATIONS = ("none", "light", "strong")
MAX_BATCH = 4096


def is_own(choice: object) -> bool:
    """Whether an architecture, stream or loss is the user's code: an object, or its `module:name`."""
    return callable(choice) or (isinstance(choice, str) and ":" in choice)


def name_of(choice: Any) -> str:
    """What files and messages call an architecture or a loss. It is never used to import anything."""
    function = getattr(choice, "func", choice)  # That of a functools.partial.
    return choice if isinstance(choice, str) else f"{function.__module__}:{function.__name__}"


@dataclass(frozen=True)
class TrainingOptions:
    """The options of `train` and `finetune`. None leaves a choice to the architecture and the stores.

    An architecture, a stream or a loss may also be your own: a Python object, or its `module:name`.

    Attributes:
        architecture: one of ARCHITECTURES. Fine-tuning keeps that of its starting model.
        streams: which of STREAMS get a network.
        loss: one of LOSSES.
        steps: the batches in an epoch; by default an epoch shows each image once.
        learning_rate: the highest rate of the schedule.
        augment: one of AUGMENTATIONS.
        validation: the share of the scans, or of the people, to hold out.
        embedding_only: keep no people in the model.
        separate_people: one name in two stores is two people.
        freeze: how many of the first layers with weights stay as they start.
        turned_views: also train on the rotated views of the stores.
        paper_solver: train the deep network with its paper's SGD instead of Muon.
        transfer: start the deep network's depth stream from its colour stream.
        resume: continue from the checkpoints, even with other epochs or when the model exists.
    """

    architecture: str | Callable[..., Any] = "compact"
    streams: tuple[str | Descriptor, ...] | None = None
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
    loss: str | type | None = None
    turned_views: bool | None = None
    paper_solver: bool = False

    def __post_init__(self) -> None:
        if self.augment not in (None, *AUGMENTATIONS):
            raise InputError(f"unknown augment {self.augment!r}; choose from {', '.join(AUGMENTATIONS)}")
        choices = [("architecture", self.architecture, ARCHITECTURES), ("loss", self.loss, LOSSES)]
        for name, value, known in [*choices, *(("stream", stream, STREAMS) for stream in self.streams or ())]:
            if value not in (None, *known) and not is_own(value):
                raise InputError(f"unknown {name} {value!r}; choose from {', '.join(known)}, or module:name")
        if hasattr(self.architecture, "weights"):
            raise InputError("architecture: got a Keras model; pass a function that builds one for a stream")
        ranges = {"batch_size": (2, MAX_BATCH), "learning_rate": (1e-9, 10), "validation": (0, 0.5)}
        ranges |= dict.fromkeys(["epochs", "steps", "jobs"], (1, math.inf))
        ranges |= {"freeze": (0, math.inf), "seed": (0, 2**32 - 1)}
        for name, (lowest, highest) in ranges.items():
            number = getattr(self, name)
            if number is not None and not lowest <= number <= highest:
                rule = f"at least {lowest}" if highest == math.inf else f"from {lowest} to {highest}"
                raise InputError(f"{name.replace('_', ' ')} must be {rule}, not {number}")

    def as_record(self) -> dict[str, Any]:
        """The options that decide the result, as JSON values."""
        record = {
            key: value for key, value in vars(self).items() if key not in ("jobs", "resume", "overwrite")
        }
        return json.loads(
            json.dumps(record, default=lambda value: name_of(value) if callable(value) else value.item())
        )

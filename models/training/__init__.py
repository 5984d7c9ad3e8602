"""A training run, with its schedules, checkpoints and curves. Keras loads only when a run starts."""

from lbp3d.models.options import TrainingOptions
from lbp3d.models.training.api import Trained, finetune, train, work_folder
from lbp3d.models.training.fitting import Watcher

__all__ = ["Trained", "TrainingOptions", "Watcher", "finetune", "train", "work_folder"]

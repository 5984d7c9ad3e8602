"""A training run, with its schedules, checkpoints and curves."""

import lazy_loader

from lbp3d.models.options import TrainingOptions as TrainingOptions

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

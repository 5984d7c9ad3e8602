"""The two papers' experiments, from raw datasets to tables and figures."""

from lbp3d.models.experiments.api import reproduce
from lbp3d.models.experiments.options import ExperimentOptions
from lbp3d.models.experiments.runner import Runner

__all__ = ["ExperimentOptions", "Runner", "reproduce"]

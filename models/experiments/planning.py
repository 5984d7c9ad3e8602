"""From settings to an experiment that is checked and ready to run."""

from lbp3d.models.experiments.ablation import Ablation
from lbp3d.models.experiments.identification import Identification
from lbp3d.models.experiments.settings import Settings


def plan(settings: Settings) -> Ablation | Identification:
    """Each experiment has `steps`, from which its time is estimated, and `run(workshop)`."""
    return Ablation(settings) if settings.experiment == "ablation" else Identification(settings)

"""From settings to an experiment that is checked and ready to run."""

from lbp3d.models.experiments.ablation import Ablation
from lbp3d.models.experiments.identification import Identification
from lbp3d.models.experiments.settings import VERIFICATION, Settings
from lbp3d.models.experiments.verification import Verification


def plan(settings: Settings) -> Ablation | Identification | Verification:
    """Each experiment has `steps`, from which its time is estimated, and `run(workshop)`."""
    if settings.experiment in VERIFICATION:
        return Verification(settings)
    return Ablation(settings) if settings.experiment == "ablation" else Identification(settings)

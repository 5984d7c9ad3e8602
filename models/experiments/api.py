"""`reproduce`: from an experiment's options to its saved results."""

from lbp3d.evaluation.outputs import check_folder
from lbp3d.models.experiments.ablation import Ablation
from lbp3d.models.experiments.claims import Claims
from lbp3d.models.experiments.estimate import estimate, estimate_lines
from lbp3d.models.experiments.identification import Identification
from lbp3d.models.experiments.options import VERIFICATION, ExperimentOptions
from lbp3d.models.experiments.results import FILES, Results
from lbp3d.models.experiments.runner import Runner, Training
from lbp3d.models.experiments.verification import Verification
from lbp3d.models.networks.environment import prepare_for_keras

Experiment = Ablation | Claims | Identification | Verification


def plan(options: ExperimentOptions) -> Experiment:
    """An experiment that is checked and ready. It has `steps`, for the time estimate, and `run(runner)`."""
    experiment: Experiment
    if options.experiment in VERIFICATION:
        experiment = Verification(options)
    elif options.experiment == "claims":
        experiment = Claims(options)
    else:
        experiment = Ablation(options) if options.experiment == "ablation" else Identification(options)
    if any(isinstance(step, Training) for step in experiment.steps):
        prepare_for_keras()
    return experiment


def reproduce(options: ExperimentOptions, runner: Runner) -> Results:
    """Run an experiment, or go on with it, and save its tables and figures in the runner's folder."""
    experiment = plan(options)
    check_folder(runner.folder, FILES, runner.overwrite or runner.has_run(options))
    for line in estimate_lines(estimate(experiment.steps, runner)):
        runner.watcher.note(line)
    runner.begin(options)
    results = experiment.run(runner)
    results.save(runner.folder)
    return results

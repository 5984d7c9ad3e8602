"""`lbp3d reproduce`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from lbp3d.cli import output
from lbp3d.cli.options import PATH, jobs_option, json_option, overwrite_option, reading_options
from lbp3d.cli.training import watcher
from lbp3d.evaluation.outputs import check_folder
from lbp3d.models.experiments.settings import IDENTIFICATION, VERIFICATION, Settings
from lbp3d.readers.options import Reading

_EPOCHS = click.IntRange(1)
_NOT_FOR = dict.fromkeys(IDENTIFICATION, ("pairs", "color_model")) | {
    "ablation": ("pairs", "color_model", "pretrain", "start"),
    **dict.fromkeys(VERIFICATION, ("scratch", "protocols", "epochs", "architecture")),
}


@click.command()
@click.argument(
    "experiment", type=click.Choice([*IDENTIFICATION, *VERIFICATION], False), metavar="EXPERIMENT"
)
@click.argument("dataset", type=PATH)
@click.option(
    "-o", "--output", "folder", type=PATH, help="For results and work.  [default: reproduce-EXPERIMENT]"
)
@click.option(
    "--arch",
    "architecture",
    type=click.Choice(["compact", "paper"]),
    help="Our network or the 2019 paper's.  [default: compact; paper for the ablation]",
)
@click.option("--pretrain", type=PATH, metavar="DATASET", help="Train on this first: FRGC, or CASIA-WebFace.")
@click.option(
    "--from", "start", type=PATH, metavar="MODEL", help="Where to start.  [default: the bundled model]"
)
@click.option("--scratch", is_flag=True, help="Train on the gallery alone.")
@click.option(
    "--protocol", "protocols", multiple=True, metavar="NAME", help="Run this protocol or YAML file only."
)
@click.option("--pairs", type=PATH, help="LFW's list of pairs.  [default: pairs.txt in or beside DATASET]")
@click.option(
    "--color-model", metavar="MODEL", help="An ONNX face embedder for LFW: a file, folder or hub name."
)
@click.option("--epochs", type=_EPOCHS, metavar="N", help="Passes over the gallery.")
@click.option("--pretrain-epochs", type=_EPOCHS, metavar="N", help="Passes over the pre-training set.")
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="Seeds training and noise.  [default: 0]",
)
@click.option("--estimate", "estimate_only", is_flag=True, help="Say how long it will take, and stop.")
@reading_options
@jobs_option
@overwrite_option
@json_option
def command(
    folder: Path | None,
    estimate_only: bool,
    reading: Reading,
    jobs: int | None,
    overwrite: bool,
    as_json: bool,
    **choices: Any,
) -> None:
    """Run a paper's experiment on DATASET as downloaded, and print our figures beside the published ones.

    \b
    EXPERIMENT is one of:
      bosphorus  2019: Table 2, Figures 6 and 7
      eurecom    2019: Table 3, Figure 8
      ablation   2019: Figure 5, on EURECOM
      lfw        2016: ten-fold verification
      defects    2016: Table 1, on LFW

    A run that was stopped goes on when the command is repeated.
    """
    settings = _settings(choices, reading.color)

    from lbp3d.models.experiments import results
    from lbp3d.models.experiments.estimate import estimate, in_words
    from lbp3d.models.experiments.planning import plan
    from lbp3d.models.experiments.workshop import Workshop

    folder = folder or Path(f"reproduce-{settings.experiment}")
    reading = replace(reading, color=settings.experiment in VERIFICATION)
    workshop = Workshop(folder, reading, jobs, overwrite, watcher(), output.failure)
    experiment = plan(settings)
    if not estimate_only:
        check_folder(folder, results.FILES, overwrite or workshop.has_run(settings))
    left = estimate(experiment.steps, workshop)
    total = sum(seconds for _, seconds in left)
    tell = output.say if estimate_only and not as_json else output.note
    for what, seconds in left:
        tell(f"To do: {what}: {in_words(seconds)}")
    tell(f"Estimated time: about {in_words(total)}")
    if estimate_only:
        if as_json:
            output.json_line({"seconds": total, "steps": dict(left)})
        return

    workshop.begin(settings)
    found = experiment.run(workshop)
    found.save(folder)
    if as_json:
        output.json_line(found.record)
    else:
        output.say(f"{settings.experiment}: {found.setup}")
        output.table(found.table.rows, found.table.header)
    output.note(f"The tables and figures are in {folder}")
    output.finish(workshop.failures)


def _settings(choices: dict[str, Any], color: bool) -> Settings:
    experiment = choices["experiment"]
    flags = {option.name: option.opts[-1] for option in command.params}
    if unused := [flags[name] for name in _NOT_FOR[experiment] if choices[name]] + ["--color"] * color:
        raise click.UsageError(f"{unused[0]} does not apply to {experiment}.")
    starts = ("start", "color_model") if experiment in VERIFICATION else ("pretrain", "start", "scratch")
    if len(given := [flags[name] for name in starts if choices[name]]) > 1:
        raise click.UsageError(f"Give one of {' and '.join(given)}.")
    if choices["pretrain_epochs"] and not choices["pretrain"]:
        raise click.UsageError("--pretrain-epochs needs --pretrain.")
    if experiment == "ablation" and len(choices["protocols"]) > 1:
        raise click.UsageError("The ablation takes one --protocol.")
    architecture = choices.pop("architecture")
    return Settings(paper=architecture and architecture == "paper", **choices)

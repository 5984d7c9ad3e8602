"""`lbp3d reproduce`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from lbp3d.cli import output
from lbp3d.cli.options import PATH, jobs_option, json_option, overwrite_option, reading_options
from lbp3d.cli.training import WATCHER
from lbp3d.models.experiments.api import plan, reproduce
from lbp3d.models.experiments.estimate import estimate, estimate_lines
from lbp3d.models.experiments.options import FRGC_PEOPLE, IDENTIFICATION, VERIFICATION, ExperimentOptions
from lbp3d.models.experiments.runner import Runner
from lbp3d.readers.options import Reading

_EPOCHS = click.IntRange(1)
_NOT_FOR = dict.fromkeys(IDENTIFICATION, ("pairs", "color_model", "face_model", "people")) | {
    "ablation": ("pairs", "color_model", "face_model", "people", "pretrain", "start"),
    "claims": ("pairs", "color_model", "start", "scratch"),
    **dict.fromkeys(VERIFICATION, ("scratch", "protocols", "epochs", "architecture", "face_model", "people")),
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
    help="Our network or the 2019 paper's.  [default: compact; paper for ablation and claims]",
)
@click.option("--pretrain", type=PATH, metavar="DATASET", help="Train on this first: FRGC, or CASIA-WebFace.")
@click.option(
    "--from", "start", type=PATH, metavar="MODEL", help="Where to start.  [default: the bundled model]"
)
@click.option(
    "--face-model", type=PATH, help="Pre-train on laser scans simulated from this file of `lbp3d pack`."
)
@click.option(
    "--people",
    type=click.IntRange(2, 10**6),
    metavar="N",
    help=f"How many people to simulate.  [default: {FRGC_PEOPLE}]",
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
      claims     2019: the whole method and its four claims, on any gallery/ and probes/
      lfw        2016: ten-fold verification
      defects    2016: Table 1, on LFW

    A run that was stopped resumes when the command is repeated.
    """
    options = _options(choices, reading.color)
    folder = folder or Path(f"reproduce-{options.experiment}")
    reading = replace(reading, color=options.experiment in VERIFICATION)
    runner = Runner(folder, reading, jobs, overwrite, WATCHER, output.failure)
    if estimate_only:
        left = estimate(plan(options).steps, runner)
        for line in estimate_lines(left):
            (output.note if as_json else output.say)(line)
        if as_json:
            output.json_line({"seconds": sum(seconds for _, seconds in left), "steps": dict(left)})
        return

    results = reproduce(options, runner)
    if as_json:
        output.json_line(results.record)
    else:
        output.say(f"{options.experiment}: {results.setup}")
        output.table(*results.table)
        for line in results.verdicts:
            output.say(line)
    output.note(f"The tables and figures are in {folder}")
    output.finish(runner.failures)


def _options(choices: dict[str, Any], color: bool) -> ExperimentOptions:
    experiment = choices["experiment"]
    flags = {option.name: option.opts[-1] for option in command.params}
    if unused := [flags[name] for name in _NOT_FOR[experiment] if choices[name]] + ["--color"] * color:
        raise click.UsageError(f"{unused[0]} does not apply to {experiment}.")
    starts = (
        ("start", "color_model")
        if experiment in VERIFICATION
        else ("pretrain", "start", "scratch", "face_model")
    )
    if len(given := [flags[name] for name in starts if choices[name]]) > 1:
        raise click.UsageError(f"Give one of {' and '.join(given)}.")
    if choices["pretrain_epochs"] and not (choices["pretrain"] or choices["face_model"]):
        raise click.UsageError("--pretrain-epochs needs --pretrain.")
    if choices["people"] and not choices["face_model"]:
        raise click.UsageError("--people needs --face-model.")
    if experiment in ("ablation", "claims") and len(choices["protocols"]) > 1:
        raise click.UsageError(f"{experiment} takes one --protocol.")
    architecture = choices.pop("architecture")
    return ExperimentOptions(paper=architecture and architecture == "paper", **choices)

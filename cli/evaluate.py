"""`lbp3d evaluate`."""

from pathlib import Path
from typing import Any

import click

from lbp3d.cli import output
from lbp3d.cli.datasets import camera_for, open_with_notes
from lbp3d.cli.options import (
    PATH,
    aligned_option,
    descriptor_option,
    jobs_option,
    json_option,
    overwrite_option,
    reading_options,
)
from lbp3d.cli.progress import scan_progress
from lbp3d.cli.recognition import color_model_option, note_missing_color, rate_option
from lbp3d.datasets import Dataset, Entry
from lbp3d.datasets.protocols import Protocol, load_protocol, protocol_names
from lbp3d.evaluation import inputs, outputs
from lbp3d.evaluation.described import Scans
from lbp3d.evaluation.stored import is_store, store_as_dataset
from lbp3d.evaluation.summary import fusion_note, headline, summarize, tables
from lbp3d.evaluation.trial import run_trial
from lbp3d.matching.database import is_gallery
from lbp3d.matching.describer import Describer
from lbp3d.readers.options import Reading
from lbp3d.scoring.features import Enrolled


def _list_protocols(context: click.Context, _parameter: click.Parameter, wanted: bool) -> None:
    if wanted:
        output.table((name, load_protocol(name).description) for name in protocol_names())
        context.exit()


@click.command()
@click.argument("dataset", type=PATH, required=False)
@click.option("--protocol", metavar="NAME", help="How to split DATASET: a name, or your own YAML file.")
@click.option(
    "--protocols",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_protocols,
    help="List the bundled protocols.",
)
@click.option(
    "-g",
    "--gallery",
    type=PATH,
    help="A folder, manifest, store or gallery file.  [default: the model's own classes]",
)
@click.option("--probes", type=PATH, multiple=True, help="A folder, manifest or store. May be repeated.")
@click.option("--by", metavar="TAG", help="Also give rank-1 for each value of a tag, or for each `person`.")
@click.option("-o", "--output", "folder", type=PATH, help="A folder for the report, plot and scores.")
@click.option("--name", help="What `compare` calls this run. Runs of one name share a row.")
@click.option(
    "-m",
    "--model",
    "models",
    type=PATH,
    multiple=True,
    help="A trained model. Repeat it to evaluate each in turn.  [default: the bundled one]",
)
@descriptor_option
@click.option(
    "--streams",
    multiple=True,
    metavar="NAMES",
    callback=lambda _context, _parameter, lists: " ".join(lists).replace(",", " ").split(),
    help="Use only these streams of the model, such as 3dlbp,sigmoid.  [default: all, with geometry]",
)
@click.option(
    "--matcher",
    "matchers",
    multiple=True,
    metavar="NAME",
    help="Use icp, lbp, nearest or your own module:name in place of the model. Repeat it to fuse several.",
)
@rate_option
@aligned_option
@reading_options
@color_model_option
@jobs_option
@overwrite_option
@json_option
def command(
    dataset: Path | None,
    protocol: str | None,
    gallery: Path | None,
    probes: tuple[Path, ...],
    by: str | None,
    folder: Path | None,
    name: str | None,
    models: tuple[Path, ...],
    streams: list[str],
    matchers: tuple[str, ...],
    false_match_rate: float,
    aligned: bool,
    reading: Reading,
    color_model: str | None,
    jobs: int | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Measure identification and verification rates.

    Give --gallery and --probes, or a DATASET and its --protocol. Probes of people who are not in the gallery
    are strangers. A scan that cannot be used counts as a miss.
    """
    if (gallery or probes) if dataset else (protocol or not probes or not (gallery or models)):
        raise click.UsageError("Give either --gallery and --probes, or a DATASET and its --protocol.")
    if models and matchers and not streams:
        raise click.UsageError("--matcher replaces the model. To fuse the two, name the model's --streams.")
    folders = outputs.result_folders(folder, models, overwrite)

    options: dict[str, Any] = vars(reading) | {"color_model": color_model}
    entries: list[Entry] | None = None
    usual_tag = ""
    if dataset:
        found = _open(dataset)
        options["camera"] = camera_for(found, reading.camera)
        chosen = _protocol(found, protocol)
        protocol, usual_tag, (entries, tried) = chosen.name, chosen.by, chosen.split(found)
    else:
        tried = list({entry.path: entry for path in probes for entry in _open(path).entries}.values())
        if gallery and not is_gallery(gallery):
            entries = _open(gallery).entries
    by = usual_tag if by is None else by.casefold()
    inputs.require_tag(tried, by)
    paths = {"gallery": str(dataset or gallery or ""), "probes": [str(path) for path in probes or [dataset]]}

    failed = False
    describers = [Describer(model, **options).loaded() for model in models] or [Describer(**options)]
    for describer, results in zip(describers, folders, strict=True):
        known = entries or inputs.enrolled_in(gallery, describer)
        if isinstance(known, Enrolled):
            note_missing_color(describer, known)
        with scan_progress(len(entries or ()) + len(tried), "Evaluating") as on_scan:
            scans = Scans(describer, aligned, jobs, on_scan, streams)
            for caution in inputs.cautions(known, tried, scans):
                output.note(caution)
            trial = run_trial(known, tried, scans, false_match_rate, matchers=matchers)
        summary = summarize(trial, by)
        summary |= {"protocol": protocol} if protocol else {}
        summary["provenance"]["name"] = name
        summary["provenance"]["data"] |= paths
        if as_json:
            output.json_line(summary)
        else:
            _print(summary, by, describer.model.source if len(models) > 1 else "")
        if results:
            outputs.write_outputs(results, trial, summary, by, scans)
            output.note(f"Wrote {', '.join(outputs.FILES)} in {results}")
        failed |= bool(trial.failures)
    output.finish(failed)


def _open(path: Path) -> Dataset:
    if not is_store(path):
        return inputs.with_depth(open_with_notes(path))
    dataset = inputs.with_depth(store_as_dataset(path))
    output.note(dataset.notes[0])
    return dataset


def _protocol(dataset: Dataset, name: str | None) -> Protocol:
    if name is None and "set" not in dataset.variations:
        fitting = [name for name in protocol_names() if name.startswith(dataset.layout)]
        raise click.UsageError(f"Give --protocol: {', '.join([*fitting, 'first'])}, or your own YAML file.")
    return load_protocol(name or "sets")


def _print(summary: dict[str, Any], by: str, model: str) -> None:
    output.say(f"Model: {model}. {headline(summary)}" if model else headline(summary))
    if note := fusion_note(summary):
        output.say(note)
    for table in tables(summary, by):
        output.say("")
        output.table(table.rows, table.header)

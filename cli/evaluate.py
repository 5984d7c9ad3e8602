"""`lbp3d evaluate`."""

from pathlib import Path
from typing import Any

import click

from lbp3d.cli import output
from lbp3d.cli.datasets import camera_for, open_with_notes
from lbp3d.cli.options import PATH, aligned_option, jobs_option, json_option, overwrite_option
from lbp3d.cli.recognition import describer_options, note_missing_color, rate_option
from lbp3d.datasets import Dataset, Entry
from lbp3d.datasets.detect import is_dataset
from lbp3d.datasets.protocols import load_protocol, protocol_names
from lbp3d.errors import InputError
from lbp3d.evaluation import outputs
from lbp3d.evaluation.described import Scans
from lbp3d.evaluation.summary import headline, summarize, tables
from lbp3d.evaluation.trial import run_trial
from lbp3d.matching.describer import Describer
from lbp3d.matching.gallery import Gallery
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
    help="A folder, manifest or gallery file.  [default: the model's own classes]",
)
@click.option("--probes", type=PATH, multiple=True, help="A folder or manifest. Repeat it to add strangers.")
@click.option("--by", metavar="TAG", help="Also give rank-1 for each value of a tag, or for each `person`.")
@click.option("-o", "--output", "folder", type=PATH, help="A folder for the report, plot and scores.")
@rate_option
@aligned_option
@describer_options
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
    false_match_rate: float,
    aligned: bool,
    options: dict[str, Any],
    jobs: int | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Measure identification and verification rates.

    Give --gallery and --probes, or a DATASET and its --protocol. Probes of people who are not in the gallery
    are strangers. A scan that cannot be used counts as a miss.
    """
    if (gallery or probes) if dataset else (protocol or not probes or not (gallery or options["model"])):
        raise click.UsageError("Give either --gallery and --probes, or a DATASET and its --protocol.")

    if folder:
        outputs.check_folder(folder, outputs.FILES, overwrite)
    found = _open(dataset) if dataset else None
    if found:
        options["camera"] = camera_for(found, options["camera"])
    describer = Describer(**options)
    known: list[Entry] | Enrolled
    if found:
        protocol, usual_tag, known, tried = _split(found, protocol)
    else:
        unique = {entry.path: entry for path in probes for entry in _open(path).entries}
        usual_tag, known, tried = "", _known_people(gallery, describer), list(unique.values())
    if not isinstance(known, list):
        note_missing_color(describer, known)
    by = usual_tag if by is None else by.casefold()
    entries = known if isinstance(known, list) else []
    _advise(entries, tried, by, aligned and not describer.model.recipe.aligned)

    with output.progress_bar(len(entries) + len(tried), "Evaluating") as advance:

        def on_scan(error: InputError | None) -> None:
            if error:
                output.failure(error)
            advance(1)

        scans = Scans(describer, aligned, jobs, on_scan)
        trial = run_trial(known, tried, scans, false_match_rate)
    summary = summarize(trial, by) | ({"protocol": protocol} if protocol else {})
    if as_json:
        output.json_line(summary)
    else:
        output.say(headline(summary))
        for table in tables(summary, by):
            output.say("")
            output.table(table.rows, table.header)
    if folder:
        outputs.write_outputs(folder, trial, summary, by, scans)
        output.note(f"Wrote {', '.join(outputs.FILES)} in {folder}")
    output.finish(trial.failures)


def _open(path: Path) -> Dataset:
    dataset = open_with_notes(path)
    if dataset.photos:
        raise InputError(f"{path}: holds photographs with no depth; for LFW use `lbp3d reproduce lfw`")
    return dataset


def _split(dataset: Dataset, name: str | None) -> tuple[str, str, list[Entry], list[Entry]]:
    if name is None and "set" not in dataset.variations:
        fitting = [name for name in protocol_names() if name.startswith(dataset.layout)]
        raise click.UsageError(f"Give --protocol: {', '.join([*fitting, 'first'])}, or your own YAML file.")
    protocol = load_protocol(name or "sets")
    return protocol.name, protocol.by, *protocol.split(dataset)


def _known_people(gallery: Path | None, describer: Describer) -> "list[Entry] | Enrolled":
    if gallery is None:
        if describer.model.classes is None:
            raise InputError("the model has no classes of its own; give --gallery")
        return describer.model.classes
    if is_dataset(gallery) or not gallery.exists():
        return _open(gallery).entries
    saved = Gallery(gallery)
    saved.describer = describer
    return saved.matcher().enrolled


def _advise(gallery: list[Entry], probes: list[Entry], by: str, unlike_the_model: bool) -> None:
    if by and not any(probe.label(by) for probe in probes):
        raise InputError(f"no probe has the tag {by!r}; see `lbp3d info` for a dataset's tags")
    if shared := {entry.path.resolve() for entry in gallery} & {probe.path.resolve() for probe in probes}:
        output.note(f"The gallery holds {output.count(len(shared), 'probe')} too, which flatters the rates.")
    if unlike_the_model:
        output.note("The model was not trained on aligned images, so they must be framed as its recipe says.")

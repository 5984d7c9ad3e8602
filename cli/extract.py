"""`lbp3d extract`."""

from dataclasses import replace
from pathlib import Path

import click

from lbp3d.cli import options, output
from lbp3d.cli.datasets import camera_for, open_with_notes
from lbp3d.errors import InputError
from lbp3d.extraction import Summary, extract
from lbp3d.readers.options import Reading
from lbp3d.recipe import load_recipe


@click.command()
@click.argument("dataset", type=options.PATH)
@click.option(
    "-o", "--output", "store", type=options.PATH, required=True, help="The store to make or add to."
)
@click.option("--rotate", is_flag=True, help="Add 18 views of each scan, turned by up to 30°.")
@click.option("--expressions", is_flag=True, help="Add 6 views of each scan with simulated expressions.")
@options.aligned_option
@options.recipe_option
@options.reading_options
@options.jobs_option
@options.scheduler_option
@options.overwrite_option
@options.json_option
def command(
    dataset: Path,
    store: Path,
    rotate: bool,
    expressions: bool,
    aligned: bool,
    recipe_name: str,
    reading: Reading,
    jobs: int | None,
    scheduler: str | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Turn DATASET into a store of descriptor images.

    DATASET is a folder with a subfolder for each person, a known dataset as downloaded, or a CSV manifest.
    Run it again to resume after a stop, or to add the scans that are new or changed.
    """
    if aligned and expressions:
        raise click.UsageError("--expressions needs whole scans, so it does not go with --aligned")
    found = open_with_notes(dataset)
    entries = found.entries
    if found.photos and not aligned:
        if rotate or expressions:
            raise InputError(f"{dataset}: photographs have no depth; leave out --rotate and --expressions")
        reading = replace(reading, color=True)
    reading = replace(reading, camera=camera_for(found, reading.camera))
    with output.progress_bar(len(entries), "Extracting") as advance:

        def on_scan(_entry: object, error: InputError | None) -> None:
            if error is not None:
                output.failure(error)
            advance(1)

        summary = extract(
            entries,
            store,
            replace(load_recipe(recipe_name), aligned=aligned),
            reading,
            rotate=rotate,
            expressions=expressions,
            jobs=jobs,
            scheduler=scheduler,
            overwrite=overwrite,
            on_scan=on_scan,
            notify=output.note,
        )
    if as_json:
        failures = [{"scan": path, "error": str(error)} for path, error in summary.failures.items()]
        output.json_line({"store": store, **vars(summary), "failed": len(failures), "failures": failures})
    else:
        _print_summary(store, summary)
    output.finish(summary.failures)


def _print_summary(store: Path, summary: Summary) -> None:
    if not summary.scans:
        output.say(f"{store}: not written, since no scan could be used")
        return
    views, scans = output.count(summary.views, "view"), output.count(summary.scans, "scan")
    done = (
        f"{summary.added:,} extracted, {summary.unchanged:,} already there, {len(summary.failures):,} failed"
    )
    output.say(f"{store}: {views} of {scans} of {output.count(summary.people, 'person', 'people')} ({done})")
    if summary.colorless:
        output.note(f"Found no colour for {output.count(summary.colorless, 'scan')}; save it as X.color.png")
    if summary.absent:
        kept = output.count(summary.absent, "scan")
        output.note(f"The store also keeps {kept} from outside this dataset; --overwrite starts afresh")

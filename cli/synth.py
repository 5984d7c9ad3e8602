"""`lbp3d synth`."""

from pathlib import Path
from typing import Any

import click

from lbp3d.cli import output
from lbp3d.cli.options import (
    PATH,
    jobs_option,
    json_option,
    overwrite_option,
    recipe_option,
    scheduler_option,
)
from lbp3d.errors import InputError
from lbp3d.recipe import load_recipe
from lbp3d.synthetic.batch import Simulation
from lbp3d.synthetic.settings import SENSORS, Settings

_FOLDER_FRAME = (256, 256)


def _frame(_context: click.Context, _parameter: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    try:
        width, height = map(int, text.lower().split("x"))
    except ValueError:
        raise click.BadParameter(f"must be a width and a height, such as 640x480, not {text!r}") from None
    return width, height


def _setting(name: str, kind: type, metavar: str, text: str, default: object, **more: Any) -> Any:
    """An option that is a field of `Settings`, which holds the default and checks the range."""
    return click.option(name, type=kind, metavar=metavar, help=f"{text}  [default: {default}]", **more)


@click.command()
@click.option("-o", "--output", "path", type=PATH, required=True, help="A dataset folder, or a store (.h5).")
@click.option(
    "--face-model",
    type=PATH,
    envvar="LBP3D_FACE_MODEL",
    show_envvar=True,
    help="The morphable model, as made by `lbp3d pack`. Required.",
)
@click.option(
    "--people", type=click.IntRange(1, 10**7), default=20, show_default=True, help="How many people."
)
@click.option("--scans", type=click.IntRange(1, 1000), default=8, show_default=True, help="Scans of each.")
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="Another seed, other people."
)
@click.option(
    "--sensor",
    "sensors",
    type=click.Choice(list(SENSORS)),
    multiple=True,
    help="Repeat for several.  [default: all]",
)
@_setting("--device", int, "SEED", "Take every scan with one device.", "a new one for each scan")
@_setting("--yaw", float, "DEGREES", "The largest turn to either side.", 90)
@_setting("--pitch", float, "DEGREES", "The largest nod.", 45)
@_setting("--roll", float, "DEGREES", "The largest tilt.", 20)
@_setting("--expressions", float, "SHARE", "Of scans that may have an expression.", 1)
@_setting("--occlusion", float, "SHARE", "Of scans with a hand or paper over the face.", 0.08)
@_setting("--masks", float, "SHARE", "Of scans with a surgical mask.", 0)
@_setting("--variety", float, "SHARE", "Of people far outside the face model, children among them.", 0)
@_setting("--multipath", float, "SHARE", "Of time-of-flight devices whose bouncing light is traced.", 0)
@_setting("--population", int, "SEED", "Draw everyone from one group, such as an age.", "all adults")
@_setting("--family", int, "SEED", "Let everyone descend from a few founders.", "unrelated people")
@_setting("--focal-error", float, "SHARE", "By which the stated focal length is too long.", 0)
@_setting("--unit-error", float, "SHARE", "By which all lengths read too large.", 0)
@_setting("--glasses", float, "SHARE", "Of people who usually wear glasses.", 0.2)
@_setting("--same-hair", float, "SHARE", "Of scans with the person's usual hairstyle.", 0.35)
@_setting("--background", float, "SHARE", "Of scans whose background is in range.", 0.5)
@_setting("--clutter", int, "N", "The most objects about the person.", 0)
@_setting("--distance", float, "NEAR FAR", "In millimetres.", "what suits each sensor", nargs=2)
@_setting("--frame", str, "WxH", "In pixels.", "256x256 for a folder, a crop for a store", callback=_frame)
@_setting("--focal", float, "PIXELS", "The frame's focal length.", "365, or 0.89 widths from 600 pixels")
@click.option("--color", is_flag=True, help="Also render registered colour.")
@recipe_option
@click.option("--no-faces", is_flag=True, help="Keep only the images in a store, and not the 3D faces.")
@jobs_option
@scheduler_option
@json_option
@overwrite_option
def command(
    path: Path,
    face_model: Path | None,
    people: int,
    scans: int,
    seed: int,
    recipe_name: str,
    no_faces: bool,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
    overwrite: bool,
    **chosen: Any,
) -> None:
    """Simulate depth scans of made-up people, as a dataset folder or straight into a store.

    Scan 0 of each person is near-frontal and neutral. Run it again to resume, or to add people.
    """
    if face_model is None:
        raise click.UsageError(
            "Give --face-model. Make it once with `lbp3d pack`, from a clone of ICT-FaceKit."
        )

    to_store = path.suffix.lower() in (".h5", ".hdf5")
    if not to_store:
        chosen["frame"] = chosen["frame"] or _FOLDER_FRAME
    try:
        settings = Settings(**{name: value for name, value in chosen.items() if value not in (None, ())})
    except InputError as error:
        raise click.UsageError(str(error)) from error
    output.announce_compiling()
    simulation = Simulation(face_model.resolve(), settings, seed, scans)
    with output.progress_bar(people * scans, "Simulating") as advance:
        how: dict[str, Any] = {
            "overwrite": overwrite,
            "jobs": jobs,
            "scheduler": scheduler,
            "advance": advance,
        }
        if to_store:
            recipe = load_recipe(recipe_name)
            added = simulation.to_store(path, people, recipe, faces=not no_faces, notify=output.note, **how)
        else:
            added = simulation.to_folder(path, people, **how)
    if as_json:
        output.json_line({"output": path, "people": people, "scans": people * scans, "added": added})
    else:
        output.say(
            f"{path}: {output.count(added, 'new scan')}, for {output.count(people, 'person', 'people')}"
        )

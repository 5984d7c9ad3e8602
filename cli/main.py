"""The `lbp3d` command. Each subcommand is `command` in the module of its name, imported on demand."""

from importlib import import_module
from typing import Any

import click

from lbp3d import __version__
from lbp3d.cli.interrupts import stopping_at_once
from lbp3d.errors import InputError

COMMANDS = {
    "demo": "Enrol and identify bundled simulated people.",
    "enroll": "Add people to a gallery, with no training.",
    "identify": "Name the person in each scan, or say unknown.",
    "verify": "Say whether two scans show the same person.",
    "watch": "Name the visitors in a camera's view or a recording.",
    "serve": "Offer a gallery over HTTP, on this machine.",
    "gallery": "List, check, rename, remove or move the people of a gallery.",
    "calibrate": "Fit a model's thresholds to your own scans.",
    "extract": "Turn a dataset into a store of descriptor images.",
    "train": "Train a model from scratch on stores.",
    "finetune": "Teach a trained model the people of a store.",
    "evaluate": "Measure identification and verification rates.",
    "compare": "Set the results of several evaluations side by side.",
    "embed": "Save the features of scans.",
    "reproduce": "Run a paper's experiment from its raw datasets.",
    "show": "Draw each stage of one scan.",
    "synth": "Simulate a dataset.",
    "pack": "Pack an ICT-FaceKit checkout into a face model file.",
    "info": "Describe a dataset, scan, store, gallery or model.",
}
_SPELLINGS = {"enrol": "enroll"}
_RESUMABLE = ("enroll", "extract", "train", "finetune", "reproduce", "synth")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        name = _SPELLINGS.get(name, name)
        return import_module(f"lbp3d.cli.{name}").command if name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly on this one.
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else " ".join(str(error).split())
            raise click.ClickException(f"{cause}; check the path, its permissions and free space") from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="lbp3d")
@click.pass_context
def main(context: click.Context) -> None:
    """Recognise faces from depth frames and 3D scans. Start with `lbp3d demo`."""
    name = str(context.invoked_subcommand)
    context.with_resource(stopping_at_once(_SPELLINGS.get(name, name) in _RESUMABLE))

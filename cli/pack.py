"""`lbp3d pack`."""

from pathlib import Path

import click

from lbp3d._support.files import refuse_to_overwrite
from lbp3d.cli import output
from lbp3d.cli.options import PATH, overwrite_option
from lbp3d.synthetic.facekit import read_facekit


@click.command()
@click.argument("checkout", type=PATH)
@click.option("-o", "--output", "path", type=PATH, required=True, help="The face model to write (.npz).")
@overwrite_option
def command(checkout: Path, path: Path, overwrite: bool) -> None:
    """Pack a CHECKOUT of ICT-FaceKit into the face model file that `lbp3d synth` takes."""
    refuse_to_overwrite(path, overwrite)
    model = read_facekit(checkout, lambda meshes: output.progress(meshes, label="Reading", unit="mesh"))
    model.save(path)
    modes = output.count(len(model.identity), "identity mode")
    output.say(f"{path}: {modes} and {output.count(len(model.expression), 'blend shape')}")

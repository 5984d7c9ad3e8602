"""`lbp3d show`."""

from dataclasses import replace
from pathlib import Path

import click

from lbp3d._support.files import refuse_to_overwrite
from lbp3d.cli import options, output
from lbp3d.errors import InputError, NoFaceError
from lbp3d.face import stages
from lbp3d.face.loading import load_faces, load_image
from lbp3d.face.normalize import require_sighting
from lbp3d.matching.describer import Describer
from lbp3d.readers import scan_files
from lbp3d.readers.options import Reading
from lbp3d.recipe import load_recipe
from lbp3d.scan import Scan


@click.command()
@click.argument("scans", nargs=-1, required=True, type=options.PATH)
@click.option("-o", "--output", "picture", type=options.PATH, required=True, help="The picture to write.")
@options.aligned_option
@options.recipe_option
@options.reading_options
@options.jobs_option
@options.overwrite_option
def command(
    scans: tuple[Path, ...],
    picture: Path,
    aligned: bool,
    recipe_name: str,
    reading: Reading,
    jobs: int | None,
    overwrite: bool,
) -> None:
    """Draw each stage of a scan, side by side.

    Several SCANS, or a folder, are taken as frames of one clip and fused into one cleaner face.
    """
    stages.check_picture_name(picture)
    refuse_to_overwrite(picture, overwrite)
    recipe = replace(load_recipe(recipe_name), aligned=aligned)
    # One file is tried whatever its name, so that the reader can say what is wrong with it.
    paths = list(scans) if len(scans) == 1 and not scans[0].is_dir() else scan_files(scans)
    if not paths:
        raise InputError(f"{scans[0]}: holds no scans; give a depth frame, a cloud or a mesh")
    if aligned:
        if len(paths) > 1:
            raise click.UsageError("--aligned takes one image")
        stages.save_sheet(stages.image_panels(load_image(paths[0], recipe, reading), recipe), picture)
        output.say(f"{picture}: the stages of {paths[0]}")
        return

    faces, faceless = {}, None
    for path, face in zip(paths, output.progress(load_faces(paths, reading, jobs), len(paths)), strict=True):
        if isinstance(face, InputError):
            output.failure(face)
            faceless = path if isinstance(face, NoFaceError) else faceless
        else:
            faces[path] = face
    if faces:
        best = max(faces, key=lambda path: faces[path].quality)
        fused = Describer().fuse(list(faces.values()))
        scan = require_sighting(reading.read(best)).scan
        stages.save_sheet(stages.clip_panels(scan, faces[best], fused, recipe), picture)
        angles = "yaw {:.0f}°, pitch {:.0f}°, roll {:.0f}°".format(*faces[best].angles)
        clip = f", fused from {len(faces)} frames" if len(faces) > 1 else ""
        output.say(f"{picture}: the stages of {best} ({angles}, quality {faces[best].quality:.2f}){clip}")
        _say_how_read(scan)
    elif faceless and (panels := stages.scan_panels(scan := reading.read(faceless), None)):
        stages.save_sheet(panels, picture)
        output.say(f"{picture}: {faceless} as it was read")
        _say_how_read(scan)
    output.finish(len(faces) < len(paths))


def _say_how_read(scan: Scan) -> None:
    if scan.depth is not None:
        camera = scan.as_taken.camera
        numbers = "fx {:g}, fy {:g}, cx {:g}, cy {:g}".format(*camera.intrinsics)
        lens = ", with its lens" if camera.distortion else ""
        output.say(f"  camera: {numbers}{lens} ({scan.provenance.camera_reason})")
    output.say(f"  unit: {scan.provenance.unit:g} mm a count ({scan.provenance.unit_reason})")

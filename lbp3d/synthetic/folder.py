"""Simulated scans as a dataset folder, with their true poses."""

import json
import zlib
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from lbp3d._support.files import replacing
from lbp3d.errors import InputError
from lbp3d.synthetic.settings import Settings
from lbp3d.synthetic.simulator import Simulated

_VERSION = 1
_MARK, _CAMERA, TRUTH = "simulation.json", "camera.json", "truth.json"


def png_files(simulated: Simulated, stem: str) -> dict[str, bytes]:
    """A scan's PNG files by name: depth in millimetres, 0 where missing, and any colour."""
    scan = simulated.scan
    assert scan.depth is not None
    images = {f"{stem}.png": np.rint(np.nan_to_num(scan.depth)).clip(0, 65535).astype(np.uint16)}
    if scan.color is not None:
        images[f"{stem}.color.png"] = scan.color
    files = {}
    for name, image in images.items():
        # Noise has no long repeats to find: looking for runs alone is four times as quick, and 8% larger.
        Image.fromarray(image).save(encoded := BytesIO(), "PNG", compress_type=zlib.Z_RLE)
        files[name] = encoded.getvalue()
    return files


def truth_of(simulated: Simulated) -> dict[str, Any]:
    return {
        "pose": simulated.pose.round(6).tolist(),
        **dict(zip(("yaw", "pitch", "roll"), np.round(simulated.angles, 2).tolist(), strict=True)),
        "sensor": simulated.sensor.name,
        "expression": simulated.expression,
        "occluded": simulated.occluded,
    }


def camera_file(settings: Settings) -> dict[str, bytes]:
    """The intrinsics in Open3D's layout."""
    camera = settings.camera
    if camera is None or settings.frame is None:
        raise InputError("frame: the scans of a folder share one camera; give a frame size, such as 512x424")
    matrix = [camera.fx, 0, 0, 0, camera.fy, 0, camera.cx, camera.cy, 1]
    width, height = settings.frame
    return {
        _CAMERA: json.dumps({"width": width, "height": height, "intrinsic_matrix": matrix}).encode() + b"\n"
    }


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, contents in files.items():
        with replacing(folder / name) as scratch:
            scratch.write_bytes(contents)


def prepare(folder: Path, settings: Settings, description: dict[str, Any], *, overwrite: bool) -> None:
    """Make `folder` ready for the simulation described. The same simulation, begun or done, is kept."""
    if folder.is_file():
        raise InputError(f"{folder}: is a file; name a folder, or a store that ends in .h5")
    mark = json.dumps({"version": _VERSION} | description, indent=1).encode() + b"\n"
    files = {_MARK: mark} | camera_file(settings)
    if overwrite:
        # Remove only what a simulation writes, and first the files that say that a person is done.
        for pattern in (TRUTH, "scan-[0-9]*.png"):
            for path in folder.glob(f"person-[0-9]*/{pattern}"):
                path.unlink()
        for person in folder.glob("person-[0-9]*/"):
            if not any(person.iterdir()):
                person.rmdir()
    elif (folder / _MARK).is_file():
        if (folder / _MARK).read_bytes() != mark:
            raise InputError(
                f"{folder}: was simulated with other options (see {_MARK}); "
                "use the same options, another output, or --overwrite"
            )
    elif any(folder.glob("[!.]*")):
        raise InputError(f"{folder}: already holds other files; choose another folder, or pass --overwrite")
    write_files(folder, files)

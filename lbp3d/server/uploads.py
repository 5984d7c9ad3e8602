"""From uploaded files to scans. Nothing that a client sends is ever used as a path."""

import shutil
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import File, Form, HTTPException, UploadFile

from lbp3d.errors import InputError
from lbp3d.limits import MAX_SCAN_BYTES
from lbp3d.readers import contents
from lbp3d.readers.camera_models import known_name
from lbp3d.readers.cameras import CameraLike
from lbp3d.readers.color import picture_from
from lbp3d.readers.options import Reading
from lbp3d.readers.read import scan_from
from lbp3d.readers.registry import EXTENSIONS, reader_for
from lbp3d.scan import Scan

MAX_UPLOADED_SCANS = 32  # in one request

_EXTENSIONS = [extension for extensions in EXTENSIONS.values() for extension in extensions]


@dataclass
class Uploads:
    """The form fields with which every route takes scans."""

    scan: Annotated[
        list[UploadFile], File(description="A scan. Its name's extension says what format it is in.")
    ]
    color: Annotated[
        list[UploadFile] | None, File(description="For each depth frame, a picture that is registered to it.")
    ] = None
    camera: Annotated[
        UploadFile | str | None,
        File(description="fx,fy,cx,cy, a camera's name, or a camera file's contents."),
    ] = None
    depth_scale: Annotated[float | None, Form(gt=0, description="Millimetres in one unit of the scans.")] = (
        None
    )

    def read(self, defaults: Reading) -> list[Scan]:
        """Readers take files, so each upload is for a moment in a folder that only this user can open."""
        if len(self.scan) > MAX_UPLOADED_SCANS:
            raise HTTPException(413, f"the request has over {MAX_UPLOADED_SCANS} scans; send fewer at a time")
        if self.color and len(self.color) != len(self.scan):
            raise InputError("the numbers of color and scan files differ; send one for each scan, or none")
        with TemporaryDirectory(prefix="lbp3d-") as folder:
            camera_file = Path(folder, "camera")
            reading = Reading(
                self._camera(camera_file) or defaults.camera,
                self.depth_scale or defaults.depth_scale,
                defaults.color,
            )
            try:
                return [
                    _scan(upload, color, Path(folder, str(number)), reading)
                    for number, (upload, color) in enumerate(zip_longest(self.scan, self.color or []))
                ]
            except InputError as error:
                raise InputError(str(error).replace(str(camera_file), "camera")) from None

    def _camera(self, file: Path) -> CameraLike | None:
        """Text that is not a name goes into a file, so that it is parsed and never looked up on disk."""
        if not self.camera:
            return None
        if isinstance(self.camera, str) and (name := known_name(self.camera)):
            return name
        file.write_bytes(self.camera.encode() if isinstance(self.camera, str) else self.camera.file.read())
        return file


def _scan(upload: UploadFile, color: UploadFile | None, folder: Path, reading: Reading) -> Scan:
    name = contents.excerpt(PureWindowsPath(upload.filename or "").name[-120:]) or "scan"
    extension = next((known for known in _EXTENSIONS if name.lower().endswith(known)), None)
    if extension is None:
        raise HTTPException(415, f"{name}: is not a known kind of scan; use one of {' '.join(_EXTENSIONS)}")
    folder.mkdir()  # A mesh can name only files in its own folder, and this one has no others.
    path = folder / f"scan{extension}"
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    with contents.reading(name):
        contents.check_file(path, MAX_SCAN_BYTES)
        found = reader_for(path)(path, reading.color)
        if reading.color and color and found.points is None:
            found.color = picture_from(color.file)
    return scan_from(found, name, camera=reading.camera, depth_scale=reading.depth_scale)

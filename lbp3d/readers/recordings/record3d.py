"""The .r3d files of the Record3D app: a ZIP of LZFSE-compressed depth in metres, and JPEG pictures."""

import json
import re
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from lbp3d._support.extras import require_extra
from lbp3d.readers.color import picture_from
from lbp3d.readers.contents import Contents, Unusable, check_limit
from lbp3d.readers.options import Reading
from lbp3d.readers.recordings.capture import USUAL_FRAME_RATE, Capture, Captures, depth_scan
from lbp3d.scan import Scan

MAX_MEMBER_BYTES = 32 * 2**20  # of one file in the archive, once expanded

_DEPTH = re.compile(r"rgbd/(\d+)\.depth")


def captures(path: Path, reading: Reading) -> Captures:
    require_extra("cameras", f"{path}: a Record3D recording", "liblzfse")
    with ZipFile(path) as archive:
        if "metadata" not in archive.namelist():
            raise Unusable("has no metadata; export it from Record3D as .r3d")
        metadata = json.loads(_member(archive, "metadata"))
        # Where both are given, "fps" can be the rate that was asked for and not the one that was reached.
        times, rate = metadata.get("frameTimestamps") or [], metadata.get("fps") or USUAL_FRAME_RATE
        numbers = sorted(int(found[1]) for found in map(_DEPTH.fullmatch, archive.namelist()) if found)
        for number in numbers:
            time = times[number] if numbers[-1] < len(times) else number / rate
            yield Capture(float(time), partial(_scan, archive, number, metadata, reading))


def _member(archive: ZipFile, name: str) -> bytes:
    check_limit(archive.getinfo(name).file_size, MAX_MEMBER_BYTES, f"bytes in {name}")
    return archive.read(name)


def _scan(archive: ZipFile, number: int, metadata: dict[str, Any], reading: Reading, name: str) -> Scan:
    import liblzfse

    metres = np.frombuffer(liblzfse.decompress(_member(archive, f"rgbd/{number}.depth")), "<f4")
    # The depth is a smaller copy of the picture, and older files do not give its size.
    width = round((len(metres) * metadata["w"] / metadata["h"]) ** 0.5)
    color = picture_from(BytesIO(_member(archive, f"rgbd/{number}.jpg"))) if reading.color else None
    return depth_scan(
        Contents(depth=metres.reshape(-1, width), color=color, unit=1000), metadata, reading, name
    )

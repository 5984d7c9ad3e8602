"""Binary glTF scenes."""

import json
import struct
from pathlib import Path

from lbp3d.limits import MAX_NUMBERS
from lbp3d.readers.contents import Contents, Unusable, check_limit, check_promise, damaged, decoding
from lbp3d.readers.formats import mesh


def read(path: Path, color: bool) -> Contents:
    data = path.read_bytes()
    if not data.startswith(b"glTF"):
        raise damaged("has no GLB header")
    with decoding("GLB file"):
        size, json_size = struct.unpack_from("<II", data, 8)
        check_promise(size, len(data), "bytes")
        scene = json.loads(data[20 : 20 + json_size])
        # Accessors may overlap or have no bytes behind them, so the file's size bounds nothing.
        items = sum(abs(int(accessor["count"])) for accessor in scene.get("accessors", []))
        check_limit(items, MAX_NUMBERS, "values")
        if any("draco" in name or "meshopt" in name for name in scene.get("extensionsRequired", [])):
            raise Unusable("has compressed geometry; export it without Draco or meshopt")
    return mesh.load(path, data, color)

"""From a path or an array to a `Scan`."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from lbp3d.geometry.camera import Camera
from lbp3d.limits import MAX_SCAN_BYTES
from lbp3d.readers.color import companion
from lbp3d.readers.contents import Unusable, check_file, reading
from lbp3d.readers.registry import reader_for
from lbp3d.scan import Scan


def read_scan(source: Any, *, camera: Any = None, depth_scale: float | None = None, color: bool = False) -> Scan:
    if isinstance(source, Scan):
        return source
    if isinstance(source, np.ndarray):
        if source.shape[1] == 3:
            return Scan(points=source.astype(np.float32))
        return Scan(depth=np.where(source > 0, source, np.nan).astype(np.float32), camera=camera)
    path = Path(source)
    with reading(path):
        check_file(path, MAX_SCAN_BYTES)
        counts = reader_for(path)(path, color).depth
        assert counts is not None
        depth = counts.astype(np.float32) * np.float32(depth_scale or 1)
        depth[counts == 0] = np.nan
        if camera is None:
            files = [folder / "camera.json" for folder in path.absolute().parents]
            file = next(filter(Path.exists, files), None)
            if file is None:
                raise Unusable("has no intrinsics; put a camera.json beside it")
            matrix = json.loads(file.read_text())["intrinsic_matrix"]
            camera = Camera(matrix[0], matrix[4], matrix[6], matrix[7])
        return Scan(depth=depth, camera=camera, color=companion(path) if color else None, source=str(path))

"""The options with which every command and the Python API read scans."""

from dataclasses import dataclass

import numpy as np

from lbp3d._support.files import PathLike
from lbp3d.readers.cameras import CameraLike
from lbp3d.readers.read import read_scan
from lbp3d.scan import Scan


@dataclass(frozen=True)
class Reading:
    """How files are read: the options of `read_scan`."""

    camera: CameraLike | None = None
    depth_scale: float | None = None
    color: bool = False

    def read(self, source: PathLike | np.ndarray | Scan) -> Scan:
        return read_scan(source, camera=self.camera, depth_scale=self.depth_scale, color=self.color)


AS_SAVED = Reading()

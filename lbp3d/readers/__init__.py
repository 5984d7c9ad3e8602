"""Reading depth frames, clouds and meshes: one module a format, listed in `registry`."""

from lbp3d.readers.color import read_color
from lbp3d.readers.read import read_scan
from lbp3d.readers.registry import is_scan_file, scan_files

__all__ = ["is_scan_file", "read_color", "read_scan", "scan_files"]

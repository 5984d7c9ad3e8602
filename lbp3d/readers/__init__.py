"""Reading depth frames, clouds and meshes: one module a format, listed in `registry`."""

from lbp3d.readers.color import read_color
from lbp3d.readers.folders import is_scan_file, scan_files
from lbp3d.readers.read import companion_files, read_scan

__all__ = ["companion_files", "is_scan_file", "read_color", "read_scan", "scan_files"]

"""Scans that a gallery should think twice about."""

from dataclasses import replace

import numpy as np

import lbp3d


def side_by_side(left, right):
    """One frame with the people of two."""
    scans = [lbp3d.read_scan(path) for path in (left, right)]
    camera = scans[0].camera
    camera = replace(camera, cx=camera.cx + scans[0].depth.shape[1] / 2)
    return lbp3d.Scan(np.hstack([scan.depth for scan in scans]), camera, source="two people")

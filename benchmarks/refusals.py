"""CPU time to refuse scans with no face, once they are read.

python benchmarks/refusals.py [FOLDER_OF_EMPTY_FRAMES]
"""

import sys
import time

import numpy as np
from scipy.ndimage import gaussian_filter

import lbp3d
from lbp3d.readers import scan_files
from lbp3d.readers.contents import Contents
from lbp3d.readers.read import scan_from


def lumpy_ball(side: int, radius: float, lumps: float) -> tuple[np.ndarray, np.ndarray]:
    """The points and triangles of a closed surface with bumps the size of a nose."""
    bumps = gaussian_filter(
        np.random.default_rng(0).normal(size=(side, side)), side * 2.5 / radius, mode="wrap"
    )
    up, around = np.meshgrid(np.linspace(-1.5, 1.5, side), np.linspace(0, 2 * np.pi, side))
    rays = np.dstack([np.cos(up) * np.cos(around), np.sin(up), np.cos(up) * np.sin(around)])
    points = rays * (radius + lumps * bumps / bumps.std())[..., None]
    index = np.arange(side**2).reshape(side, side)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]
    triangles = np.concatenate([np.dstack(three).reshape(-1, 3) for three in ((a, c, b), (b, c, d))])
    return points.reshape(-1, 3), triangles


def made_scans() -> dict[str, lbp3d.Scan]:
    scans = {}
    for side, radius in ((70, 110), (160, 110), (300, 110), (300, 600), (1000, 110), (1000, 1000)):
        points, triangles = lumpy_ball(side, radius, 8)
        for kind, faces in (("mesh", triangles), ("cloud", None)):
            name = f"{kind} of {len(points):,} points, {2 * radius} mm wide"
            scans[name] = scan_from(Contents(points=points.astype(np.float32), triangles=faces), name)
    return scans


def milliseconds_to_refuse(scan: lbp3d.Scan) -> float:
    start = time.process_time()
    try:
        lbp3d.normalize(scan)
        print(f"a face was found in {scan.source}")
    except lbp3d.NoFaceError:
        pass
    return (time.process_time() - start) * 1000


if __name__ == "__main__":
    frames = {path.name: lbp3d.read_scan(path) for path in scan_files(sys.argv[1:])}
    for name, scan in (frames | made_scans()).items():
        print(f"{min(milliseconds_to_refuse(scan) for _ in range(2)):7.0f} ms  {name}")

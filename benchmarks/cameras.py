"""Members named when real probes are seen through a wide lens, saved in other units, or given a wrong camera.

python benchmarks/cameras.py FOLDER [STEP]

FOLDER has gallery/<person>/ and probes/<person>/, as frames in millimetres. Every STEP-th probe is used.
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

import lbp3d
from lbp3d import Camera, Scan, read_scan
from lbp3d.geometry.raster import rasterize
from lbp3d.geometry.rotation import rotation_matrix
from lbp3d.readers import scan_files
from lbp3d.readers.camera_models import NAMED

AZURE = NAMED["azure-kinect"][0].camera


def counts(depth: np.ndarray, unit: float = 1) -> np.ndarray:
    return np.nan_to_num(depth / unit).round().clip(0, 65535).astype(np.uint16)


def azure_frame(scan: Scan, degrees: float) -> np.ndarray:
    """What an Azure Kinect in the same place would record if it were turned so far aside."""
    points = scan.camera.unproject(scan.depth).reshape(-1, 3) @ rotation_matrix(degrees).T
    index = np.arange(scan.depth.size).reshape(scan.depth.shape)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]
    triangles = np.concatenate([np.dstack(three).reshape(-1, 3) for three in ((a, c, b), (b, c, d))])
    triangles = triangles[np.ptp(scan.depth.ravel()[triangles], axis=1) < 40]
    return counts(rasterize(AZURE.project(points), triangles, (576, 640))[..., 0])


def refocused(scan: Scan, factor: float) -> Camera:
    return replace(scan.camera, fx=scan.camera.fx * factor, fy=scan.camera.fy * factor)


CASES: dict[str, Callable[[Scan], Scan]] = {
    "original": lambda scan: scan,
    "Azure lens, centre": lambda scan: read_scan(azure_frame(scan, 0)),
    "Azure lens, 15°": lambda scan: read_scan(azure_frame(scan, 15)),
    "Azure lens, 25°": lambda scan: read_scan(azure_frame(scan, 25)),
    "Azure lens, 25°, ignored": lambda scan: read_scan(azure_frame(scan, 25), camera=AZURE.intrinsics),
    "metres": lambda scan: read_scan(scan.depth / 1000, camera=scan.camera),
    "0.25 mm, given": lambda scan: read_scan(counts(scan.depth, 0.25), camera=scan.camera, depth_scale=0.25),
    "0.25 mm, not given": lambda scan: read_scan(counts(scan.depth, 0.25), camera=scan.camera),
    "0.1 mm, not given": lambda scan: read_scan(counts(scan.depth, 0.1), camera=scan.camera),
    "portrait": lambda scan: read_scan(np.rot90(scan.depth), camera=scan.camera),
    "swapped bytes": lambda scan: read_scan(counts(scan.depth).byteswap(), camera=scan.camera),
    "disparity": lambda scan: read_scan(1000 / scan.depth, camera=scan.camera),
    "focal length × 0.63": lambda scan: read_scan(scan.depth, camera=refocused(scan, 0.63)),
    "focal length × 1.4": lambda scan: read_scan(scan.depth, camera=refocused(scan, 1.4)),
}
CAUSES = ("finer counts", "swapped", "disparity", "focal length")


def outcome(gallery: lbp3d.Gallery, change: Callable[[Scan], Scan], path: Path) -> str:
    try:
        name = gallery.identify(change(read_scan(path))).identity
    except lbp3d.InputError as error:
        return next((f"refused: {cause}" for cause in CAUSES if cause in str(error)), "refused")
    return "unknown" if name is None else "named" if name == path.parent.name else "WRONG"


if __name__ == "__main__":
    folder, step = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1
    probes = scan_files(folder / "probes")[::step]
    with tempfile.TemporaryDirectory() as scratch:
        gallery = lbp3d.Gallery(Path(scratch) / "gallery")
        for path in scan_files(folder / "gallery"):
            gallery.enroll(path.parent.name, path, force=True)
        for case, change in CASES.items():
            tally = Counter(outcome(gallery, change, path) for path in probes)
            print(f"{case:26}", ", ".join(f"{key} {n / len(probes):.1%}" for key, n in tally.most_common()))

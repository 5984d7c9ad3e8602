"""`read_scan` on each format, cold and warm, beside the library that a user would call for the same arrays.

python benchmarks/readers.py --face-model ict-light.npz [PNG OBJ ...]
"""

import numpy as np
from contest import Case, calling, main

FRAMES = {"160×120": (160, 120), "1280×720": (1280, 720)}
# A point for each pixel.
CLOUDS = {"19,000 points": (160, 120), "307,000 points": (640, 480)}
EURECOM = {"256×256": (640, 480)}


def same(scan, expected):
    if scan.points is None:
        return np.allclose(scan.depth, expected, equal_nan=True)
    points, triangles = expected
    if triangles is None:
        return scan.triangles is None and np.allclose(scan.points, points)
    return np.allclose(scan.points[scan.triangles], points[triangles])


def case(name, file, sizes, peer):
    files = {label: (file, size) for label, size in sizes.items()}
    sides = calling("lbp3d:read_scan"), calling(f"peer.formats:{peer}")
    return Case(f"read_scan, {name}", "scan_file", files, *sides, same)


CASES = [
    case("PNG", "frame.png", FRAMES, "picture"),
    case("TIFF", "frame.tif", FRAMES, "tiff"),
    case("PGM", "frame.pgm", FRAMES, "picture"),
    case("NPY", "frame.npy", FRAMES, "npy"),
    case("CSV frame", "frame.csv", FRAMES, "csv_frame"),
    case("OBJ", "mesh.obj", CLOUDS, "mesh"),
    case("PLY mesh", "mesh.ply", CLOUDS, "mesh"),
    case("PLY cloud", "cloud.ply", CLOUDS, "mesh"),
    case("text PLY", "text.ply", CLOUDS, "mesh"),
    case("STL", "mesh.stl", CLOUDS, "mesh"),
    case("OFF", "mesh.off", CLOUDS, "mesh"),
    case("GLB", "mesh.glb", CLOUDS, "mesh"),
    case("VRML", "mesh.wrl", CLOUDS, "vrml"),
    case("PCD", "cloud.pcd", CLOUDS, "binary_pcd"),
    case("text PCD", "text.pcd", CLOUDS, "text_pcd"),
    case("XYZ", "cloud.xyz", CLOUDS, "table"),
    case("CSV points", "cloud.csv", CLOUDS, "csv_points"),
    case("FRGC", "frgc.abs", CLOUDS, "frgc"),
    case("gzipped FRGC", "frgc.abs.gz", CLOUDS, "frgc"),
    case("Bosphorus", "bosphorus.bnt", CLOUDS, "bosphorus"),
    case("EURECOM text", "s1/a/b/depth_0001_s1_Neutral.txt", EURECOM, "eurecom_text"),
    case("EURECOM OBJ", "s1/a/depth_0001_s1_Neutral.obj", EURECOM, "eurecom_obj"),
]

if __name__ == "__main__":
    main("readers", __doc__)

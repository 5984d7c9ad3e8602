"""Files that promise too much are refused before their memory is asked for."""

import gzip
import json
import struct
import subprocess
import sys
import zlib

import pytest

from lbp3d import limits

CAPPED = """
import resource, sys
import pypcd4, simdjson, tifffile
from lbp3d import InputError, read_scan
with open("/proc/self/statm") as file:
    used = int(file.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 400 * 2**20,) * 2)
for path in sys.argv[1:]:
    try:
        read_scan(path, camera="kinect-v1")
    except InputError as error:
        print(error)
"""
PCD = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 {}\nWIDTH {n}\nHEIGHT 1\nPOINTS {n}\nDATA {}\n"
PLY = "ply\nformat binary_little_endian 1.0\nelement vertex {}\nproperty float x\nend_header\n"
PAST, SHORT = "past the limit", "cut short"


def vast_files():
    header = b"IHDR" + struct.pack(">IIBBBBB", 60_000, 60_000, 16, 0, 0, 0, 0)
    crc = struct.pack(">I", zlib.crc32(header))
    yield "a.png", b"\x89PNG\r\n\x1a\n\0\0\0\x0d" + header + crc + b"\0\0\0\0IDAT", PAST
    tags = b"".join(struct.pack("<HHII", *entry) for entry in [(256, 4, 1, 60_000), (257, 4, 1, 60_000)])
    yield "a.tif", b"II*\0\x08\0\0\0\2\0" + tags + bytes(4), PAST
    yield "a.pgm", "P5 60000 60000 65535\n", PAST
    yield "b.pgm", "P5 4000 4000 65535\n", SHORT
    header = b"{'descr': '<f8', 'fortran_order': False, 'shape': (60000, 60000), }\n"
    yield "a.npy", b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header, "not a readable"
    yield "a.abs", "60000 rows\n60000 columns\npixels (flag X Y Z):\n1\n", PAST
    yield "a.abs.gz", gzip.compress(b"0 " * 2**23) * 200, PAST
    yield "a.xyz", gzip.compress(b"1," * 2**22) * 9 + gzip.compress(b"," * 2**23) * 5, PAST
    yield "a.bnt", struct.pack("<HHdHI", 9, 9, -1e9, 0, 2**32 - 1), SHORT
    yield "a_depth.bin", struct.pack("<4i", 4000, 4000, 2**31 - 1, 0), "runs of pixels"
    yield "a.off", "OFF\n999999999 999999999 0\n1 2 3\n", SHORT
    yield "a.stl", bytes(80) + b"\xff" * 54, SHORT
    yield "a.ply", PLY.format(10**12), PAST
    yield "b.ply", PLY.format(10**7), SHORT
    yield "a.pcd", PCD.format(1, "binary", n=10**12), PAST
    yield "b.pcd", PCD.format(10**9, "binary", n=1), PAST
    yield "c.pcd", PCD.format(1, "binary_compressed", n=9).encode() + struct.pack("<II", 0, 2**32 - 1), PAST
    scene = json.dumps({"accessors": [{"count": 10**10, "type": "VEC3", "componentType": 5126}]}).encode()
    yield "a.glb", b"glTF" + struct.pack("<3I", 2, 20 + len(scene), len(scene)) + b"JSON" + scene, PAST
    yield "sparse.obj", "v 1 2 3", PAST


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS and /proc")
def test_vast_files_are_refused_under_a_memory_cap(save):
    causes = {save(name, content): cause for name, content, cause in vast_files()}
    with list(causes)[-1].open("r+b") as file:
        file.truncate(limits.MAX_SCAN_BYTES + 1)
    done = subprocess.run([sys.executable, "-c", CAPPED, *causes], capture_output=True, text=True, check=True)
    for (path, cause), line in zip(causes.items(), done.stdout.splitlines(), strict=True):
        assert line.startswith(f"{path}: ") and cause in line
    assert done.stderr == ""

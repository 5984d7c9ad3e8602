"""PLY and GLB files as exporters really write them, and as faulty ones do."""

import io
import json
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from lbp3d import read_scan

POINTS = np.random.default_rng(0).uniform((-80, -100, -700), (80, 100, -600), (60, 3)).astype("<f4")
TRIANGLES = np.arange(60).reshape(20, 3)
AXES = "property float x\nproperty float y\nproperty float z\n"
FACES = "element face 20\nproperty list uchar int vertex_indices\n"


def ply(form, faces):
    header = f"ply\nformat {form} 1.0\nelement vertex 60\n{AXES}{FACES if faces else ''}end_header\n"
    rows = [("3f", *point) for point in POINTS] + [("B3i", 3, *corners) for corners in TRIANGLES if faces]
    return header.encode() + b"".join(
        " ".join(map(str, row)).encode() + b"\n" if form == "ascii" else struct.pack(f"<{types}", *row)
        for types, *row in rows
    )


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian"])
@pytest.mark.parametrize("faces", [False, True])
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (b"vertex 60", b"vertex 30"),
        (b"vertex 60", b"vertex 59"),
        (b"vertex 60", b"vertex 61"),
        (b"property float z\n", b"property float z\nproperty float nx\n"),
        (b"property float z\n", b""),
        (b"face 20", b"face 10"),
        (b"float", b"double"),
        (b"float", b"short"),
        (b"little", b"big"),
        (b"ascii", b"binary_little_endian"),
        (b"binary_little_endian", b"ascii"),
    ],
)
def test_a_ply_header_that_does_not_match_its_body(save, refusal, form, faces, right, wrong):
    whole = ply(form, faces)
    path = save("a.ply", whole.replace(right, wrong))
    if right not in whole or (form == "ascii" and right == b"float"):
        assert_array_equal(read_scan(path).points, POINTS)
    else:
        assert refusal(path).startswith(f"{path}: ")


@pytest.mark.parametrize("form", ["ascii", "binary_big_endian"])
@pytest.mark.parametrize(
    ("prefix", "kind", "code", "stored"),
    [
        ("diffuse_", "uchar", "B", (255, 128, 1)),
        ("", "ushort", "H", (65535, 32896, 257)),
        ("", "ushort", "H", (255, 128, 1)),
        ("diffuse_", "float", "f", (1, 128 / 255, 1 / 255)),
    ],
)
def test_ply_colours(save, form, prefix, kind, code, stored):
    bands = "".join(f"property {kind} {prefix}{band}\n" for band in ("red", "green", "blue"))
    header = f"ply\nformat {form} 1.0\nelement vertex 60\n{AXES}{bands}end_header\n"
    body = b"".join(
        " ".join(map(str, (*point, *stored))).encode() + b"\n"
        if form == "ascii"
        else struct.pack(f">3f3{code}", *point, *stored)
        for point in POINTS
    )
    assert read_scan(save("a.ply", header.encode() + body), color=True).color.tolist() == [[255, 128, 1]] * 60


def glb(attributes, node=None, material=None, texture=None, normalized=True, mode=4):
    codes = {"int16": 5122, "uint8": 5121, "uint16": 5123, "float32": 5126}
    chunks = [array.tobytes() for array in attributes.values()] + [texture or bytes(4)]
    starts = np.cumsum([0, *map(len, chunks)]).tolist()
    primitive = {"attributes": {name: index for index, name in enumerate(attributes)}, "mode": mode}
    description = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, **(node or {})}],
        "meshes": [{"primitives": [primitive | ({} if material is None else {"material": 0})]}],
        "materials": [{"pbrMetallicRoughness": material or {}}],
        "textures": [{"source": 0}],
        "images": [{"bufferView": len(attributes), "mimeType": "image/png"}] if texture else [],
        "buffers": [{"byteLength": starts[-1]}],
        "bufferViews": [
            {"buffer": 0, "byteOffset": start, "byteLength": len(chunk)}
            for start, chunk in zip(starts, chunks, strict=False)
        ],
        "accessors": [
            {
                "bufferView": index,
                "componentType": codes[array.dtype.name],
                "normalized": normalized and array.dtype.kind != "f",
                "count": len(array),
                "type": f"VEC{array.shape[1]}",
            }
            for index, array in enumerate(attributes.values())
        ],
    }
    text, body = json.dumps(description).encode(), b"".join(chunks)
    start = b"glTF" + struct.pack("<3I", 2, 28 + len(text) + len(body), len(text)) + b"JSON"
    return start + text + struct.pack("<I", len(body)) + b"BIN\0" + body


@pytest.mark.parametrize(("normalized", "scale"), [(True, 1), (False, 1 / 32767)])
def test_quantised_glb_positions(save, normalized, scale):
    stored = (POINTS / 1000 * 32767).round().astype(np.int16)
    path = save("a.glb", glb({"POSITION": stored}, {"scale": [scale] * 3}, normalized=normalized))
    assert_allclose(read_scan(path).points, POINTS, atol=0.02)


@pytest.mark.parametrize(("material", "mode"), [(None, 4), ({"roughnessFactor": 1}, 4), (None, 0)])
@pytest.mark.parametrize(("dtype", "white"), [(np.float32, 1), (np.uint8, 255), (np.uint16, 65535)])
def test_glb_vertex_colours_are_linear(save, material, mode, dtype, white):
    colors = np.tile(np.array([1, 0.2, 0]) * white, (60, 1)).astype(dtype)
    path = save("a.glb", glb({"POSITION": POINTS, "COLOR_0": colors}, material=material, mode=mode))
    assert read_scan(path, color=True).color.tolist() == [[255, 124, 0]] * 60


@pytest.mark.parametrize(("dtype", "whole"), [(np.float32, 1), (np.uint16, 65535)])
def test_glb_colours_multiply_the_texture_and_the_material(save, dtype, whole):
    picture = io.BytesIO()
    Image.fromarray(np.uint8([[[0, 0, 0]] * 2, [[255, 255, 90], [0, 0, 0]]])).save(picture, "png")
    attributes = {
        "POSITION": POINTS,
        "TEXCOORD_0": np.tile([0.25 * whole, 0.75 * whole], (60, 1)).astype(dtype),
        "COLOR_0": np.tile(np.float32([0.2, 1, 1]), (60, 1)),
    }
    material = {"baseColorTexture": {"index": 0}, "baseColorFactor": [1, 0.2, 1, 1]}
    path = save("a.glb", glb(attributes, material=material, texture=picture.getvalue()))
    assert read_scan(path, color=True).color.tolist() == [[124, 124, 90]] * 60


def test_a_long_obj_whose_faces_count_back(save):
    corners = np.tile(POINTS, (300, 1)).reshape(-1, 3, 3)
    face = "v {} {} {}\nvn 0 0 1\n" * 3 + "f -3//1 -2//1 -1//1\n"
    scan = read_scan(save("a.obj", "".join(face.format(*triangle.flat) for triangle in corners)))
    assert_array_equal(scan.points[scan.triangles], corners)

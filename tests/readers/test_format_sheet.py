"""Every reader on bytes typed from its format's description, so that it shares no mistake with a writer."""

import gzip
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from lbp3d import Camera, read_scan
from lbp3d.readers import scan_files

NAN = np.nan
LENS = (500, 500, 1, 1)
SQUARE = [[0, 0, 5], [150, 0, 5], [150, 200, 5], [0, 200, -7.5]]
HALVES = [[0, 1, 2], [0, 2, 3]]
RED, GREEN, BLUE, WHITE = [255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 255]


def picture(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.array(pixels, np.uint8)).save(path)


def png(width, height, bits, rows):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, bits, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(rows)) + chunk(b"IEND")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.png", png(2, 2, 16, b"\0\x02\xbc\0\0" + b"\0\xff\xff\x03\x20")),
        ("a.pgm", b"P5\n# made by hand\n2 2\n65535\n\x02\xbc\0\0\xff\xff\x03\x20"),
        ("a.PGM", b"P5 2 2 4095\n\x02\xbc\0\0\0\0\x03\x20"),
        ("a.pgm", b"P2\r\n2 2\r\n2047\r\n700 0\r\n0 800\r\n"),
    ],
)
def test_depth_images_keep_their_counts(save, name, content):
    assert_array_equal(read_scan(save(name, content), camera=LENS).depth, [[700, NAN], [NAN, 800]])


def test_png_with_fewer_rows_than_its_header(save, refusal):
    assert "check that the file is whole" in refusal(
        save("a.png", png(2, 9, 16, b"\0\2\xbc\2\xbc")), camera=LENS
    )


def test_tiff(save):
    tags = {256: 30, 257: 4, 258: 16, 259: 1, 262: 1, 273: 110, 278: 4, 279: 240}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    path = save("a.tif", b"II*\0\x08\0\0\0\x08\0" + entries + bytes(4) + b"\xbc\x02" * 119 + b"\0\0")
    assert_array_equal(read_scan(path, camera=LENS).depth.ravel(), [700] * 119 + [NAN])


def test_npy(save):
    header = b"{'descr': '>f8', 'fortran_order': True, 'shape': (4, 3), }\n"
    data = struct.pack(">12d", 0, 150, 150, 0, 0, 0, 200, 200, 5, 5, 5, -7.5)
    scan = read_scan(save("a.npy", b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data))
    assert_array_equal(scan.points, SQUARE)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_frgc_masks_by_flag_and_takes_the_next_capture_as_colour(save, tmp_path, pack):
    text = (
        b"2 rows\r\n2 columns\r\npixels (flag X Y Z):\r\n1 0 0 1\r\n-50.5 -999999.000000 7 60\r\n"
        b"80 -999999.000000 7 -90\r\n-1500.25 -999999.000000 7 -1510\r\n"
    )
    picture(tmp_path / "04623d10.ppm", [[RED, GREEN], [WHITE, BLUE]])
    scan = read_scan(save("04623d09.abs" + ".gz" * (pack is not bytes), pack(text)), color=True)
    assert scan.points.tolist() == [[-50.5, 80, -1500.25], [60, -90, -1510]]
    assert scan.color.tolist() == [RED, BLUE]
    assert scan.other_scales == ()


def test_bosphorus(save, tmp_path):
    x, y, z = [-70, 70, -70, -1e9], [-90, -90, 90, 90], [10, -1e9, 30, 40]
    u, v = [0.1, 0.9, 0.9, 0.9], [0.9, 0.9, 0.1, 0.1]
    header = b"\2\0\2\0" + struct.pack("<d", -1e9) + b"\x0f\0bs000_N_N_0.png\x14\0\0\0"
    path = save("bs000_N_N_0.bnt", header + struct.pack("<20d", *x, *y, *z, *u, *v))
    save(
        "bs000_N_N_0.lm3",
        "# 3D Landmark File\r\n\r\n2 landmarks:\r\nLeft nose peak\r\n-40 -25 30\r\n"
        "Nose tip\r\n-25.0 -24.0 48.0\r\n",
    )
    picture(tmp_path / "bs000_N_N_0.png", [[RED, GREEN], [BLUE, WHITE]])
    scan = read_scan(path, color=True)
    assert scan.points.tolist() == [[-70, -90, 10], [-70, 90, 30]]
    assert scan.color.tolist() == [BLUE, GREEN]
    assert scan.landmarks["nose"].tolist() == [-25, -24, 48]
    save("bs000_N_N_0.lm3", "# 3D Landmark File\r\n\r\n1 landmarks:\r\nChin middle\r\n0 0 0\r\n")
    assert read_scan(path).landmarks == {}


@pytest.mark.parametrize(
    ("marks", "nose"),
    [
        ("MarkDepth/depth_0001_s1_Neutral_Points_TXT.txt", "318\t220\t693"),
        ("Mark3DObj/depth_0001_s1_Neutral_Points_OBJ.txt", "-2.407010\t24.070200\t-693.000000"),
    ],
)
@pytest.mark.parametrize("kind", ["txt", "obj"])
def test_eurecom(save, tmp_path, kind, marks, nose):
    known = {(192, 74): "-286.981 372.178 -1291", (318, 220): "-2.40701 24.0702 -693"}
    pixels = [(column, row) for row in range(74, 330) for column in range(192, 448)]
    if kind == "txt":
        text = "".join(f"{c}\t{r}\t{known.get((c, r), '-0').rpartition('-')[2]}\t\r\n" for c, r in pixels)
    else:
        vertices = "".join(f"v {known.get(pixel, '0 0 -0')}\r\n" for pixel in pixels)
        text = f"# 01-May-2012\r\n\r\n# a\r\n# b\r\ng\r\n{vertices}g 1\r\n"
    folder = "Depth/DepthKinect" if kind == "txt" else "3DObj"
    save(f"s1/Mark/{marks}", f"1\t2\t3\r\n1\t2\t3\r\n{nose}\r\n" + "1\t2\t3\r\n" * 3)
    picture(tmp_path / "s1/RGB/rgb_0001_s1_Neutral.bmp", np.full((256, 256, 3), 9))
    scan = read_scan(save(f"s1/{folder}/depth_0001_s1_Neutral.{kind}", text), color=True)
    assert scan.camera == Camera(575.816, 575.816, 128, 166)
    assert np.isfinite(scan.depth).sum() == 2
    assert_allclose(scan.camera.unproject(scan.depth)[0, 0], [-286.981, 372.178, -1291], atol=1e-2)
    assert_allclose(scan.landmarks["nose"], [-2.40701, 24.0702, -693], atol=1e-3)
    assert (scan.color == 9).all()


@pytest.mark.parametrize("nose", ["100\t200", "200\t100"])
def test_texas_whichever_way_its_landmarks_run(save, nose):
    levels = np.zeros((300, 251), np.uint8)  # The first column is PNG's filter byte.
    levels[0, 1], levels[200, 101], levels[100, 201] = 50, 250, 100
    stem = "Clean_0001_001_20050913115022"
    save(f"ManualFiducialPoints/{stem}_Fiducial.txt", "1\t1\n" * 18 + nose + "\n1\t1" * 6)
    scan = read_scan(save(f"PreprocessedImages/{stem}_Range.png", png(250, 300, 8, levels.tobytes())))
    assert_allclose(scan.points, [[0, 0, 16], [64, -32, 32], [32, -64, 80]], rtol=1e-6)
    assert_allclose(scan.landmarks["nose"], [32, -64, 80], rtol=1e-6)


def test_biwi_runs_cross_rows_and_colour_is_registered(save, tmp_path):
    path = save("frame_00003_depth.bin", struct.pack("<ii ii2h ii", 3, 2, 2, 2, 1000, 1000, 2, 0))
    calibration = "100 0 1\n0 100 0\n0 0 1\n\n0 0 0 0\n\n1 0 0\n0 1 0\n0 0 1\n\n{}\n\n3 2\n"
    save("depth.cal", calibration.format("0 0 0"))
    save("rgb.cal", calibration.format("-10 10 0"))
    picture(tmp_path / "frame_00003_rgb.png", [[WHITE, WHITE, WHITE], [WHITE, GREEN, WHITE]])
    scan = read_scan(path, color=True)
    assert_array_equal(scan.depth, [[NAN, NAN, 1000], [1000, NAN, NAN]])
    assert scan.camera == Camera(100, 100, 1, 0)
    assert scan.color[0, 2].tolist() == GREEN and not scan.color[1].any()


@pytest.mark.parametrize("runs", [(0, 0), (-1, 7), (7, 0), (0, 6), (2, 0)])
def test_biwi_runs_that_stall_or_overrun(save, refusal, runs):
    assert "runs" in refusal(save("frame_00003_depth.bin", struct.pack("<4i", 3, 2, *runs)))


def test_lock3dface_landmarks_serve_the_first_frame(save):
    frame = png(512, 424, 16, (b"\0" + b"\x02\x58" * 512) * 424)
    save(
        "label/infrared/001_Kinect_FE_1INFRARED.txt", "x:0 y:0\nx:300 y:240\nx:291 y:253\nx:0 y:0\nx:0 y:0\n"
    )
    first, second = (read_scan(save(f"data/depth/001_Kinect_FE_1DEPTH/0{n}.png", frame)) for n in (1, 2))
    assert_allclose(first.pixels_of(first.landmarks["nose"][None])[0], [291, 253], atol=0.01)
    assert second.landmarks == {}


def test_realsense_snapshot(save, tmp_path, refusal):
    path = save("me_Depth.raw", b"\xbc\x02\0\0\x20\x03" * 2)
    assert "_metadata.csv" in refusal(path)
    save(
        "me_Depth_metadata.csv",
        "Frame Info: \r\nType,Depth\r\nFormat,Z16\r\nResolution x,3\r\nResolution y,2\r\n"
        "\r\nIntrinsic:,\r\nFx,424.500000\r\nFy,425.000000\r\nPPx,1.250000\r\nPPy,0.500000\r\n",
    )
    picture(tmp_path / "me_Depth.png", [[RED]])
    scan = read_scan(*scan_files(tmp_path))
    assert_array_equal(scan.depth, [[700, NAN, 800]] * 2)
    assert scan.camera == Camera(424.5, 425, 1.25, 0.5)
    metadata = (tmp_path / "me_Depth_metadata.csv").read_text()
    save("me_Color_metadata.csv", metadata.replace("424.5", "610.0"))
    assert "not registered" in refusal(path, color=True)
    assert "not 3×2 pixels" in refusal(save("me_Depth.raw", b"\1\1"))


PLY = "ply\nformat {} 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
PLY += "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
LINES = "0 0 5\n150 0 5\n150 200 5\n0 200 -7.5\n"
FLAT = np.ravel(SQUARE).tolist()
GLTF = (
    b'{"asset":{"version":"2.0"},"scenes":[{"nodes":[0]}],"nodes":[{"mesh":0,"translation":[0,0,5]}],'
    b'"meshes":[{"primitives":[{"attributes":{"POSITION":0},"indices":1}]}],"buffers":[{"byteLength":60}],'
    b'"bufferViews":[{"buffer":0,"byteLength":48},{"buffer":0,"byteOffset":48,"byteLength":12}],'
    b'"accessors":[{"bufferView":0,"componentType":5126,"count":4,"type":"VEC3"},'
    b'{"bufferView":1,"componentType":5123,"count":6,"type":"SCALAR"}]}'
).ljust(600)
GLB = b"glTF" + struct.pack("<3I", 2, 688, 600) + b"JSON" + GLTF + b"\x3c\0\0\0BIN\0"
GLB += struct.pack("<12f6H", 0, 0, 0, 150, 0, 0, 150, 200, 0, 0, 200, -12.5, 0, 1, 2, 0, 2, 3)
FACET = "facet normal 0 0 1\n outer loop\n  vertex 0 0 5\n  vertex {}\n  vertex {}\n endloop\nendfacet\n"
MESHES = {
    "quad.obj": "# note\no face\nv 0 0 5\nv 150 0 5\nvn 0 0 1\nvt 0 0\n"
    "v 150 200 5\nv 0 2e2 -7.5\nf 1/1/1 2//1 3/1 4",
    "relative.obj": "v 0 0 5\nv 150 0 5\nv 150 200 5\nf -3 -2 -1\nv 0 200 \\\n -7.5\nf -4 -2 -1\n",
    "a.off": f"OFF\n# note\n4 1 0\n{LINES}4 0 1 2 3 255 0 0\n",
    "one line.off": f"OFF4 2 0\n{LINES}3 0 1 2\n3 0 2 3\n",
    "text.ply": PLY.format("ascii") + LINES + "\n4 0 1 2 3\n",
    "big.ply": PLY.format("binary_big_endian").encode() + struct.pack(">12fB4i", *FLAT, 4, 0, 1, 2, 3),
    "text.stl": "solid a\n"
    + FACET.format("150 0 5", "150 200 5")
    + FACET.format("150 200 5", "0 200 -7.5")
    + "endsolid",
    "binary.stl": b"solid facet".ljust(80)
    + b"\2\0\0\0"
    + b"".join(struct.pack("<12fH", 0, 0, 1, *np.take(SQUARE, half, 0).ravel(), 0) for half in HALVES),
    "a.glb": GLB,
    "one.wrl": "#VRML V1.0 ascii\nSeparator {\nCoordinate3 { # point [ 9 9 9 ]\n"
    "point [\n0 0 5,\n150 0 5, # ]\n"
    "150 200 5,\n0 200 -7.5\n] }\nNormal { vector [ 0 0 1 ] }\n"
    "IndexedFaceSet { coordIndex [ 0, 1, 2, 3, -1 ] } }",
    "two.wrl": "#VRML V2.0 utf8\nTransform { children [ Shape { geometry IndexedFaceSet {\n"
    "coordIndex [0,1,2,-1,0,2,3] texCoord TextureCoordinate { point [ 0 0, 1 1 ] }\n"
    f"coord DEF A Coordinate {{ point [ {LINES}] }} }} }} ] }}",
    "shapes.wrl": "#VRML V2.0 utf8\n"
    + "".join(
        f"Shape {{ geometry IndexedFaceSet {{ coord Coordinate {{ point [0 0 5, {p}] }}"
        " coordIndex [0 1 2 -1] } }\n"
        for p in ("150 0 5, 150 200 5", "150 200 5, 0 200 -7.5")
    ),
}


@pytest.mark.parametrize("name", MESHES)
def test_meshes(save, name):
    scan = read_scan(save(name, MESHES[name]))
    assert (scan.points.dtype, scan.triangles.dtype) == (np.float32, np.int32)
    corners = [sorted(triangle) for triangle in scan.points[scan.triangles].tolist()]
    assert sorted(corners) == sorted(sorted(SQUARE[i] for i in half) for half in HALVES)


def test_binary_ply_with_a_final_line_end(save):
    start = PLY.format("binary_little_endian").encode() + struct.pack("<12fB3i", *FLAT, 3, 0, 1, 2)
    assert read_scan(save("a.ply", start + b"\r\n")).triangles.tolist() == [[0, 1, 2]]


@pytest.mark.parametrize(("order", "name"), [("<", "little"), (">", "big")])
def test_binary_ply_with_mixed_faces(save, refusal, order, name):
    more = (
        "property list uchar float texcoord\nproperty uchar flags\nelement grid 2\nproperty list uint short i"
    )
    header = PLY.format(f"binary_{name}_endian").replace("face 1", "face 2")
    header = header.replace("end_header", f"{more}\nend_header")
    body = struct.pack(f"{order}12f", *FLAT) + struct.pack(f"{order}B4iB2fB", 4, 0, 1, 2, 3, 2, 0.5, 0.5, 9)
    body += struct.pack(f"{order}B3iBB", 3, 3, 2, 1, 0, 9) + struct.pack(f"{order}IIh", 0, 1, 7)
    scan = read_scan(save("a.ply", header.encode() + body))
    assert (scan.points.tolist(), scan.triangles.tolist()) == (SQUARE, [[0, 1, 2], [0, 2, 3], [3, 2, 1]])
    assert "cut short" in refusal(save("a.ply", header.encode() + body[:-1]))


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_ply_with_other_properties_about_the_usual_ones(save, form):
    header = (
        f"ply\nformat {form} 1.0\nelement camera 1\nproperty short f\nelement vertex 4\nproperty uchar blue\n"
    )
    header += (
        "property double z\nproperty float x\nproperty int y\nproperty uchar red\nproperty uchar green\n"
    )
    header += "element face 2\nproperty short a\nproperty list ushort uint vertex_index\n"
    header += "property uchar b\nend_header\n"
    rows = [("h", 3), *(("BdfiBB", 30, z, x, int(y), 10, 20) for x, y, z in SQUARE)]
    rows += [("hH3IB", 7, 3, *half, 9) for half in HALVES]
    order = ">" if "big" in form else "<"
    body = b"".join(
        " ".join(map(str, row)).encode() + b"\n" if form == "ascii" else struct.pack(order + types, *row)
        for types, *row in rows
    )
    scan = read_scan(save("a.ply", header.encode() + body), color=True)
    assert (scan.points.tolist(), scan.triangles.tolist()) == (SQUARE, [list(half) for half in HALVES])
    assert scan.color.tolist() == [[10, 20, 30]] * 4


PCD = (
    "# .PCD v0.7\nVERSION .7\nFIELDS z _ x y rgb\nSIZE 4 1 4 4 4\nTYPE F U F F {}\nCOUNT 1 2 1 1 1\n"
    "WIDTH 3\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 3\nDATA {}\n"
)
RECORDS = [(0.5, 0.125, 0.25, 0xFF0000), (NAN, NAN, NAN, 0), (0.75, -0.125, 0, 0x0000FF)]
PLANES = struct.pack("<3f6x6f3I", *(value for field in zip(*RECORDS, strict=True) for value in field))
LITERALS = b"\x1f" + PLANES[:32] + b"\x15" + PLANES[32:]  # LZF: a length less one, then the bytes
CLOUDS = {
    "integer.pcd": PCD.format("U", "ascii")
    + "0.5 0 0 0.125 0.25 4294901760\nnan 0 0 nan nan 0\n.75\t0 0 -.125 0 255 \n",
    "float.pcd": PCD.format("F", "ascii")
    + "0.5 0 0 0.125 0.25 2.34180515e-38\nnan 0 0 nan nan 0\n0.75 0 0 -0.125 0 3.57331108e-43\n",
    "binary.pcd": PCD.format("F", "binary").encode()
    + b"".join(struct.pack("<f2xffI", *record) for record in RECORDS)
    + bytes(9),
    "packed.pcd": PCD.format("F", "binary_compressed").encode()
    + struct.pack("<II", 56, 54)
    + LITERALS
    + bytes(9),
    "a.xyz": "3\n0.125 0.25 0.5 255 0 0\n0 0 0 0 0 0\n-0.125 0 0.75 0 0 255\n",
}


@pytest.mark.parametrize("name", CLOUDS)
def test_clouds_in_metres(save, name):
    scan = read_scan(save(name, CLOUDS[name]), color=True)
    assert scan.points.tolist() == [[125, 250, 500], [-125, 0, 750]]
    assert scan.color.tolist() == [RED, BLUE]


TEXTURED = {
    "a.obj": "mtllib a.mtl\nusemtl skin\n"
    + "".join(f"v {line}\n" for line in LINES.splitlines())
    + "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3\nf 1/1 3/3 4/4\n",
    "a.wrl": '#VRML V2.0 utf8\nShape { appearance Appearance { texture ImageTexture { url "NAME" } }\n'
    f"geometry IndexedFaceSet {{ coord Coordinate {{ point [ {LINES}] }} coordIndex [ 0 1 2 3 -1 ]\n"
    "texCoord TextureCoordinate { point [ 0 1, 1 1, 1 0, 0 0 ] } texCoordIndex [ 3 2 1 0 -1 ] } }",
    "a.ply": PLY.format("ascii")
    .replace("element vertex", "comment TextureFile NAME\nelement vertex")
    .replace("element face", "property float s\nproperty float t\nelement face")
    + "0 0 5 0 0\n150 0 5 1 0\n150 200 5 1 1\n0 200 -7.5 0 1\n4 0 1 2 3\n",
}


@pytest.mark.parametrize("name", TEXTURED)
@pytest.mark.parametrize("texture", ["maps/skin.png", "C:\\scans\\own.png", "../other.png", "link.png", "/"])
def test_textures_come_from_the_mesh_s_folder_alone(save, tmp_path, name, texture):
    for place in ("mesh/maps/skin.png", "mesh/own.png", "other.png"):
        picture(tmp_path / place, [[WHITE, BLUE], [RED, GREEN]])
    (tmp_path / "mesh/link.png").symlink_to(tmp_path / "other.png")
    texture = str(tmp_path / "other.png") if texture == "/" else texture
    save("mesh/a.mtl", f"newmtl skin\nmap_Kd {texture}\n")
    scan = read_scan(save(f"mesh/{name}", TEXTURED[name].replace("NAME", texture)), color=True)
    assert scan.points.tolist() == SQUARE
    if texture.endswith(("skin.png", "own.png")):
        assert scan.color.tolist() == [RED, GREEN, BLUE, WHITE]
    else:
        assert scan.color is None


def test_glb_cannot_take_its_vertices_from_another_folder(save, refusal):
    save("other.bin", GLB[-60:])
    pointing = GLTF.replace(b'[{"byteLength":60}', b'[{"uri":"../other.bin","byteLength":60}')[:600]
    assert "not in the mesh's folder" in refusal(save("mesh/a.glb", GLB.replace(GLTF, pointing)))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.obj", "v 0 0 5 1 0 0\nv 150 0 5 0 1 0\nv 150 200 5 0 0 1\nf 1 2 3\n"),
        ("a.off", "COFF\n3 1 0\n0 0 5 255 0 0 9\n150 0 5 0 255 0 9\n150 200 5 0 0 255 9\n3 0 1 2\n"),
        (
            "a.ply",
            "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n"
            "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n"
            "0 0 5 255 0 0\n150 0 5 0 255 0\n150 200 5 0 0 255\n",
        ),
        (
            "a.wrl",
            "#VRML V2.0 utf8\nIndexedFaceSet { coord Coordinate { point [0 0 5 150 0 5 150 200 5] }\n"
            "color Color { color [1 0 0, 0 1 0, 0 0 1] } coordIndex [0 1 2] }",
        ),
    ],
)
def test_vertex_colours_are_read_on_request(save, name, text):
    path = save(name, text)
    assert read_scan(path, color=True).color.tolist() == [RED, GREEN, BLUE]
    assert read_scan(path).color is None


def test_a_lost_texture_prints_nothing(save):
    code = "import sys, lbp3d; print(lbp3d.read_scan(sys.argv[1], color=True).color)"
    done = subprocess.run([sys.executable, "-c", code, save("a.ply", TEXTURED["a.ply"])], capture_output=True)
    assert (done.stdout.strip(), done.stderr) == (b"None", b"")


def test_a_png_whose_checksum_is_wrong(save, refusal):
    whole = png(2, 1, 16, b"\0\2\xbc\2\xbc")
    assert "checksum" in refusal(save("a.png", whole[:-16] + bytes(4) + whole[-12:]), camera=LENS)


def test_a_text_stl_with_a_hole(save, refusal):
    holed = MESHES["text.stl"].replace("vertex 150 0 5", "\0" * 14)
    assert "not whole" in refusal(save("a.stl", holed))

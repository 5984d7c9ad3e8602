"""Write a depth frame (a `Scan` with `depth` and `camera`) in each format that lbp3d reads.

Every writer makes its folders, and adds the format's colour file where the scan has colour and its
landmark file where the scan has a "nose".
"""

import gzip
import io
import json
import struct
from pathlib import Path

import numpy as np
from PIL import Image

from lbp3d import Camera, Scan

KINECT_V1 = Camera(575.816, 575.816, 320, 240)
KINECT_V2 = Camera(365.5, 365.5, 254.9, 205.4)


def made(path):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def counts(depth, unit=1.0):
    return np.nan_to_num(depth / unit).round().clip(0, 65535).astype(np.uint16)


def grid(scan):
    return scan.camera.unproject(scan.depth)


def lines(rows, form):
    return "".join(form % tuple(row) for row in np.asarray(rows).tolist())


def save_color(path, scan):
    if scan.color is not None:
        Image.fromarray(scan.color).save(made(path))


def seen_by(scan, camera, width, height):
    """The same scene through other intrinsics, by nearest pixel."""
    columns = np.rint((np.arange(width) - camera.cx) / camera.fx * scan.camera.fx + scan.camera.cx)
    rows = np.rint((np.arange(height) - camera.cy) / camera.fy * scan.camera.fy + scan.camera.cy)
    where = np.ix_(
        rows.astype(int).clip(-1, scan.depth.shape[0]), columns.astype(int).clip(-1, scan.depth.shape[1])
    )
    depth = np.pad(scan.depth, (0, 1), constant_values=np.nan)[where]
    color = None if scan.color is None else np.pad(scan.color, [(0, 1), (0, 1), (0, 0)])[where]
    return Scan(depth=depth, camera=camera, color=color, landmarks=scan.landmarks)


def mesh_of(scan, longest_step=25.0):
    """Points, triangles and colours (or None) of a frame, without the triangles that span a jump."""
    valid = np.isfinite(scan.depth)
    index = np.arange(valid.size).reshape(valid.shape)
    a, b, c, d = (part.ravel() for part in (index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]))
    triangles = np.concatenate([np.stack([a, b, c], 1), np.stack([a, c, d], 1)])
    triangles = triangles[np.ptp(scan.depth.ravel()[triangles], axis=1) < longest_step]
    renumbered = (np.cumsum(valid) - 1)[triangles]
    return grid(scan)[valid], renumbered, None if scan.color is None else scan.color[valid]


def write_camera(path, scan):
    camera, (height, width) = scan.camera, scan.depth.shape
    matrix = [float(value) for value in (camera.fx, 0, 0, 0, camera.fy, 0, camera.cx, camera.cy, 1)]
    made(path).write_text(json.dumps({"width": width, "height": height, "intrinsic_matrix": matrix}))


def write_frame(path, scan, unit=1.0):
    """A frame in the format of its extension, with `unit` millimetres a count, and camera.json beside it."""
    path = made(path)
    kind = path.suffix.lower()[1:]
    values = counts(scan.depth, unit) if unit <= 1 else (scan.depth / unit).astype(np.float32)
    if kind in ("npy", "npz", "mat"):
        with path.open("wb") as file:
            write_arrays(file, kind, values)
    elif kind in ("raw", "bin"):
        values.tofile(path)
    elif kind == "exr":
        write_exr(path, R=values)
    elif kind == "csv":
        np.savetxt(path, values, "%.7g", ",")
    else:
        Image.fromarray(values.astype(np.float32) if kind == "pfm" else values).save(path)
    write_camera(path.with_name("camera.json"), scan)
    save_color(path.with_suffix(".color.png"), scan)
    return path


def write_arrays(file, kind, depth):
    from scipy.io import savemat

    if kind == "npy":
        np.save(file, depth)
    elif kind == "npz":
        np.savez_compressed(file, depth=depth, K=np.eye(3))
    else:
        savemat(file, {"depth": depth, "K": np.eye(3)}, do_compression=True)


def write_exr(path, **channels):
    import OpenEXR

    planes = {name: np.ascontiguousarray(plane, np.float32) for name, plane in channels.items()}
    OpenEXR.File({"compression": OpenEXR.ZIP_COMPRESSION}, planes).write(str(path))
    return path


def write_heic(path, scan, accuracy="absolute"):
    """An iPhone portrait: the colour, 8-bit disparity from 1 to 2 over metres, and the calibration as XMP.

    pillow-heif writes no depth images, so each picture is encoded alone and the container is built here.
    """
    import pillow_heif

    def box(kind, *parts):
        return struct.pack(">I", 8 + sum(map(len, parts))) + kind + b"".join(parts)

    def encoded(pixels):
        """The boxes that describe a picture, and its bytes."""
        file = io.BytesIO()
        pillow_heif.from_pillow(Image.fromarray(pixels)).save(file, quality=-1)
        data = file.getvalue()
        start = data.index(b"hvcC") - 4
        codec = data[start : start + int.from_bytes(data[start : start + 4])]
        size = box(b"ispe", struct.pack(">3I", 0, *pixels.shape[::-1][-2:]))
        return codec + size, data[data.index(b"mdat") + 4 :]

    levels = np.nan_to_num((1000 / scan.depth - 1) * 255).round().clip(0, 255).astype(np.uint8)
    (color_boxes, color), (depth_boxes, depth) = encoded(scan.color[..., 1]), encoded(levels)
    height, width = levels.shape
    fields = {
        "Accuracy": accuracy,
        "IntrinsicMatrix": f"<rdf:Seq><rdf:li>{scan.camera.fx * 6}</rdf:li></rdf:Seq>",
        "IntrinsicMatrixReferenceWidth": 6 * max(width, height),
        "IntrinsicMatrixReferenceHeight": 6 * min(width, height),
    }
    xmp = "".join(f"<depthData:{name}>{value}</depthData:{name}>" for name, value in fields.items()).encode()
    # HEVC's depth representation message. It has d_min and d_max, is of type 1 (disparity) and for view 0.
    # Each value is a sign, an exponent plus 31, a mantissa's length less 1, and the mantissa.
    bits = "0011" + "010" + "1" + "".join(f"0{31 + power:07b}000000" for power in (0, 1)) + "1000"
    message = b"\x4e\x01\xb1\x05" + int(bits, 2).to_bytes(5)
    sei = struct.pack(">2I", len(message) + 4, len(message)) + message
    auxiliary = box(b"auxC", bytes(4), b"urn:mpeg:hevc:2015:auxid:2\0", sei)
    start = box(b"ftyp", b"heic", bytes(4), b"mif1heic") + box(b"mdat", color, depth, xmp)
    at = start.index(b"mdat") + 4
    places = struct.pack(">3H2I3H2I", 1, 0, 1, at, len(color), 2, 0, 1, at + len(color), len(depth))
    items = (box(b"infe", b"\2\0\0", struct.pack(">B2H", item - 1, item, 0), b"hvc1\0") for item in (1, 2))
    owners = box(b"ipma", struct.pack(">2I", 0, 2), b"\0\1\2\x81\2", b"\0\2\3\x83\4\x85")
    meta = [
        box(b"hdlr", bytes(8), b"pict", bytes(13)),
        box(b"pitm", bytes(4), b"\0\1"),
        box(b"iloc", bytes(4), b"\x44\0\0\2", places),
        box(b"iinf", bytes(4), b"\0\2", *items),
        box(b"iref", bytes(4), box(b"auxl", struct.pack(">3H", 2, 1, 1))),
        box(b"iprp", box(b"ipco", color_boxes, depth_boxes, auxiliary), owners),
    ]
    made(path).write_bytes(start + box(b"meta", bytes(4), *meta))
    return Path(path)


def write_mesh(path, points, triangles=None, color=None):
    """OBJ, PLY, STL, OFF, GLB, VRML, PCD, XYZ or CSV."""
    path = made(path)
    kind = path.suffix.lower()[1:]
    if kind == "wrl":
        return write_vrml(path, points, triangles)
    if kind in ("xyz", "csv", "txt"):
        path.write_text(lines(points, "%.7g,%.7g,%.7g\n" if kind == "csv" else "%.7g %.7g %.7g\n"))
    elif kind == "pcd":
        from pypcd4 import PointCloud

        PointCloud.from_xyz_points(np.asarray(points, np.float32)).save(path)
    else:
        import trimesh

        if triangles is None:
            shape = trimesh.PointCloud(points, color)
        else:
            shape = trimesh.Trimesh(points, triangles, vertex_colors=color, process=False)
        shape.export(path, kind)
    return path


def write_vrml(path, points, triangles, version=1):
    vertices = f"point [\n{lines(points, '%.7g %.7g %.7g,' + chr(10))}]"
    faces = f"coordIndex [\n{lines(triangles, '%d, %d, %d, -1,' + chr(10))}]"
    if version == 1:
        body = f"V1.0 ascii\nSeparator {{\nCoordinate3 {{ {vertices} }}\nIndexedFaceSet {{ {faces} }}\n}}"
    else:
        body = (
            f"V2.0 utf8\nShape {{ geometry IndexedFaceSet {{ coord Coordinate {{ {vertices} }} {faces} }} }}"
        )
    made(path).write_text(f"#VRML {body}\n")
    return Path(path)


def write_bosphorus(path, scan):
    """`path` is like bs000/bs000_N_N_0.bnt."""
    path = made(path)
    rows, columns = scan.depth.shape
    u, v = np.meshgrid((np.arange(columns) + 0.5) / columns, (np.arange(rows) + 0.5) / rows)
    planes = np.array([*np.moveaxis(np.nan_to_num(grid(scan), nan=-1e9), 2, 0), u, v], "<f8")[:, ::-1]
    name = path.with_suffix(".png").name.encode()
    header = struct.pack(f"<HHdH{len(name)}sI", rows, columns, -1e9, len(name), name, planes.size)
    path.write_bytes(header + planes.tobytes())
    save_color(path.with_suffix(".png"), scan)
    if "nose" in scan.landmarks:
        nose = lines([scan.landmarks["nose"]], "%.3f %.3f %.3f\r\n")
        path.with_suffix(".lm3").write_text(f"# 3D Landmark File\r\n\r\n1 landmarks:\r\nNose tip\r\n{nose}")
    return path


def write_frgc(path, scan):
    """`path` is like Fall2003range/02463d452.abs.gz, or ends in .abs."""
    path = made(path)
    rows, columns = scan.depth.shape
    planes = np.nan_to_num(grid(scan), nan=-999999).reshape(-1, 3).T
    text = f"{rows} rows\r\n{columns} columns\r\npixels (flag X Y Z):\r\n"
    text += lines([np.isfinite(scan.depth).ravel()], "%d " * scan.depth.size + "\r\n")
    text += lines(planes, "%.6f " * scan.depth.size + "\r\n")
    path.write_bytes(gzip.compress(text.encode(), 1) if path.suffix.lower() == ".gz" else text.encode())
    subject, _, capture = path.name.split(".")[0].partition("d")
    if capture.isdigit():
        save_color(path.with_name(f"{subject}d{int(capture) + 1:0{len(capture)}d}.ppm"), scan)
    return path


def write_eurecom(path, scan, origin=(192, 112)):
    """`path` is like 0001/s1/Depth/DepthKinect/depth_0001_s1_Neutral.txt, or 0001/s1/3DObj/….obj."""
    path = made(path)
    left, top = origin
    scan = seen_by(scan, Camera(KINECT_V1.fx, KINECT_V1.fy, 320 - left, 240 - top), 256, 256)
    if path.suffix.lower() == ".obj":
        session = path.parents[1]
        vertices = lines(np.nan_to_num(grid(scan)).reshape(-1, 3), "v %g %g %g\r\n")
        path.write_text(f"# date\r\n\r\n# one\r\n# two\r\ng\r\n{vertices}g 1\r\n")
    else:
        session = path.parents[2]
        rows, columns = np.mgrid[top : top + 256, left : left + 256]
        table = np.stack([columns, rows, counts(scan.depth)], -1).reshape(-1, 3)
        path.write_text(lines(table, "%d\t%d\t%d\t\r\n"))
    save_color(session / "RGB" / f"rgb{path.stem.removeprefix('depth')}.bmp", scan)
    if "nose" in scan.landmarks:
        offsets = [[-32, 35, -30], [32, 35, -30], [0, 0, 0], [-25, -35, -25], [25, -35, -25], [0, -75, -25]]
        marks = scan.landmarks["nose"] + np.array(offsets)
        in_space, in_frame = lines(marks, "%f\t%f\t%f\r\n"), lines(KINECT_V1.project(marks), "%d\t%d\t%d\r\n")
        made(session / "Mark/Mark3DObj" / f"{path.stem}_Points_OBJ.txt").write_text(in_space)
        made(session / "Mark/MarkDepth" / f"{path.stem}_Points_TXT.txt").write_text(in_frame)
    return path


def write_texas(path, scan):
    """`path` is like PreprocessedImages/Clean_0001_001_20050913115022_Range.png.

    The picture is centred on the "nose", or else on the nearest point.
    """
    from scipy.ndimage import map_coordinates

    path = made(path)
    points = grid(scan).reshape(-1, 3)
    nose = scan.landmarks.get("nose", points[np.nanargmax(points[:, 2])])
    rows, columns = np.mgrid[-375:376, -250:251]
    seen = np.stack([nose[0] + 0.32 * columns, nose[1] - 0.32 * rows, np.full(rows.shape, nose[2])], -1)
    for _ in range(4):  # Walk each parallel ray on to the surface.
        column, row, _ = np.moveaxis(scan.camera.project(seen), -1, 0)
        depth = map_coordinates(scan.depth, [row, column], order=1, cval=np.nan)
        seen[..., 2] = np.fmax(-depth, nose[2] - 85)
    Image.fromarray((250 + (seen[..., 2] - nose[2]) / 0.32).round().clip(0, 255).astype(np.uint8)).save(path)
    stem = path.name.rpartition("_")[0]
    if scan.color is not None:
        bands = [map_coordinates(band, [row, column], order=0) for band in np.moveaxis(scan.color, 2, 0)]
        Image.fromarray(np.stack(bands, -1)).save(path.with_name(f"{stem}_Portrait.png"))
    if "nose" in scan.landmarks:
        marks = "100\t100\n" * 18 + "250\t375\n" + "100\t100\n" * 6
        made(path.parents[1] / "ManualFiducialPoints" / f"{stem}_Fiducial.txt").write_text(marks)
    return path


def write_biwi(path, scan):
    """`path` is like 01/frame_00003_depth.bin. The frame keeps its size and camera."""
    path = made(path)
    height, width = scan.depth.shape
    values = counts(scan.depth).ravel()
    edges = [0, *np.flatnonzero(np.diff(values > 0, prepend=False)), values.size]
    edges += [values.size] * (1 - len(edges) % 2)
    runs = [
        struct.pack("<ii", start - before, end - start) + values[start:end].astype("<i2").tobytes()
        for before, start, end in zip(edges[:-1:2], edges[1::2], edges[2::2], strict=True)
    ]
    path.write_bytes(struct.pack("<ii", width, height) + b"".join(runs))
    camera = scan.camera
    matrix = f"{camera.fx} 0 {camera.cx}\n0 {camera.fy} {camera.cy}\n0 0 1"
    for name in ("depth.cal", "rgb.cal"):
        path.with_name(name).write_text(
            f"{matrix}\n\n0 0 0 0\n\n1 0 0\n0 1 0\n0 0 1\n\n0 0 0\n\n{width} {height}\n"
        )
    save_color(path.with_name(path.name.replace("depth.bin", "rgb.png")), scan)
    return path


def write_lock3dface(path, scan):
    """`path` is like data/depth/001_Kinect_FE_1DEPTH/01.png."""
    path = made(path)
    Image.fromarray(counts(seen_by(scan, KINECT_V2, 512, 424).depth)).save(path)
    if "nose" in scan.landmarks:
        column, row, _ = KINECT_V2.project(np.asarray(scan.landmarks["nose"]))
        marks = f"x:0 y:0\nx:0 y:0\nx:{column:.0f} y:{row:.0f}\nx:0 y:0\nx:0 y:0\n"
        name = path.parent.name.replace("DEPTH", "INFRARED.txt")
        made(path.parents[3] / "label" / "infrared" / name).write_text(marks)
    return path

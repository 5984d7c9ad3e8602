import subprocess
import sys

import numpy as np
from PIL import Image

from lbp3d.readers import scan_files

NUMBERS = "1.5 2.5 3.5\n" * 300
STRAYS = [
    "Thumbs.db",
    ".DS_Store",
    "._a.png",
    "a.color.png",
    "a.color.JPG",
    "camera.json",
    "notes.txt",
    "m.mtl",
]


def test_folders_yield_their_scans_alone(save, tmp_path):
    scans = [
        save(f"ada/{name}", NUMBERS) for name in ("B.PLY", "a.abs.gz", "cloud.txt", "face_rgb.pcd", "m.obj")
    ]
    for name in [*STRAYS, "__MACOSX/x.ply", "depth_0001_s1_Neutral_Points_TXT.txt", "frame_00003_pose.txt"]:
        save(f"ada/{name}", "1 2 3")
    save("manifest.csv", "path,person\n" + "ada/B.PLY,ada\n" * 300)
    for name in ("ada/m.png", "ada/material_0.png", "rgb/1.png", "take_Color.png"):
        Image.new("RGB", (4, 4)).save(save(name, ""))
    for name in ("ada/B.png", "ada_portrait.png"):
        scans.append(save(name, ""))
        Image.fromarray(np.ones((4, 4), np.uint16)).save(scans[-1])
    (tmp_path / "ada/loop").symlink_to(tmp_path)
    assert scan_files(tmp_path) == sorted(scans)


def test_a_scanner_s_textures_and_landmarks_are_no_scans(save, tmp_path):
    scans = [save("A.GLB", "x"), save("b.obj", "x"), save("c.pts", NUMBERS), save("b.xyz", NUMBERS * 9)]
    for name in ("a.tif", "skin.TIFF", "textures/b.png"):
        Image.new("RGB", (4, 4)).save(save(name, ""))
    for name in ("a.pts", "b.csv", "b.txt", "Landmarks68.xyz"):
        save(name, NUMBERS)
    scans += [save("b.tif", ""), save("cut.tif", "II*")]
    Image.fromarray(np.ones((4, 4), np.float32)).save(scans[-2])
    assert scan_files(tmp_path) == sorted(scans)


def test_globs_lose_their_companions_and_nothing_else(save, tmp_path):
    strays = [save(name, "x") for name in STRAYS]
    meant = [save("a.png", "x"), save("face.jpg", "x"), save("face.fbx", "x"), tmp_path / "gone.color.png"]
    assert scan_files(strays + meant) == meant
    assert scan_files([tmp_path / "a.color.png"]) == [tmp_path / "a.color.png"]


def test_reading_a_png_loads_no_other_format_s_library(samples):
    code = (
        "import sys, lbp3d; lbp3d.read_scan(sys.argv[1], color=True);"
        "print(*{'trimesh', 'tifffile', 'pypcd4', 'h5py', 'OpenEXR', 'simdjson'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code, samples / "gallery/ada/front.png"]).strip()
        == b""
    )


def test_a_camera_s_other_files_are_no_scans(save, tmp_path):
    names = ["a_Depth.raw", "aligned_depth_to_color/1.bin", "b.exr", "b.mat", "b.npz", "portrait.heic"]
    names.append("tests of colour and confidence/1.exr")
    scans = [save(name, NUMBERS) for name in names]
    for name in ("a_Color.raw", "a_Infrared_17.5.raw", "confidence/1.png", "rgb/1.exr", "calibration.npz"):
        save(name, NUMBERS)
    for name in ("camera.npy", "K.npy", "camera.txt", "camera.xml", "pose.mat"):
        save(name, "1 2 3")
    Image.new("RGB", (4, 4)).save(save("color_frames/1.png", ""))
    assert scan_files(tmp_path) == scans

"""Write the bundled simulated people as a small copy of each published dataset, with its real names."""

import shutil
from functools import cache
from pathlib import Path

import scan_writers as write
from PIL import Image

import lbp3d
from lbp3d.face import template

SAMPLES = Path(lbp3d.__file__).parent / "data" / "samples"
PEOPLE = ("ada", "ben", "cleo", "dev", "eva", "finn", "gia", "hugo")


@cache
def scan(person, take):
    """Take 0 is a person's enrolment scan, and 1 to 3 are their probes."""
    name = PEOPLE[person]
    path = SAMPLES / (f"probes/{name}/{take}.png" if take else f"gallery/{name}/front.png")
    return lbp3d.read_scan(path, color=True)


def eurecom(root, people=3):
    takes = {(1, "Neutral"): 0, (1, "OcclusionPaper"): 0, (1, "LeftProfile"): 3}
    takes |= {(2, "Neutral"): 1, (2, "Smile"): 2, (2, "OcclusionPaper"): 3}
    for person in range(people):
        folder = root / "EURECOM_Kinect_Face_Dataset" / "EURECOM_Kinect_Face_Dataset" / f"{person + 1:04}"
        for (session, variation), take in takes.items():
            stem = f"depth_{person + 1:04}_s{session}_{variation}"
            write.write_eurecom(folder / f"s{session}/Depth/DepthKinect/{stem}.txt", scan(person, take))
        write.write_eurecom(folder / f"s1/3DObj/depth_{person + 1:04}_s1_Neutral.obj", scan(person, 0))
        (folder / "info.txt").write_text(f"ID: {person + 1:04}\nGender: M\n")
    return root


def bosphorus(root, people=3):
    takes = {"N_N_0": 0, "N_N_1": 1, "E_HAPPY_0": 2, "YR_R10_0": 3, "O_EYE_0": 1, "IGN_INV_0": 2}
    for person in range(people):
        for name, take in takes.items():
            path = root / f"BosphorusDB_p{person % 2 + 1}/bs{person:03}/bs{person:03}_{name}.bnt"
            write.write_bosphorus(path, scan(person, take))
    return root


def frgc(root, people=range(3)):
    """Capture numbers sort otherwise as text, and the second season's name sorts before the first's."""
    takes = {"Spring2003range/{}d07.abs.gz": 3, "Fall2003range/{}d98.abs.gz": 0}
    takes |= {"Fall2003range/{}d100.abs": 1, "Spring2004range/{}d452.abs.gz": 2}
    for person in people:
        for name, take in takes.items():
            write.write_frgc(
                root / "FRGC-2.0-dist/nd1" / name.format(f"0{4200 + person}"), scan(person, take)
            )
    return root


def texas(root, people=3):
    names = []
    for person in range(people):
        for take in (0, 1):
            original = scan(person, take)
            nose = {"nose": lbp3d.normalize(original).pose[:3, 3]}
            names.append(f"Clean_{len(names) + 1:04}_{person + 1:03}_2005091311502{take}_Range.png")
            placed = lbp3d.Scan(original.depth, original.camera, color=original.color, landmarks=nose)
            write.write_texas(root / "PreprocessedImages" / names[-1], placed)
    return root


def gavab(root, people=3):
    for person in range(people):
        for take, view in enumerate(["frontal1", "sonrisa", "derecha"]):
            write.write_vrml(root / f"cara{person + 9}_{view}.wrl", *write.mesh_of(scan(person, take))[:2])
    return root


def superfaces(root, people=3):
    for person in range(people):
        folder = root / f"subject{person}"
        write.write_mesh(folder / f"model.{('wrl', 'off')[person % 2]}", *write.mesh_of(scan(person, 0))[:2])
        frame = write.seen_by(scan(person, 1), write.KINECT_V1, 640, 480)
        Image.fromarray(write.counts(frame.depth)).save(write.made(folder / "depth/0001.png"))
        write.save_color(folder / "rgb/0001.png", frame)
    return root


def lock3dface(root, people=3):
    """Everyone comes back under another number, and the first person has no NU_1."""
    table = ["number,person"]
    for person in range(people):
        first, second = person + 1, 700 - person
        table += [f"{first},{person}", f"{second},{person}"]
        clips = {(first, f"NU_{1 if person else 2}"): 0, (first, "FE_1"): 1, (second, "NU_1"): 2}
        for (number, clip), take in clips.items():
            folder = root / f"data/depth/{number:03}_Kinect_{clip}DEPTH"
            shutil.copy(write.write_lock3dface(folder / "01.png", scan(person, take)), folder / "02.png")
            write.save_color(root / f"data/color/{number:03}_Kinect_{clip}COLOR/01.jpg", scan(person, take))
    (root / "identities.csv").write_text("\n".join(table))
    return root


def biwi(root):
    for sequence, (person, take) in {
        "02": (0, 0),
        "03": (1, 0),
        "04": (2, 0),
        "15": (1, 1),
        "21": (0, 1),
    }.items():
        for frame in (3, 7):
            write.write_biwi(root / f"hpdb/{sequence}/frame_{frame:05}_depth.bin", scan(person, take))
    return root


def photograph(path, person, take):
    """A JPEG, with the landmarks of the face found in its depth."""
    original = scan(person, take)
    pose = lbp3d.normalize(original).pose
    marks = original.camera.project(template.landmarks() @ pose[:3, :3].T + pose[:3, 3])[:, :2]
    Image.fromarray(original.color).save(write.made(path), quality=95)
    path.with_suffix(".landmarks.txt").write_text(write.lines(marks, "%.2f %.2f\n"))


def casia(root, people=range(4, 8)):
    for person in people:
        for take in range(4):
            photograph(root / f"{45 + 7 * person:07}/{take + 1:03}.jpg", person, take)
    return root


def lfw(root, people=4):
    """Ten folds, each of two pairs of either kind. Returns the folder of the people, beside pairs.txt."""
    names = [f"{name.title()}_Doe" for name in PEOPLE[:people]]
    for person, name in enumerate(names):
        for take in range(4):
            photograph(root / f"lfw/{name}/{name}_{take + 1:04}.jpg", person, take)
    lines = ["10\t2"]
    for fold in range(10):
        one, other, take = names[fold % people], names[(fold + 1) % people], 2 + fold % 3
        lines += [f"{one}\t1\t{take}", f"{other}\t1\t{take}"]
        lines += [f"{one}\t1\t{other}\t{take}", f"{other}\t1\t{one}\t{take}"]
    (root / "pairs.txt").write_text("\n".join(lines))
    return root / "lfw"


def sets(root, people=3):
    shutil.copy(SAMPLES / "camera.json", write.made(root / "camera.json"))
    for name in PEOPLE[:people]:
        for part in ("gallery", "probes"):
            shutil.copytree(SAMPLES / part / name, root / part / name)
    shutil.copytree(SAMPLES / "strangers", root / "strangers")
    return root

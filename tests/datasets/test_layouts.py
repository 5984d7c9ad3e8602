"""Layouts are known by names alone, so these trees hold empty files, at the datasets' real sizes."""

import shutil
from collections import Counter
from itertools import product

import pytest

from lbp3d import InputError
from lbp3d.datasets import NoScansError, open_dataset
from lbp3d.datasets.protocols import load_protocol


def tree(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return open_dataset(root)


def labels(entries):
    return [(entry.person, entry.path.name) for entry in entries]


def sizes(dataset, protocol):
    return tuple(map(len, load_protocol(protocol).split(dataset)))


def test_a_folder_a_person_with_companions_and_strays(tmp_path):
    names = ["camera.json", "loose.ply", "Zoë K/clip/10.png", "Zoë K/clip/2.png", "Zoë K/clip/2.color.png"]
    names += ["ben/A.PLY", "ben/Thumbs.db", "ben/._A.PLY", "__MACOSX/ben/A.ply", ".git/x/y.ply"]
    dataset = tree(tmp_path, names)
    assert dataset.layout == "folders"
    assert labels(dataset.entries) == [("Zoë K", "2.png"), ("Zoë K", "10.png"), ("ben", "A.PLY")]
    assert [(path.name, why) for path, why in dataset.skipped] == [
        ("Thumbs.db", "not a scan"),
        ("loose.ply", "not in a person's folder"),
    ]


def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    tree(tmp_path, ["elsewhere/1.ply", "people/ada/1.ply"])
    (tmp_path / "people/ben").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "people/ada/up").symlink_to(tmp_path / "people")
    assert labels(open_dataset(tmp_path / "people").entries) == [("ada", "1.ply"), ("ben", "1.ply")]


def test_one_folder_too_high_is_pointed_out(tmp_path):
    (note,) = tree(tmp_path, ["staff/ada/1.ply", "staff/ben/1.ply"]).notes
    assert note.endswith(str(tmp_path / "staff"))
    assert not open_dataset(tmp_path / "staff").notes


def test_sessions_taken_for_people_are_pointed_out(tmp_path):
    (note,) = tree(tmp_path, [f"day{day}/{name}/1.ply" for day in (1, 2) for name in "abcde"]).notes
    assert "day1, day2" in note
    assert not tree(tmp_path / "day3", [f"{name}/{view}/1.ply" for name in "ab" for view in "lrf"]).notes


def test_sets_are_found_inside_an_unpacked_archive(tmp_path):
    dataset = tree(tmp_path, ["faces/v2/gallery/ada/1.ply", "faces/v2/probes/ada/2.ply"])
    assert (dataset.people, sizes(dataset, "sets")) == (["ada"], (1, 1))


def test_a_camera_file_above_the_folder_beats_the_assumed_camera(tmp_path):
    assert tree(tmp_path / "all", ["ada/scan.wrl", "ada/1.png"]).camera == "kinect-v1"
    (tmp_path / "camera.json").touch()
    assert open_dataset(tmp_path / "all").camera is None


def test_gallery_and_probes_are_sets_and_not_people(tmp_path):
    dataset = tree(
        tmp_path, ["gallery/ada/1.ply", "Probes/ada/2.ply", "strangers/ivy/1.ply", "results/cmc.png"]
    )
    assert dataset.people == ["ada", "ivy"]
    assert sizes(dataset, "sets") == (1, 2)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([], "holds no scans;"),
        (["ada/notes.pdf"], "holds no scans;"),
        (["1.ply"], "not in a person's folder"),
    ],
)
def test_a_folder_with_nothing_to_use_says_why(tmp_path, names, cause):
    with pytest.raises(InputError, match=cause):
        tree(tmp_path, names)


def test_a_missing_path_and_a_lone_scan_are_no_datasets(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        open_dataset(tmp_path / "a.ply")
    (tmp_path / "a.ply").touch()
    with pytest.raises(InputError, match="is not a dataset"):
        open_dataset(tmp_path / "a.ply")


def test_eurecom_has_the_published_counts(tmp_path):
    variations = (
        "Neutral Smile OpenMouth LightOn OcclusionEyes OcclusionMouth OcclusionPaper LeftProfile RightProfile"
    )
    names = []
    for person, session, variation in product(range(1, 53), (1, 2), variations.split()):
        folder, stem = f"E/E/{person:04}/s{session}", f"{person:04}_s{session}_{variation}"
        names += [f"{folder}/Depth/DepthKinect/depth_{stem}.txt", f"{folder}/3DObj/depth_{stem}.obj"]
        names += [f"{folder}/Mark/MarkDepth/depth_{stem}_Points_TXT.txt", f"{folder}/RGB/rgb_{stem}.bmp"]
    dataset = tree(tmp_path, names)
    assert (dataset.layout, len(dataset.people)) == ("eurecom", 52)
    assert Counter(entry.path.suffix for entry in dataset.entries) == {".txt": 936}
    assert {why for _, why in dataset.skipped} == {"another copy of a listed scan"}
    assert [sizes(dataset, f"eurecom-{name}") for name in ("i", "ii", "iii", "ablation", "neutral")] == [
        (364, 364),
        (364, 156),
        (364, 52),
        (312, 312),
        (52, 312 + 364),
    ]


def test_bosphorus_has_the_published_counts(tmp_path):
    classes = {"N": 299, "E": 453, "LFAU": 1549, "UFAU": 432, "CAU": 169}
    classes |= {"YR": 735, "PR": 419, "CR": 211, "O": 381, "IGN": 18}
    dataset = tree(
        tmp_path,
        (
            f"BosphorusDB_p{n % 105 // 30}/bs{n % 105:03}/bs{n % 105:03}_{kind}_{kind}_{n // 105}.bnt"
            for kind, count in classes.items()
            for n in range(count)
        ),
    )
    assert (dataset.layout, len(dataset.people), len(dataset.skipped)) == ("bosphorus", 105, 18)
    expected = {"n-n": 194, "n-nn": 2603, "n-all": 2797, "whole-nn": 4543 - 194, "whole": 4543}
    assert {name: sizes(dataset, f"bosphorus-{name}") for name in expected} == {
        name: (105, probes) for name, probes in expected.items()
    }
    assert sizes(dataset, "bosphorus-rotated-gallery") == (105 + 735 + 419 + 211, 2797 + 381)


def test_frgc_enrols_the_earliest_validation_scan(tmp_path):
    names = [
        "Spring2003range/02463d07.abs.gz",
        "Spring2004range/02463d12.abs.gz",
        "Fall2003range/02463d100.abs",
    ]
    names += ["Fall2003range/02463d98.abs", "Fall2003range/02463d98.abs.gz", "Fall2003range/02463d99.ppm"]
    gallery, probes = load_protocol("frgc-v2").split(tree(tmp_path, names))
    assert labels(gallery) == [("02463", "02463d98.abs")]
    assert labels(probes) == [("02463", "02463d100.abs"), ("02463", "02463d12.abs.gz")]


def test_texas_takes_the_third_field_and_needs_no_partitions(tmp_path):
    stems = [
        "Clean_0001_007_20050913115022",
        "Clean_0002_007_20050913115023",
        "Clean_0003_001_20050913115024",
    ]
    tree(
        tmp_path,
        [f"PreprocessedImages/{stem}_{kind}.png" for stem in stems for kind in ("Range", "Portrait")],
    )
    (tmp_path / "Partitions").mkdir()
    (tmp_path / "Partitions/test.txt").write_text(f"{stems[0]}_Range.png\r\n{stems[1]}_Portrait.png")
    dataset = open_dataset(tmp_path)
    assert (dataset.people, dataset.skipped, sizes(dataset, "texas")) == (["001", "007"], [], (2, 1))
    assert dataset.variations["partition"] == {"test": 2}
    shutil.rmtree(tmp_path / "Partitions")
    assert sizes(open_dataset(tmp_path), "texas") == (2, 1)


def test_gavab_matches_whole_fields_in_any_case(tmp_path):
    views = ["frontal1", "frontal2", "arriba", "abajo", "sonrisa", "risa", "gesto", "derecha", "izquierda"]
    names = [f"cara{person}_{view}.wrl" for person in range(1, 62) for view in views]
    dataset = tree(tmp_path, [names[0].upper(), *names[1:]])
    assert (sizes(dataset, "gavab"), sizes(dataset, "gavab-no-profiles")) == ((61, 488), (61, 366))
    assert (len(dataset.people), dataset.variations["view"]["risa"]) == (61, 61)


def test_a_datasets_files_sorted_into_named_folders_take_those_names(tmp_path):
    dataset = tree(tmp_path, ["ada/cara1_frontal1.wrl", "ada/later/cara1_risa.wrl", "ben/cara2_frontal1.wrl"])
    assert (dataset.layout, dataset.people) == ("gavab", ["ada", "ben"])


def test_one_file_with_a_known_name_does_not_make_a_known_layout(tmp_path):
    dataset = tree(tmp_path, ["ada/bs000_N_N_0.bnt", "ada/1.ply", "ben/1.ply"])
    assert (dataset.layout, len(dataset.entries)) == ("folders", 3)


def test_biwi_has_twenty_people_in_24_sequences(tmp_path):
    dataset = tree(tmp_path, [f"hpdb/{n:02}/frame_{f:05}_depth.bin" for n in range(1, 25) for f in (3, 9)])
    gallery, probes = load_protocol("biwi").split(dataset)
    assert len(dataset.people) == len(gallery) == 20
    pairs = {(probe.person, probe.path.parent.name) for probe in probes}
    assert pairs == {("02", "21"), ("03", "15"), ("05", "18"), ("07", "22")}


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("identities.csv", "number,person\n94,330\n766,330\n"),
        ("lock3dface_info.csv", "dir_name,ID,subset\n766_Kinect_NU_1,330,TM\n094_Kinect_FE_1,330,FE\n"),
    ],
)
def test_lock3dface_needs_its_table(tmp_path, name, table):
    clips = ["094_Kinect_NU_2", "094_Kinect_FE_1", "766_Kinect_NU_1", "005_Kinect_NU_1"]
    dataset = tree(tmp_path, [f"data/depth/{clip}DEPTH/{n}.png" for clip in clips for n in ("00", "01")])
    assert dataset.people == ["005", "094", "766"]
    with pytest.raises(InputError, match=r"identities\.csv"):
        load_protocol("lock3dface").split(dataset)

    (tmp_path / name).write_text(table)
    dataset = open_dataset(tmp_path)
    gallery, probes = load_protocol("lock3dface").split(dataset)
    assert [entry.path.parts[-2:] for entry in gallery] == [("094_Kinect_NU_2DEPTH", "00.png")]
    assert [(probe.person, probe.tags["subset"]) for probe in probes] == [("330", "FE"), ("330", "TM")]
    assert (dataset.notes, len(dataset.skipped)) == ((), 2)

    (tmp_path / name).write_text(table + "766,331\n")
    with pytest.raises(InputError, match="line 4: number 766 has two people"):
        open_dataset(tmp_path)


@pytest.mark.parametrize(
    ("name", "layout", "person"),
    [
        ("CASIA-WebFace/0000045/001.jpg", "casia-webface", "0000045"),
        ("lfw/Abel_Pacheco/Abel_Pacheco_0001.jpg", "lfw", "Abel_Pacheco"),
        ("ada/holiday.JPG", "photos", "ada"),
    ],
)
def test_photographs(tmp_path, name, layout, person):
    dataset = tree(tmp_path, [name])
    assert (dataset.layout, dataset.people, dataset.photos) == (layout, [person], True)


def test_lock3dface_follows_the_subsets_of_its_table(tmp_path):
    rows = ["005_Kinect_NU_1,7,TM,probe", "094_Kinect_NU_1,7,NU,gallery", "094_Kinect_NU_2,7,OC,probe"]
    (tmp_path / "lock3dface_info.csv").write_text("\n".join(["dir_name,ID,subset,test", *rows]))
    clips = ["005_Kinect_FE_1", "005_Kinect_NU_1", "094_Kinect_FE_1", "094_Kinect_NU_1", "094_Kinect_NU_2"]
    gallery, probes = load_protocol("lock3dface").split(tree(tmp_path, [f"{c}DEPTH/01.png" for c in clips]))
    assert [entry.path.parent.name for entry in gallery] == ["094_Kinect_NU_1DEPTH"]
    assert [probe.tags["subset"] for probe in probes] == ["TM", "TM", "FE", "OC"]


@pytest.mark.parametrize("form", ["{person}/{stream}/1.{kind}", "{stream}/{person}/1.{kind}"])
def test_folders_of_depth_and_colour_are_not_people(tmp_path, form):
    streams = {"depth": "png", "color": "jpg"}
    names = [
        form.format(person=p, stream=s, kind=kind) for p in ("ada", "ben") for s, kind in streams.items()
    ]
    dataset = tree(tmp_path, names)
    assert (dataset.people, len(dataset.entries)) == (["ada", "ben"], 2)


def test_one_person_s_depth_and_colour_are_no_dataset(tmp_path):
    with pytest.raises(NoScansError, match="not in a person's folder"):
        tree(tmp_path, ["depth/1.png", "color/1.jpg"])

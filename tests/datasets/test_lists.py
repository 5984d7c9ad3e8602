"""Manifests, protocols and lists of pairs."""

from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lbp3d import InputError
from lbp3d.datasets import Dataset, Entry, open_dataset
from lbp3d.datasets.pairs import read_pairs
from lbp3d.datasets.protocols import load_protocol

MANIFEST = "path,person,session\nscans/1.ply,Zoë,1\nscans/2.ply,Zoë,2\n3 a.ply,007,1\n"
PAIRS = "2\t1\nAl_B\t1\t2\nAl_B\t1\tCy\t1\nCy\t1\t2\nCy\t2\tAl_B\t2\n"
PHOTOS = Dataset(
    Path("lfw"),
    "lfw",
    [Entry(Path(f"{name}{n}"), name, {"image": f"000{n}"}) for name in ("Al_B", "Cy") for n in (1, 2)],
)
AS_SAVED = {
    "as it is": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";").replace("\t", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "padded": lambda text: text.replace(",", " , ").replace("\t", "   "),
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n").replace("/", "\\"),
    "title and empty rows": lambda text: "My study, 2nd run\n\n" + text.replace("\n", ",,\n,,\n"),
    "comment": lambda text: text + "# the end\n",
    "other names": lambda text: text.replace("path,person,session", '"File Name",SUBJECT,Session'),
}


def saved(folder, text, name="list.csv"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


@pytest.mark.parametrize("change", AS_SAVED.values(), ids=AS_SAVED)
def test_a_manifest_as_users_save_it(tmp_path, change):
    assert open_dataset(saved(tmp_path, change(MANIFEST))).entries == [
        Entry(tmp_path / "3 a.ply", "007", {"session": "1"}),
        Entry(tmp_path / "scans/1.ply", "Zoë", {"session": "1"}),
        Entry(tmp_path / "scans/2.ply", "Zoë", {"session": "2"}),
    ]


def test_spellings_of_one_name_or_number_agree(tmp_path):
    text = "path,person,session\n1.ply,Zoë K,01\n2.ply,Zoe\u0308\u00a0K,2.0\n"
    protocol = load_protocol(saved(tmp_path, "gallery: {session: 1}\nprobes: {session: 2}", "mine.yaml"))
    assert [side[0].person for side in protocol.split(open_dataset(saved(tmp_path, text)))] == ["Zoë K"] * 2


def test_a_folder_is_read_by_its_manifest(tmp_path):
    saved(tmp_path, MANIFEST + "scans/1.ply,Zoë,1\n", "manifest.csv")
    dataset = open_dataset(tmp_path)
    assert (dataset.layout, len(dataset.entries), len(dataset.skipped)) == ("manifest", 3, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("1.ply,ada\n", "no header with the columns path and person"),
        ("path,person\n", "lists no scans"),
        ("path,person\n1.ply,\n", "line 2: has no person"),
        ("path,person\n1.ply,Lovelace, Ada\n", "line 2: has more cells"),
        ("path,person\n1.ply,ada\n./1.ply,ben\n", "line 3: lists 1.ply again"),
        ('path,person\n1.ply,"ada\n2.ply,ben\n', "check its quotes"),
        ("path,person,person\n1.ply,ada,ben\n", "two columns named 'person'"),
        (MANIFEST.encode("latin-1"), "save it as UTF-8"),
    ],
)
def test_a_bad_manifest_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        open_dataset(saved(tmp_path, text))


def test_a_users_protocol(tmp_path):
    text = "gallery: {Session: 1}\nprobes:\n  - {person: 007}\n  - {session: [2, 3], person: ZOË}\n"
    gallery, probes = load_protocol(saved(tmp_path, text, "mine.yaml")).split(
        open_dataset(saved(tmp_path, MANIFEST))
    )
    assert [entry.path.name for entry in gallery] == ["3 a.ply", "1.ply"]
    assert [entry.path.name for entry in probes] == ["2.ply"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gallery: {}", "needs the keys"),
        ("gallery: {}\nprobes: {}\nenrol: first", "has the key 'enrol'"),
        ("gallery: {}\nprobes: {}\nenroll: some", "all or first"),
        ("gallery: neutral\nprobes: {}", "must map tags"),
        ("gallery: &a [{x: *a}]\nprobes: {}", "mine.yaml"),
        ("gallery: {}\nprobes: {}\nweights: {3dlbp: much}", "much"),
        ("gallery: [", "mine.yaml"),
        ("gallery: {pose: front}\nprobes: {}", "no tag 'pose'"),
        ("gallery: {}\nprobes: {}", "has no probes"),
    ],
)
def test_a_bad_protocol_is_named_in_one_line(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause) as error:
        load_protocol(saved(tmp_path, text, "mine.yaml")).split(open_dataset(saved(tmp_path, MANIFEST)))
    assert "\n" not in str(error.value)


def test_an_unknown_protocol_lists_the_known():
    with pytest.raises(InputError, match="eurecom-iii"):
        load_protocol("eurecom-iv")


@pytest.mark.parametrize("change", AS_SAVED.values(), ids=AS_SAVED)
def test_pairs_as_users_save_them(tmp_path, change):
    pairs = read_pairs(saved(tmp_path, change(PAIRS)), PHOTOS)
    assert [(str(pair.first.path), str(pair.second.path), pair.same, pair.fold) for pair in pairs] == [
        ("Al_B1", "Al_B2", True, 0),
        ("Al_B1", "Cy1", False, 0),
        ("Cy1", "Cy2", True, 1),
        ("Cy2", "Al_B2", False, 1),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PAIRS[4:], "no line of counts"),
        (PAIRS.replace("2\t1", "10\t300", 1), "promises 6,000 pairs but holds 4"),
        (PAIRS.replace("Cy\t1\t2", "Cy\t1\t9"), "line 4: lfw has no image 9 of Cy"),
        (PAIRS + "Cy\t1\n", "line 6: is not a pair"),
    ],
)
def test_bad_pairs_are_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_pairs(saved(tmp_path, text), PHOTOS)


@given(st.integers(0, 70), st.integers(0, 9), st.text(',;\t"\r\n\0 #:{[a1é', max_size=8))
def test_damage_gives_a_result_or_an_input_error(tmp_path_factory, start, length, noise):
    folder = tmp_path_factory.mktemp("fuzz")
    protocol = "gallery: {session: 1}\nprobes: {session: [2, 3]}\nweights: {3dlbp: 0.5}\n"
    for text, read in (
        (MANIFEST, open_dataset),
        (PAIRS, lambda path: read_pairs(path, PHOTOS)),
        (protocol, load_protocol),
    ):
        with suppress(InputError):
            assert read(saved(folder, text[:start] + noise + text[start + length :]))

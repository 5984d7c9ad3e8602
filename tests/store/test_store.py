import pickle
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import pytest
from store_helpers import contents, random_images

from lbp3d import Store, descriptor_image
from lbp3d.errors import InputError
from lbp3d.face.surface import FaceImage
from lbp3d.recipe import Neighbourhood, Recipe
from lbp3d.store.reader import journal_path
from lbp3d.store.writer import StoreWriter

RECIPE = Recipe(size=16)


def write(path, scans, recipe=RECIPE, **options):
    with StoreWriter(path, recipe, **options) as writer:
        for scan in scans:
            if not writer.keep(f"scan {scan}", f"person {scan % 2}"):
                writer.add(f"scan {scan}", f"person {scan % 2}", random_images(scan, views=scan + 1))
    return path


def interrupt(path, scans, **options):
    def then_stop():
        yield from scans
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write(path, then_stop(), **options)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.h5"


def test_views_come_back_in_any_order(path):
    store = Store(write(path, [1, 2, 0]))
    assert (store.names, store.sources) == (["person 0", "person 1"], ["scan 0", "scan 2", "scan 1"])
    assert store.labels.tolist() == [0, 0, 0, 0, 1, 1]
    assert store.scans.tolist() == [0, 1, 1, 1, 2, 2]
    assert store.first_views.tolist() == [0, 1, 4]
    images, expected = store.images([5, 4, 5]), random_images(1, views=2)
    np.testing.assert_array_equal(images.depth, expected.depth[[1, 0, 1]])
    np.testing.assert_array_equal(images.measured, expected.measured[[1, 0, 1]])
    assert images.color is None and images.depth.flags.writeable
    assert [len(store.images(rows).depth) for rows in ([], slice(1, 4), store.labels == 1)] == [0, 3, 2]
    assert len(pickle.loads(pickle.dumps(store))) == 6
    with pytest.raises(InputError, match="holds no faces"):
        store.faces()


def test_reading_a_view_takes_the_memory_of_a_view(path):
    store = Store(write(path, [999]))
    tracemalloc.start()
    store.images([500])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < store.array("depth").nbytes / 20 and store.array("depth").flags.aligned


@pytest.mark.parametrize("points", [8, 16])
def test_plain_h5py_reads_the_descriptor_images(path, points):
    write(path, [2], Recipe(size=16, lbp=Neighbourhood(2.0, points, 1.5), sigmoid=Neighbourhood(step=3.0)))
    depth = random_images(2, views=3).depth
    with h5py.File(path) as file:
        assert (file.attrs["format"], file.attrs["version"]) == (b"lbp3d store", 1)
        assert file["names"].asstr()[0] == "person 0"
        np.testing.assert_array_equal(file["3dlbp"], descriptor_image(depth, "3dlbp", 2.0, points, 1.5))
        np.testing.assert_array_equal(file["sigmoid"], descriptor_image(depth, "sigmoid", step=3.0))


def test_the_file_is_the_same_however_it_was_made(path, tmp_path):
    with StoreWriter(path, RECIPE) as writer, ThreadPoolExecutor(4) as pool:
        list(
            pool.map(lambda n: writer.add(f"scan {n}", f"person {n % 2}", random_images(n, n + 1)), range(20))
        )
    grown = write(tmp_path / "grown.h5", range(19, 9, -1))
    interrupt(grown, range(5))
    assert contents(write(grown, range(5, 10))) == contents(path)


def test_missing_colour_is_black_and_photographs_keep_no_depth(path, tmp_path):
    colored = random_images(0, color=True)
    with StoreWriter(path, RECIPE) as writer:
        writer.add("a", "ada", colored)
        writer.add("b", "ada", random_images(1))
    np.testing.assert_array_equal(Store(path).images([0, 1]).color, [colored.color[0], 0 * colored.color[0]])
    with StoreWriter(tmp_path / "photos.h5", RECIPE) as writer:
        writer.add("a", "ada", FaceImage(colored.depth * np.nan, colored.measured & False, colored.color))
    photos = Store(tmp_path / "photos.h5")
    assert photos.arrays == ("color",)
    assert np.isnan(photos.images([0]).depth).all()


def test_a_journal_cut_or_spoilt_anywhere_keeps_the_scans_before(path, tmp_path):
    interrupt(path, range(3))
    with pytest.raises(InputError, match="not finished"):
        Store(path)
    whole, expected = journal_path(path).read_bytes(), contents(write(tmp_path / "whole.h5", range(3)))
    kept = []
    for cut in [0, 5, 16, 20, *range(100, len(whole), 701), len(whole) - 1, len(whole)]:
        for tail in (b"", b"\0" * (len(whole) - cut)):  # After a power cut, the end may read as zeros.
            path.unlink(missing_ok=True)
            journal_path(path).write_bytes(whole[:cut] + tail)
            with StoreWriter(path, RECIPE) as writer:
                kept.append(len(writer.saved))
            assert contents(write(path, range(3))) == expected
    assert kept[::2] == sorted(kept[::2]) and set(kept) == {0, 1, 2, 3}


def test_another_recipe_or_setting_is_refused_until_overwritten(path):
    interrupt(path, [0])
    with pytest.raises(InputError, match=r"was started with another recipe \(size 16, not 64\)"):
        write(path, [], Recipe())
    write(path, [1])
    with pytest.raises(InputError, match=r"was made with other options \(seed null, not 1\)"):
        write(path, [], settings={"seed": 1})
    interrupt(path, [2, 3], settings={"seed": 1}, overwrite=True)
    assert Store(path).sources == ["scan 0", "scan 1"]
    assert Store(write(path, [2], settings={"seed": 1}, overwrite=True)).sources == ["scan 2"]


def test_a_file_that_only_has_the_journals_name_is_left_alone(path):
    journal_path(path).write_text("my notes")
    with pytest.raises(InputError, match="not a journal"):
        write(path, [0])
    assert journal_path(path).read_text() == "my notes"


def test_a_reader_keeps_the_store_that_it_opened(path):
    before = Store(write(path, [1]))
    write(path, [0, 2], overwrite=True)
    np.testing.assert_array_equal(before.images([0, 1]).depth, random_images(1, views=2).depth)


def test_changed_bytes_are_noticed_and_never_merged(path):
    with h5py.File(write(path, [1]), "r+") as file:
        file["depth"][1, 5, 5] = -1
    with pytest.raises(InputError, match="depth fails its checksum"):
        write(path, [2])
    with h5py.File(path, "r+") as file:
        file["labels"][0] = 1
    with pytest.raises(InputError, match="labels fails its checksum"):
        Store(path)


def test_damage_anywhere_is_named_or_harmless(path):
    whole = write(path, [0]).read_bytes()
    expected, refused = Store(path).images([0]).depth.tobytes(), 0
    for place in range(0, len(whole), 41):
        path.unlink()
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        try:
            store = Store(path)
            store.verify()
        except InputError as error:
            refused += 1
            assert "\n" not in str(error)
        else:
            assert store.images([0]).depth.tobytes() == expected and store.recipe == RECIPE
    assert refused > 100


def test_a_saved_store_of_format_1_is_read_and_added_to(path):
    shutil.copy(Path(__file__).parents[1] / "fixtures" / "store-1.h5", path)
    store = Store(path)
    store.verify()
    assert (store.names, store.rotations.tolist()) == (["Zoë"], [[0, 0, 0], [20, -10, 0]])
    saved = store.images([1])
    drawn = next(store.faces()).render(store.recipe, (20, -10, 0))
    assert np.nanmedian(np.abs(drawn.depth - saved.depth[0])) < 1 and saved.color.any()
    grown = Store(write(path, [0], store.recipe, settings=store.settings))
    assert grown.names == ["Zoë", "person 0"]
    np.testing.assert_array_equal(grown.array("3dlbp")[:2], store.array("3dlbp"))


def test_a_closed_store_says_so(tmp_path):
    with StoreWriter(tmp_path / "store.h5", Recipe(size=16)) as writer:
        writer.add("scan", "ada", random_images(0))
    with Store(tmp_path / "store.h5") as store:
        depth = store.array("depth")
    assert np.isfinite(depth).any()  # What was handed out stays valid.
    for use in (lambda: store.images([0]), lambda: store.array("depth"), store.faces, store.verify):
        with pytest.raises(InputError, match=r"store\.h5: the store is closed"):
            use()

"""The published datasets that are known by their file names."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from lbp3d.datasets.dataset import Dataset, Entry, Skipped
from lbp3d.datasets.lock3dface import with_identities
from lbp3d.datasets.tables import read_text


@dataclass(frozen=True)
class FileNaming:
    """Patterns match "folder/name", whatever the letter case.

    Attributes:
        scan: its named groups are the person and the tags. Files that agree in all are one capture.
        companion: the files that belong to the scans, and so are not worth reporting as skipped.
        finish: adds what the file names do not say.
        by_folder: the folder's name is part of the labels.
    """

    name: str
    scan: str
    companion: str = "(?!)"
    finish: Callable[[Dataset], Dataset] = lambda dataset: dataset
    by_folder: bool = False
    photos: bool = False


def _tagged(entry: Entry, **tags: str) -> Entry:
    return replace(entry, tags=entry.tags | tags)


def _bosphorus(dataset: Dataset) -> Dataset:
    ignored = {entry for entry in dataset.entries if entry.tags["class"].upper() == "IGN"}
    skipped = [Skipped(entry.path, "marked IGN by the dataset") for entry in ignored]
    kept = [entry for entry in dataset.entries if entry not in ignored]
    return replace(dataset, entries=kept, skipped=dataset.skipped + skipped)


def _frgc(dataset: Dataset) -> Dataset:
    def when(entry: Entry) -> tuple[str, str, bool, int]:
        season = entry.tags.get("season", "").lower()
        return entry.person, season[-4:], season.startswith("fall"), int(entry.tags["capture"])

    return replace(dataset, entries=sorted(dataset.entries, key=when))


def _texas(dataset: Dataset) -> Dataset:
    # The download has no partitions, but a user may list some. A list may name the range or the portrait.
    partitions = {
        stem.lower(): listing.stem
        for listing in sorted(dataset.entries[0].path.parent.parent.glob("[Pp]artitions/*.txt"))
        if listing.stat().st_size
        for stem in re.findall(r"\d{4}_\d{3}_\d{14}", read_text(listing))
    }

    def with_partition(entry: Entry) -> Entry:
        partition = partitions.get("_".join(entry.path.name.split("_")[1:4]))
        return _tagged(entry, partition=partition) if partition else entry

    in_order = sorted(dataset.entries, key=lambda entry: (entry.person, entry.tags["image"]))
    return replace(dataset, entries=list(map(with_partition, in_order)))


def _biwi(dataset: Dataset) -> Dataset:
    recorded_before = {"21": "02", "15": "03", "18": "05", "22": "07"}

    def identified(entry: Entry) -> Entry:
        tagged = _tagged(
            entry, sequence=entry.person, session="2" if entry.person in recorded_before else "1"
        )
        return replace(tagged, person=recorded_before.get(entry.person, entry.person))

    return replace(dataset, entries=sorted(map(identified, dataset.entries), key=lambda entry: entry.person))


_LANDMARKS = r".*\.(pts|landmarks\.txt)"

LAYOUTS = (
    FileNaming(
        "eurecom",
        r".*/depth_(?P<person>\d{4})_s(?P<session>\d)_(?P<variation>[a-z]+)\.(txt|obj)",
        r".*/((rgb|depth)_\d{4}_s\d_\w+\.(bmp|txt)|info\.txt)",
    ),
    FileNaming(
        "bosphorus",
        r".*/(?P<person>bs\d{3})_(?P<class>[a-z]+)_(?P<code>[^_]+)_(?P<sample>\d+)\.bnt",
        r".*/bs\d{3}_\w+\.(png|lm2|lm3)",
        _bosphorus,
    ),
    FileNaming(
        "frgc",
        r"((?P<season>(spring|fall)\d{4})range|.*)/(?P<person>\d{5})d(?P<capture>\d+)\.abs(\.gz)?",
        r".*/\d{5}d\d+\.ppm(\.gz)?",
        _frgc,
    ),
    FileNaming(
        "texas",
        r".*/[a-z]+_(?P<image>\d{4})_(?P<person>\d{3})_\d{14}_range\.png",
        r".*(_portrait\.png|fiducial.*)|partitions/.*",
        _texas,
    ),
    FileNaming("gavab", r".*/(?P<person>cara\d+)_(?P<view>[a-z0-9]+)\.wrl"),
    FileNaming(
        "lock3dface",
        r"(?P<person>\d{3})_kinect_(?P<variation>NU|FE|PS|OC)_(?P<take>\d+)depth/(?P<frame>\d+)\.png",
        r".*_kinect_\w+(color|rgb|infrared)(/.*|\.txt)|.*/(identities|lock3dface\w*)\.csv",
        with_identities,
        by_folder=True,
    ),
    FileNaming(
        "biwi",
        r"(?P<person>\d\d)/frame_(?P<frame>\d+)_depth\.bin",
        r".*/(frame_\d+_(rgb\.png|pose\.txt|pose\.bin)|\w+\.cal|\d\d\.obj)",
        _biwi,
        by_folder=True,
    ),
    FileNaming(
        "casia-webface", r"(?P<person>\d{7})/(?P<image>\d+)\.jpg", _LANDMARKS, by_folder=True, photos=True
    ),
    FileNaming(
        "lfw",
        r"(?P<person>.+)/(?P=person)_(?P<image>\d{4})\.jpg",
        rf"{_LANDMARKS}|.*/(pairs|people)\w*\.txt",
        by_folder=True,
        photos=True,
    ),
)

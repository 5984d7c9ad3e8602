"""Datasets in which a folder's name is the person's."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from lbp3d.datasets.dataset import PHOTOGRAPHS, Dataset, Entry, Skipped
from lbp3d.readers.cameras import camera_file
from lbp3d.readers.folders import is_color_image, is_scan_file

NOT_A_SCAN = "not a scan"

_SETS = {"gallery", "probes", "probe", "strangers", "train", "validation", "test"}
_COMPANION = re.compile(r".*\.color\.\w+|camera\.\w+|.*\.(mtl|lm2|lm3|cal|landmarks\.txt)", re.IGNORECASE)
# Folders that sort a camera's streams, and so name nobody.
_STREAM_FOLDER = re.compile(
    r"(aligned[-_ ]?)?(depths?|colou?r|rgb)([-_ ]?(frames|images|maps|raw|to[-_ ]colou?r))?", re.IGNORECASE
)
_MOST_GROUPS = 4
_SCANNER_MESHES = {".wrl", ".off"}


def by_folder(root: Path, files: list[Path]) -> Dataset:
    """FOLDER/<person>/…, or FOLDER/<set>/<person>/… with sets such as gallery and probes."""
    places, skipped = {}, []
    for file in files:
        if not is_scan_file(file):
            skipped += [] if _COMPANION.fullmatch(file.name) else [Skipped(file, NOT_A_SCAN)]
        elif folders := _folders_below(root, file):
            places[file] = folders
        else:
            skipped.append(Skipped(file, "not in a person's folder"))

    if not places:
        return _photographs(root, skipped)
    skipped = [stray for stray in skipped if not is_color_image(stray.path)]
    # An archive often unpacks into one more folder, or several, which then hold everything.
    wrappers = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*places.values(), strict=False))))
    for level in (0, wrappers):
        in_sets = {
            file: Entry(file, folders[level + 1], {"set": folders[level]})
            for file, folders in places.items()
            if folders[level + 1 :] and folders[level].lower() in _SETS
        }
        if 2 * len(in_sets) > len(places):
            skipped += [
                Skipped(file, "not in a person's folder of a set") for file in places.keys() - in_sets
            ]
            return Dataset(root, "sets", sorted(in_sets.values(), key=lambda entry: entry.person), skipped)
    dataset = Dataset(root, "folders", [Entry(file, folders[0]) for file, folders in places.items()], skipped)
    if note := _one_level_too_high(root, dataset.people, list(places.values())):
        return replace(dataset, notes=(note,))
    return _superfaces(dataset) if _has_a_mesh_and_frames_each(dataset) else dataset


def _folders_below(root: Path, file: Path) -> tuple[str, ...]:
    return tuple(name for name in file.parts[len(root.parts) : -1] if not _STREAM_FOLDER.fullmatch(name))


def _one_level_too_high(root: Path, people: list[str], places: list[tuple[str, ...]]) -> str | None:
    """Very few "people" who hold many folders are more likely sessions, groups or an unpacked archive."""
    if len(people) > _MOST_GROUPS or len({folders[1:2] for folders in places}) <= len(people) ** 2:
        return None
    if len(people) == 1:
        (name,) = people
        return f"Every scan is taken for one person, {name}; if its folders are people, give {root / name}"
    return f"The people are taken to be {', '.join(people)}; if their folders are people, use a CSV manifest"


def _photographs(root: Path, strays: list[Skipped]) -> Dataset:
    """Where there are no scans, JPEG files are the dataset."""
    photos = {file for file, _ in strays if file.suffix.lower() in PHOTOGRAPHS and _folders_below(root, file)}
    entries = [Entry(file, _folders_below(root, file)[0]) for file, _ in strays if file in photos]
    skipped = [stray for stray in strays if stray.path not in photos]
    return Dataset(
        root, "photos", entries, skipped, (f"{root} holds photographs, and no depth",), photos=True
    )


def _has_a_mesh_and_frames_each(dataset: Dataset) -> bool:
    kinds = defaultdict(set)
    for entry in dataset.entries:
        suffix = entry.path.suffix.lower()
        kinds[entry.person].add("mesh" if suffix in _SCANNER_MESHES else suffix)
    return all(found == {"mesh", ".png"} for found in kinds.values())


def _superfaces(dataset: Dataset) -> Dataset:
    """Florence SuperFaces has no known file names, so it is known by what each person's folder holds."""
    entries = [
        Entry(entry.path, entry.person, {"kind": "frame" if entry.path.suffix.lower() == ".png" else "mesh"})
        for entry in dataset.entries
    ]
    camera = None if any(camera_file(None, entry.path) for entry in entries) else "kinect-v1"
    return Dataset(dataset.path, "superfaces", entries, dataset.skipped, camera=camera)

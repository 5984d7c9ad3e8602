"""From the paths on a command line to scans and clips."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from lbp3d.datasets import Entry, NoScansError, open_dataset
from lbp3d.datasets.detect import is_dataset
from lbp3d.datasets.folders import NOT_A_SCAN
from lbp3d.errors import InputError
from lbp3d.matching.describer import Shot, scans_in
from lbp3d.matching.names import clean_name
from lbp3d.readers import scan_files
from lbp3d.readers.recordings import is_recording


def shots_in(paths: Sequence[Path], clip: bool) -> Sequence[Shot]:
    """The scans and recordings among paths. With `clip`, the frames that share a folder are one clip."""
    files = scans_in(paths)
    if not files:
        raise InputError(f"{paths[0]}: no scans found; give depth frames, meshes or clouds, or their folder")
    if not clip:
        return files
    clips = _grouped([(file if is_recording(file) else file.parent, file) for file in files])
    return [frames for _, frames in clips]


def named_shots(
    paths: Sequence[Path], name: str | None, clip: bool, notify: Callable[[str], object] = lambda line: None
) -> list[tuple[str, Shot]]:
    """The scans of one named person, or of datasets. `notify` is told what was assumed or left out."""
    if name is not None:
        return [(clean_name(name), shot) for shot in shots_in(paths, clip)]
    entries = [entry for path in paths for entry in _entries(path, notify)]
    if not clip:
        return [(entry.person, entry.path) for entry in entries]
    clips = _grouped([((entry.person, entry.path.parent), entry.path) for entry in entries])
    return [(person, frames) for (person, _), frames in clips]


def _entries(path: Path, notify: Callable[[str], object]) -> list[Entry]:
    unnamed = InputError(f"{path}: whose is it? Pass --name to `enroll`, or give FOLDER/<person>/<scans>")
    if is_recording(path) or (path.is_file() and not is_dataset(path)):
        raise unnamed
    try:
        dataset = open_dataset(path)
    except NoScansError as error:
        raise (unnamed if path.is_dir() and scan_files(path) else error) from None
    if dataset.photos:
        raise InputError(f"{path}: holds photographs, and no depth; give depth frames, meshes or clouds")
    # Taken whole, such a folder would have its probes and its strangers enrolled.
    if dataset.layout == "sets" and len(sets := sorted(dataset.variations["set"])) > 1:
        raise InputError(
            f"{path}: holds {', '.join(sets)}; give those that you mean, such as {path / sets[0]}"
        )
    for line in dataset.notes:
        notify(line)
    if left_out := [file for file in dataset.skipped if file.reason != NOT_A_SCAN]:
        notify(f"{len(left_out):,} left out, such as {left_out[0].path}: {left_out[0].reason}")
    return dataset.entries


def _grouped(pairs: list[tuple]) -> list[tuple]:
    groups = defaultdict(list)
    for key, member in pairs:
        groups[key].append(member)
    return list(groups.items())

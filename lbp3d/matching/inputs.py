"""From the paths on a command line to scans and clips."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from lbp3d.errors import InputError
from lbp3d.matching.describer import Shot
from lbp3d.matching.rows import clean_name
from lbp3d.readers import scan_files


def shots_in(paths: Sequence[Path], clip: bool) -> Sequence[Shot]:
    """The scans among files and folders. With `clip`, the frames that share a folder are one clip."""
    files = scan_files(paths)
    if not files:
        raise InputError(f"{paths[0]}: no scans found; give depth frames, meshes or clouds, or their folder")
    return [frames for _, frames in _grouped([(file.parent, file) for file in files])] if clip else files


def named_shots(paths: Sequence[Path], name: str | None, clip: bool) -> list[tuple[str, Shot]]:
    """The scans of one named person, or of datasets."""
    if name is not None:
        return [(clean_name(name), shot) for shot in shots_in(paths, clip)]
    from lbp3d.datasets import open_dataset
    from lbp3d.datasets.detect import is_dataset

    for path in paths:
        if path.is_file() and not is_dataset(path):
            raise InputError(f"{path}: whose scan is it? Pass --name, or give FOLDER/<person>/<scans>")
    entries = [entry for path in paths for entry in open_dataset(path).entries]
    if not clip:
        return [(entry.person, entry.path) for entry in entries]
    clips = _grouped([((entry.person, entry.path.parent), entry.path) for entry in entries])
    return [(person, frames) for (person, _), frames in clips]


def _grouped(pairs: list[tuple]) -> list[tuple]:
    groups = defaultdict(list)
    for key, member in pairs:
        groups[key].append(member)
    return list(groups.items())

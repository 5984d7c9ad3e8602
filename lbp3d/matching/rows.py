"""What a gallery keeps of each scan, as the columns of its table."""

import os
import unicodedata
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np

from lbp3d.errors import InputError
from lbp3d.face.surface import Face
from lbp3d.limits import MAX_NAME_BYTES
from lbp3d.matching.describer import Describer, Shot, frames_of
from lbp3d.matching.table import Columns
from lbp3d.scoring.features import COLOR, Features, concatenate

_FEATURE = "feature."
_DIGEST_BYTES = 16


def clean_name(name: str) -> str:
    """Accents are composed, since file systems and keyboards differ on that. Anything else stays as given."""
    if not isinstance(name, str) or not name.strip() or "\0" in name:
        raise InputError(f"{name!r} cannot be a person's name; give some text")
    name = unicodedata.normalize("NFC", name)
    if len(_bytes(name)) > MAX_NAME_BYTES:
        raise InputError(f"the name {name[:20]!r}… is longer than {MAX_NAME_BYTES} bytes; shorten it")
    return name


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def name_cell(name: str) -> np.ndarray:
    return np.array([_bytes(clean_name(name))], f"S{MAX_NAME_BYTES}")


def _digest_cell(parts: list[Any]) -> np.ndarray:
    """A digest of the arrays among `parts`; empty if there are none."""
    arrays = [np.ascontiguousarray(part) for part in parts if part is not None]
    digest = blake2b(digest_size=_DIGEST_BYTES)
    for array in arrays:
        digest.update(array.view(np.uint8).data)
    return np.array([digest.hexdigest() if arrays else ""], f"S{2 * _DIGEST_BYTES}")


def _shape_of(scan: Any) -> list[Any]:
    if isinstance(scan, Face):
        return [scan.radius]
    return [scan.depth, scan.camera and scan.camera.intrinsics, scan.points]


def identity_row(name: str, shot: Shot, scans: list[Any]) -> Columns:
    """Whose scan it is, and digests of where it came from, its shape and its colour."""
    frames = frames_of(shot)
    paths = [Path(frame).resolve() for frame in frames if isinstance(frame, str | os.PathLike)]
    return {
        "name": name_cell(name),
        "path_digest": _digest_cell([os.fsencode(path) for path in paths if len(paths) == len(frames)]),
        "shape_digest": _digest_cell([part for scan in scans for part in _shape_of(scan)]),
        "color_digest": _digest_cell([scan.color for scan in scans]),
    }


def face_row(face: Face, describer: Describer) -> Columns:
    row = {"face": face.to_record()[None]}
    if face.color is not None and describer.color:
        row["color"] = face.color[None]
    # From the face as it is saved, so that embedding it again gives the same features.
    return row | feature_columns(describer.describe(faces_of(row), "color" in row))


def faces_of(columns: Columns) -> list[Face]:
    colors = columns.get("color", [None] * len(columns["face"]))
    return [Face.from_record(record, color) for record, color in zip(columns["face"], colors, strict=True)]


def feature_columns(features: Features) -> Columns:
    return {_FEATURE + name: rows for name, rows in features.items()}


def feature_names(columns: Any) -> dict[str, str]:
    """The column of each feature."""
    return {column.removeprefix(_FEATURE): column for column in columns if column.startswith(_FEATURE)}


def described_again(columns: Columns, describer: Describer, stale: set[str]) -> Columns:
    """The rows with new features in place of those whose fingerprint, "model" or "color", is `stale`."""
    if not stale:
        return columns
    faces = faces_of(columns)
    outdated = {
        column
        for name, column in feature_names(columns).items()
        if ("color" if name.partition(".")[0] == COLOR else "model") in stale
    }
    features = describer.describe(faces, False) if "model" in stale else {}
    if "color" in stale and "color" in columns:
        features |= describer.describe_color(faces)
    return {name: columns[name] for name in columns if name not in outdated} | feature_columns(features)


def joined(rows: list[Columns]) -> Columns:
    """Single rows as one block. Colour is zero in those that have none."""
    blanks = {name: np.zeros_like(cell) for row in rows for name, cell in row.items()}
    return concatenate([blanks | row for row in rows])

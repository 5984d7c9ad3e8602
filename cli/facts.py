"""What a dataset, scan, store, gallery or model holds, as plain values."""

from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from lbp3d._support import hdf5
from lbp3d._support.failures import attempt
from lbp3d.datasets import open_dataset
from lbp3d.datasets.detect import is_dataset
from lbp3d.errors import InputError, NoFaceError
from lbp3d.face.normalize import faces_of, require_sighting
from lbp3d.face.surface import Face
from lbp3d.matching.database import is_gallery
from lbp3d.matching.gallery import Gallery
from lbp3d.model.model import Model
from lbp3d.readers.options import AS_SAVED, Reading
from lbp3d.recipe import RECIPES, Recipe
from lbp3d.scan import Scan
from lbp3d.store.reader import Store, journal_path

Facts = dict[str, Any]


def facts_about(path: Path, reading: Reading = AS_SAVED) -> Facts:
    """Describe whatever is at `path`. A store is read through, so that any damage is found."""
    if path.is_dir():
        return _dataset(path)
    if not path.exists() and journal_path(path).exists():
        return _store(path)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder; check the path")
    if is_gallery(path):
        return _gallery(path)
    if path.is_file() and (kind := hdf5.kind_of(path)):
        return {"store": _store, "model": _model}[kind](path)
    if is_dataset(path):  # A CSV file may be a manifest or a cloud.
        try:
            return _dataset(path)
        except InputError:
            if isinstance(attempt(reading.read, path), InputError):
                raise
    elif path.suffix.lower() in (".h5", ".hdf5"):
        raise InputError(f"{path}: not an lbp3d store, gallery or model; check the path")
    return _scan(path, reading)


def _people(scans: dict[str, int]) -> Facts:
    return {"people": len(scans), "scans": sum(scans.values()), "scans_by_person": scans}


def _recipe(recipe: Recipe) -> Facts:
    name = next(
        (name for name, known in RECIPES.items() if replace(known, aligned=recipe.aligned) == recipe), None
    )
    return {"recipe_name": name or "custom", "recipe": asdict(recipe)}


def _dataset(path: Path) -> Facts:
    dataset = open_dataset(path)
    return {
        "kind": "dataset",
        "layout": dataset.layout,
        **_people(Counter(entry.person for entry in dataset.entries)),
        "variations": dataset.variations,
        "skipped": [{"path": str(file), "reason": reason} for file, reason in dataset.skipped],
        "notes": list(dataset.notes),
    }


def _scan(path: Path, reading: Reading) -> Facts:
    scan, faces, notes = reading.read(path), [], []
    try:
        sighting = require_sighting(scan)
        scan, faces = sighting.scan, faces_of(sighting)
    except NoFaceError as error:
        notes = [str(error).removeprefix(f"{scan.source}: ")]
    return {
        "kind": "scan",
        **(_frame(scan) if scan.points is None else _cloud(scan.points, scan.triangles)),
        "depth_scale": float(f"{scan.provenance.unit:.6g}"),
        "depth_scale_reason": scan.provenance.unit_reason,
        **({"color": scan.color is not None} if reading.color else {}),
        "landmarks": list(scan.landmarks),
        "faces": list(map(_face, faces)),
        "notes": notes,
    }


def _frame(scan: Scan) -> Facts:
    assert scan.depth is not None
    camera, (height, width) = scan.as_taken
    return {
        "type": "depth frame",
        "width": width,
        "height": height,
        "points": int(np.isfinite(scan.depth).sum()),
        "camera": dict(zip(("fx", "fy", "cx", "cy"), camera.intrinsics, strict=True)),
        "lens": list(camera.distortion),
        "camera_reason": scan.provenance.camera_reason,
    }


def _cloud(points: np.ndarray, triangles: np.ndarray | None) -> Facts:
    if triangles is None:
        return {"type": "cloud", "points": len(points)}
    return {"type": "mesh", "points": len(points), "triangles": len(triangles)}


def _face(face: Face) -> Facts:
    return {
        "nose_mm": face.pose[:3, 3].astype(float).round(1).tolist(),
        **{name: round(angle, 1) for name, angle in zip(("yaw", "pitch", "roll"), face.angles, strict=True)},
        "quality": round(float(face.quality), 2),
    }


def _store(path: Path) -> Facts:
    with Store(path) as store:
        store.verify()
    waiting = f"an unfinished run has scans in {journal_path(path).name}; rerun it to add them"
    return {
        "kind": "store",
        **_people(Counter(store.names[label] for label in store.scan_labels)),
        "views": len(store),
        "arrays": list(store.arrays),
        "settings": store.settings,
        **_recipe(store.recipe),
        "notes": [waiting] if journal_path(path).exists() else [],
    }


def _gallery(path: Path) -> Facts:
    gallery = Gallery(path)
    return {"kind": "gallery", **_people(gallery.scan_counts), "fingerprints": gallery.fingerprints}


def _model(path: Path) -> Facts:
    model = Model.load(path)
    classes = model.classes
    return {
        "kind": "model",
        "architecture": model.architecture,
        "streams": list(model.networks),
        "fusion_weights": {
            name: round(float(part.weight), 3) for name, part in model.scoring.streams.items()
        },
        **({} if classes is None else _people(Counter(classes.names[label] for label in classes.labels))),
        "fingerprint": model.fingerprint,
        **_recipe(model.recipe),
    }

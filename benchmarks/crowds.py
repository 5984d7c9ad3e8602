"""Galleries of more people than there is time to simulate."""

from pathlib import Path

import numpy as np

import lbp3d
from lbp3d.demo import SAMPLES
from lbp3d.geometry.vectors import unit
from lbp3d.matching.database import Database
from lbp3d.matching.saved_features import write_features
from lbp3d.matching.tables import ScanData
from lbp3d.readers import scan_files
from lbp3d.scoring.features import GEOMETRY, streams_of

_PEOPLE_A_SAVE = 2000


def crowded(path: Path, members: lbp3d.Gallery, people: int, *, faces: bool) -> lbp3d.Gallery:
    """The members among made-up people, who have random embeddings and borrow the strangers' surfaces.

    Without `faces` the file is about a quarter of the size. A search never reads them.
    """
    path.unlink(missing_ok=True)
    members.export(path)
    describer, database, rng = members.describer, Database(path), np.random.default_rng(0)
    strangers = [describer.face(scan) for scan in scan_files(SAMPLES / "strangers")]
    patterns = [describer.describe([face], False) for face in strangers]
    for start in range(len(members), people, _PEOPLE_A_SAVE):
        with database.writing() as tables:
            for number in range(start, min(start + _PEOPLE_A_SAVE, people)):
                face, features = strangers[number % len(strangers)], dict(patterns[number % len(strangers)])
                for name in set(streams_of(features)) - {GEOMETRY}:
                    features[name] = unit(rng.standard_normal(features[name].shape, np.float32))
                data = ScanData(f"person {number}", face, rng.bytes(16).hex())
                scan = tables.add_scan(tables.add_person(data.name), data)
                write_features(tables, scan, features, describer.fingerprints)
                if not faces:
                    tables.change("DELETE FROM faces WHERE scan = ?", scan)
    return lbp3d.Gallery(path)

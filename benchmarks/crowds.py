"""Galleries of more people than there is time to simulate."""

from pathlib import Path

import numpy as np

import lbp3d
from lbp3d.demo import SAMPLES
from lbp3d.geometry.vectors import unit
from lbp3d.matching import rows
from lbp3d.matching.table import Table, write_table
from lbp3d.readers import scan_files
from lbp3d.scoring.features import GEOMETRY, streams_of, take


def crowded(path: Path, members: lbp3d.Gallery, people: int, *, faces: bool) -> lbp3d.Gallery:
    """The members among made-up people, who have random embeddings and borrow the strangers' surfaces.

    Without `faces` the file is a fifth of the size. A search never reads them.
    """
    extras = lbp3d.Gallery(path.with_name("extras.h5"))
    extras.enroll_many((scan.parent.name, scan) for scan in scan_files(SAMPLES / "strangers"))
    table, rng = Table(members.path), np.random.default_rng(0)
    (real,), (pattern,) = table.blocks(), Table(extras.path).blocks()
    if not faces:
        del real["face"], pattern["face"]
    columns = rows.feature_names(pattern)

    def block(start: int) -> dict[str, np.ndarray]:
        numbers = np.arange(start, min(start + 1000, people))
        made = take(pattern, numbers % len(pattern["name"]))
        for key in ("name", "shape_digest"):
            made[key] = numbers.astype(made[key].dtype)
        for column in (columns[name] for name in streams_of(columns) if name != GEOMETRY):
            made[column] = unit(rng.standard_normal(made[column].shape, np.float32))
        return made

    blocks = (block(start) if start else real for start in [0, *range(len(table), people, 1000)])
    write_table(path, blocks, people, table.attributes)
    return lbp3d.Gallery(path)

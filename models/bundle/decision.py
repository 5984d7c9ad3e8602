"""Learning the bundled model's likelihood ratio. Run it again after a stop, and it keeps the sites it has."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from lbp3d._support.files import replacing
from lbp3d._support.parallel import ordered_map
from lbp3d.model.features import describe
from lbp3d.model.model import Model
from lbp3d.models.bundle.ratio import fit_ratio, with_threshold
from lbp3d.models.bundle.trials import ODD_SIZE, Search, Sites, searches, widened
from lbp3d.scoring.conditions import Conditions
from lbp3d.scoring.features import CONDITIONS, Features, concatenate
from lbp3d.synthetic import FaceModel
from lbp3d.synthetic.sites import Site

# Each site's people, and the scans of each: many small sites, and a few that can fill a large gallery.
SITE_SIZES = [(16, 4)] * 168 + [(64, 3)] * 12 + [(200, 2)] * 3
_FIRST_SEED = 10_000
_ROUNDS = 12
# Sites with heads of an odd size are rare, but the rate must hold at them too.
_ODD_SITE_WEIGHT = 4
_ONE_SITE_IN = 3  # So many sites for each that is kept from the fit, to set the threshold.


def with_ratio(model: Model, face_model: FaceModel, folder: Path) -> Model:
    described = list(ordered_map(partial(site_features, model, face_model, folder), range(len(SITE_SIZES))))
    ends = np.cumsum(np.prod(SITE_SIZES, axis=1))
    rows = [
        np.arange(end - np.prod(size), end).reshape(size) for end, size in zip(ends, SITE_SIZES, strict=True)
    ]
    sites = Sites.of(concatenate(described), rows)
    found = [search for seed in range(_ROUNDS) for search in round_of_searches(sites, seed)]
    ratio = fit_ratio([search for search in found if search.site % _ONE_SITE_IN])
    ratio = with_threshold(ratio, [search for search in found if not search.site % _ONE_SITE_IN])
    return replace(model, scoring=replace(model.scoring, ratio=ratio))


def site_features(model: Model, face_model: FaceModel, folder: Path, index: int) -> Features:
    path = folder / "sites" / f"{index}.npz"
    if not path.exists():
        site, (people, scans) = Site(face_model, _FIRST_SEED + index), SITE_SIZES[index]
        faces = [site.face(person, scan) for person in range(people) for scan in range(scans)]
        with replacing(path) as scratch:
            np.savez(scratch, allow_pickle=False, **describe(model, faces))
    with np.load(path) as saved:
        return dict(saved)


def round_of_searches(sites: Sites, seed: int) -> list[Search]:
    """A gallery for each small site, and more for the large ones and for those with heads of an odd size."""
    rng = np.random.default_rng(seed)
    sites, fewest = widened(sites, rng), min(map(len, sites.rows))
    sizes = sites.features[CONDITIONS][:, Conditions._fields.index("size")]
    galleries = [
        len(rows) // fewest * (_ODD_SITE_WEIGHT if abs(sizes[rows].mean()) > ODD_SIZE else 1)
        for rows in sites.rows
    ]
    drawn = [site for site, count in enumerate(galleries) for _ in range(count)]
    return [search for site in drawn for search in searches(sites, site, rng)]

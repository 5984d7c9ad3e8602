"""What made a result: enough to run it again, and to tell which results can be compared."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lbp3d import __version__
from lbp3d.datasets import Entry
from lbp3d.matching.describer import Describer
from lbp3d.model.model import BUNDLED


def provenance_of(
    describer: Describer | None, matchers: Sequence[str], gallery: Sequence[Entry], probes: Sequence[Entry]
) -> dict[str, Any]:
    """`describer` is None where no model was used."""
    record: dict[str, Any] = {"version": __version__, "model": None, "recipe": None, "seed": None}
    if describer is not None:
        model = describer.model
        training = dict(model.training)
        record["seed"] = training.pop("seed", None)
        record["recipe"] = json.loads(model.recipe.to_json())
        record["model"] = {
            "file": "bundled" if Path(model.source) == BUNDLED else model.source,
            "fingerprint": model.fingerprint,
            "architecture": model.architecture,
            "training": training,
            "color_model": describer.embedder and describer.embedder.fingerprint,
        }
    data = {"gallery_digest": _digest(gallery), "probes_digest": _digest(probes)}
    return record | {"matchers": list(matchers), "data": data}


def _digest(entries: Sequence[Entry]) -> str | None:
    """Of the people and the names of their files, so that it survives a move of the folder."""
    listed = sorted((entry.person, entry.path.name) for entry in entries)
    return hashlib.sha256(json.dumps(listed).encode()).hexdigest()[:16] if listed else None

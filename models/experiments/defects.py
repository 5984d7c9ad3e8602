"""The 2016 paper's artificial image defect, and its Table 1."""

from typing import NamedTuple

import numpy as np

from lbp3d.errors import InputError
from lbp3d.evaluation.metrics import error_curve
from lbp3d.evaluation.plots import distribution_figure
from lbp3d.models.experiments.results import Results

# −20 dBW is a variance of 0.01 on an image that runs from 0 to 1.
_NOISE = 0.1 * 255


class Statistics(NamedTuple):
    same_mean: float
    same_std: float
    different_mean: float
    different_std: float
    accuracy: float

    @property
    def separation(self) -> float | None:
        """d′, which unlike the scores themselves can be compared between matchers."""
        spread = ((self.same_std**2 + self.different_std**2) / 2) ** 0.5
        return (self.same_mean - self.different_mean) / spread if spread else None


# Neither, one and both of each pair's images have the defect.
PUBLISHED = {
    "original": Statistics(0.7785, 0.0743, 0.4523, 0.0540, 0.981),
    "defect-1": Statistics(0.6539, 0.0470, 0.4612, 0.0359, 0.978),
    "defect-2": Statistics(0.5816, 0.0347, 0.4673, 0.0291, 0.967),
}


def spoil(color: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add Gaussian noise to an aligned image, then halve its brightness. Black stays for what is not face."""
    spoilt = (color + rng.normal(0, _NOISE, color.shape)).clip(0, 255) / 2
    return spoilt.round().clip(1).astype(np.uint8) * color.any(axis=-1, keepdims=True)


def report(results: Results, setting: str, scores: np.ndarray, same: np.ndarray) -> None:
    genuine, impostor = (scores[kind & np.isfinite(scores)] for kind in (same, ~same))
    if not len(genuine) or not len(impostor):
        raise InputError("no pair of one kind could be scored; see the reasons above")
    accuracy = 1 - error_curve(scores[same], impostor).eer
    ours = Statistics(genuine.mean(), genuine.std(), impostor.mean(), impostor.std(), accuracy)
    labels: dict = {"setting": setting, "pairs": len(scores), "failed": int(np.isnan(scores).sum())}
    for name in (*Statistics._fields, "separation"):
        measure = "accuracy_at_eer" if name == "accuracy" else name
        results.add(measure, getattr(ours, name), getattr(PUBLISHED[setting], name), **labels)
    results.figures[f"scores-{setting}"] = distribution_figure(genuine, impostor, title=setting)

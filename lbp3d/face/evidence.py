"""The signs by which a fitted template is told from a fit to hair, a shoulder or a box."""

from functools import cache

import numpy as np

from lbp3d.face.fit import IDENTITY_MODES, Fit
from lbp3d.face.pointer import Layers, look
from lbp3d.face.template import template
from lbp3d.geometry.camera import Camera

_SKIN_TOLERANCE = 6.0


def quality(fit: Fit) -> float:
    """The share of the template that lies on the scan."""
    areas = template().areas
    return float(areas @ _closeness(fit) / areas.sum())


def strangeness(fit: Fit) -> float:
    """How far the fitted shape is from the mean face, in squared standard deviations."""
    return float(np.sum(fit.weights[:IDENTITY_MODES] ** 2))


def signs(layers: Layers, clean: np.ndarray, camera: Camera, fit: Fit) -> np.ndarray:
    """The numbers whose weighted sum is the log odds of a face."""
    nose, rotation = fit.pose[None, :3, 3], fit.pose[:3, :3]
    (logit,), (pointed,), (turned,) = look(layers, clean, camera, nose)
    weights = _importance() * ~np.isposinf(fit.gaps)
    weights /= max(weights.sum(), 1)
    # On a smooth lump the gaps are the negative of the face's own hills and hollows.
    skin = np.abs(fit.gaps) < 2.5 * _SKIN_TOLERANCE
    relief = (weights * template().relief)[skin]
    flatness = -(relief @ fit.gaps[skin]) / (relief @ template().relief[skin] + 0.3)
    return np.array(
        [
            1,
            np.clip(logit, -8, 14),
            np.log1p(np.linalg.norm(pointed - nose)),
            min(np.linalg.norm(turned - rotation), 1),
            weights @ _closeness(fit),
            weights @ (fit.gaps < -_SKIN_TOLERANCE),
            weights @ np.isnan(fit.gaps),
            np.clip(flatness, 0, 1.5),
            quality(fit),
            np.sqrt(strangeness(fit)),
        ]
    )


def _closeness(fit: Fit) -> np.ndarray:
    return np.fmax(1 - (fit.gaps / _SKIN_TOLERANCE) ** 2, 0)


@cache
def _importance() -> np.ndarray:
    """The nose and eyes count most: a beard or a fringe may cover the rest."""
    face = template()
    return face.areas * (0.15 + np.exp(-0.5 * np.sum((face.points - (0, 25, -20)) ** 2, axis=1) / 30**2))

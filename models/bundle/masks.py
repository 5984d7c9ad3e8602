"""Learning to tell a surgical mask from skin, by logistic regression on simulated sites."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from lbp3d._support.parallel import ordered_map
from lbp3d.model.geometry import fit_shape
from lbp3d.model.masks import mask_signs
from lbp3d.synthetic import FaceModel
from lbp3d.synthetic.sites import Site

_SITES = range(2000, 2130)
_MASKED, _BARE = 6, 12  # People at each site.
_RIDGE = 20.0
# Most faces are bare, and taking a beard for a mask would throw half of a face away.
_LOG_ODDS_AGAINST = 1.5


def learn_masks(face_model: FaceModel) -> dict[str, np.ndarray]:
    def signs_at(seed: int) -> list[np.ndarray]:
        masked, bare = Site(face_model, seed, masks=1, occlusion=0), Site(face_model, seed, masks=0)
        faces = [(masked if person < _MASKED else bare).face(person, 1) for person in range(_MASKED + _BARE)]
        return [mask_signs(fit_shape(face)) for face in faces]

    signs = np.concatenate(list(ordered_map(signs_at, _SITES)), dtype=float)
    truth = np.tile(np.arange(_MASKED + _BARE) < _MASKED, len(_SITES))
    ridge = np.append(np.full(signs.shape[1] - 1, _RIDGE), 0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = signs @ weights
        value = np.sum(np.logaddexp(0, logits) - truth * logits) + ridge @ weights**2
        return value, (expit(logits) - truth) @ signs + 2 * ridge * weights

    weights = minimize(loss, np.zeros(signs.shape[1]), jac=True, method="L-BFGS-B").x
    weights[-1] -= _LOG_ODDS_AGAINST
    return {"weights": weights.astype(np.float32)}

"""Whether our result and the peer's are comparable, for the cases of api.py."""

import numpy as np


def close(ours, theirs, tolerance=1e-3):
    return np.allclose(ours, theirs, atol=tolerance, equal_nan=True)


def same(ours, theirs):
    return np.array_equal(ours, theirs)


def both_true(ours, theirs):
    return bool(ours and theirs)


def same_nose(ours, theirs):
    return np.linalg.norm(ours[:3, 3] - theirs[:3, 3]) < 10


def same_surface(ours, theirs):
    return np.nanmedian(np.abs(ours - theirs)) < 4


def same_neighbours(ours, theirs):
    """The faces come in pairs of one person, and each side puts a face nearest to its mate."""
    for features in (np.array(ours)[:10], np.array(theirs)[:10]):
        distances = np.linalg.norm(features[:, None] - features, axis=2)
        if not same(distances.argsort(axis=1)[:, 1], np.arange(len(features)) ^ 1):
            return False
    return True


def head_is_where_said(*simulated):
    """Two simulators cannot give one image. In each, the depth of the true nose tip occurs on a head."""
    return all(np.sum(np.abs(np.nan_to_num(depth) + pose[2, 3]) < 100) > 500 for depth, pose in simulated)


def same_embeddings(ours, theirs):
    return ours.keys() == theirs.keys() and all(close(ours[stream], theirs[stream]) for stream in ours)


def same_fit(ours, theirs):
    """In our basis, the peer's covariances are close to the identity and our diagonal."""
    between, within = (ours.projection.T @ matrix @ ours.projection for matrix in theirs[1:])
    error = np.linalg.norm(between - np.diag(ours.between)) / np.linalg.norm(ours.between)
    return close(within, np.eye(len(within)), 0.05) and error < 0.05

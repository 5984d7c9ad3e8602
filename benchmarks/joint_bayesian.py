"""Joint Bayesian on 320-wide features, beside the paper's quadratic form written plainly in NumPy."""

import numpy as np
from timing import best_time, print_table

from lbp3d.matching.joint_bayesian import JointBayesian

DIMENSIONS, PEOPLE, SCANS_EACH = 320, 2000, 5


def quadratic_form(model: JointBayesian) -> tuple[np.ndarray, np.ndarray]:
    """The matrices A and G of x'Ax + y'Ay − 2x'Gy, which is twice the log ratio but for a constant."""
    back = np.linalg.inv(model.projection.astype(float))
    between, within = back.T @ np.diag(model.between) @ back, back.T @ back
    joint = np.linalg.inv(np.block([[between + within, between], [between, between + within]]))
    return np.linalg.inv(between + within) - joint[:DIMENSIONS, :DIMENSIONS], joint[:DIMENSIONS, DIMENSIONS:]


def main() -> None:
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(PEOPLE), SCANS_EACH)
    centres = rng.normal(size=(PEOPLE, DIMENSIONS))
    variation = rng.normal(size=(len(labels), DIMENSIONS)) * rng.uniform(0.3, 3, DIMENSIONS)
    features = (centres[labels] + variation).astype(np.float32)
    model = JointBayesian.fit(features, labels)
    a, g = quadratic_form(model)

    def plain(probes: np.ndarray, enrolled: np.ndarray) -> np.ndarray:
        x, y = probes - model.mean, enrolled - model.mean
        return (x @ a * x).sum(axis=1)[:, None] + (y @ a * y).sum(axis=1) - 2 * x @ g @ y.T

    few, others = features[:50], features[::-1].copy()
    assert np.ptp(plain(few, few) / 2 - model.scores(few, few)) < 0.01
    fitting = best_time(lambda: JointBayesian.fit(features, labels), repeats=1)
    ours = best_time(lambda: model.scores(features, others), repeats=2)
    theirs = best_time(lambda: plain(features, others), repeats=1)
    count = f"{len(labels):,}"
    print_table(
        ["Job", "lbp3d", "Plain NumPy", "Ratio"],
        [
            [f"Fit on {count} scans of {PEOPLE:,} people", f"{fitting:.2f} s", "", ""],
            [f"Score {count} × {count} pairs", f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}x"],
        ],
    )


if __name__ == "__main__":
    main()

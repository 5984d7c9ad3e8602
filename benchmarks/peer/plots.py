"""The figures of an evaluation, and sheets of pictures."""

import numpy as np
from matplotlib.figure import Figure

from peer.metrics import cmc, error_curve


def _axes(**labels):
    return Figure(figsize=(5.2, 4), layout="constrained").add_subplot(**labels)


def save_curves(scores, genuine, folder):
    axes = _axes(title="CMC", xlabel="Rank", ylabel="Probes identified")
    curve = cmc(scores, genuine)
    axes.plot(np.arange(1, len(curve) + 1), curve, marker=".")
    axes.figure.savefig(folder / "cmc.png", dpi=150)
    axes = _axes(title="DET", xlabel="False accepts", ylabel="False rejects")
    axes.plot(*error_curve(scores, genuine))
    axes.figure.savefig(folder / "det.svg")
    axes = _axes(title="Scores", xlabel="Score", ylabel="Density")
    for label, side in (("Different people", ~genuine), ("Same person", genuine)):
        axes.stairs(*np.histogram(scores[side], 50, density=True), fill=True, alpha=0.6, label=label)
    axes.legend()
    axes.figure.savefig(folder / "scores.svg")


def save_sheet(panels, path, columns, inches):
    """`panels` are titles with their images."""
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(inches * columns, 1.2 * inches * rows))
    for place, (title, image) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, place, title=title)
        axes.imshow(image)
        axes.set_axis_off()
    figure.savefig(path, dpi=90)

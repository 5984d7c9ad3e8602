"""Figures, drawn with no display. Only this module imports matplotlib, and only when it draws."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np

from lbp3d._support.files import replacing
from lbp3d.evaluation.metrics import ErrorCurve

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_DET_TICKS = [0.001, 0.01, 0.05, 0.2, 0.5, 0.8]
_deviate = np.vectorize(NormalDist().inv_cdf)


def _axes(title: str, **labels: Any) -> tuple[Figure, Axes]:
    from matplotlib.figure import Figure

    # Fixed margins, since fitting them to the labels would draw the figure twice.
    figure = Figure(figsize=(5.2, 4))
    axes = figure.add_axes((0.19, 0.12, 0.78, 0.8))
    axes.set(**labels)
    axes.set_title(title, y=1)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _style(name: str) -> dict[str, Any]:
    bold = {"color": "black", "linewidth": 2.2, "zorder": 3} if name in ("fused", "fusion") else {}
    return {"label": name, "linewidth": 1.3} | bold


def _rates_figure(curves: Mapping[str, Any], title: str, **labels: str) -> tuple[Figure, Axes]:
    """Rates against 1, 2, 3 and so on."""
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    figure, axes = _axes(title, **labels)
    for name, curve in curves.items():
        axes.plot(np.arange(1, len(curve) + 1), curve, marker=".", **_style(name))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")
    return figure, axes


def cmc_figure(curves: Mapping[str, np.ndarray], title: str = "Identification (CMC)") -> Figure:
    figure, axes = _rates_figure(curves, title, xlabel="Rank", ylabel="Probes identified")
    axes.set_ylim(max(axes.get_ylim()[0], -0.005), min(axes.get_ylim()[1], 1.005))
    return figure


def det_figure(curves: Mapping[str, ErrorCurve]) -> Figure:
    """On normal-deviate axes. A rate of zero has no place on them, so it is drawn along the edge."""
    figure, axes = _axes(title="Verification (DET)", xlabel="False accepts", ylabel="False rejects")
    low, high = 0.0005, 0.9
    for name, curve in curves.items():
        axes.plot(*(_deviate(np.nan_to_num(rate, nan=0).clip(low, 0.99)) for rate in curve), **_style(name))
    limits = _deviate([0.8 * low, high])
    axes.plot(limits, limits, ":", color="grey", linewidth=1)
    axes.set(xlim=limits, ylim=limits)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(_deviate(_DET_TICKS), [f"{100 * tick:g}%" for tick in _DET_TICKS])
    axes.legend(loc="upper right")
    return figure


def distribution_figure(
    genuine: np.ndarray, impostor: np.ndarray, threshold: float | None = None, title: str = "Fused scores"
) -> Figure:
    figure, axes = _axes(title=title, xlabel="Score", ylabel="Density")
    sides = {
        "Different people": impostor[np.isfinite(impostor)],
        "Same person": genuine[np.isfinite(genuine)],
    }
    edges = np.histogram_bin_edges(np.concatenate(list(sides.values())), 50)
    for name, scores in sides.items():
        if len(scores):
            density = np.histogram(scores, edges, density=True)[0]
            axes.stairs(density, edges, fill=True, alpha=0.6, label=f"{name} ({len(scores):,})")
    if threshold is not None:
        axes.axvline(threshold, color="black", linestyle="--", label="Threshold")
    axes.set_ylim(top=1.3 * axes.get_ylim()[1])
    axes.legend(loc="upper right")
    return figure


def epochs_figure(curves: Mapping[str, Sequence[float]], title: str) -> Figure:
    return _rates_figure(curves, title, xlabel="Epoch", ylabel="Rank-1")[0]


def encoded(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=150)
    return buffer.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(encoded(figure, "png"))

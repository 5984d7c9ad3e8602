"""The rows of a comparison as Markdown, LaTeX or CSV. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Callable, Sequence

from lbp3d.evaluation.comparison import FIGURES, Row
from lbp3d.evaluation.outputs import as_text

_LATEX = {char: f"\\{char}" for char in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these two would be read as part of the line break before it.
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "–": "--",
}
_TEXT_COLUMNS = 3


def as_markdown(rows: Sequence[Row]) -> str:
    header, *body = _cells(rows, lambda text: re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", text))
    rule = ["---" if column < _TEXT_COLUMNS else "--:" for column in range(len(header))]
    return "".join(f"| {' | '.join(line)} |\n" for line in (header, rule, *body))


def as_latex(rows: Sequence[Row]) -> str:
    """A tabular that needs no package."""
    table = _cells(rows, lambda text: text.translate(str.maketrans(_LATEX)))
    header, *body = (" & ".join(line) + r" \\" for line in table)
    columns = ("l" * _TEXT_COLUMNS).ljust(len(table[0]), "r")
    lines = [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\hline",
        header,
        r"\hline",
        *body,
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def as_csv(rows: Sequence[Row]) -> str:
    """One number a cell, as a fraction."""
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    figures = [name for key in FIGURES for name in (key, f"{key}_sd")]
    paired = ["difference", "difference_low", "difference_high", "p_value"]
    writer.writerow(["method", "streams", "data", "runs", *figures, "rank1_low", "rank1_high", *paired])
    for row in rows:
        numbers = [part[key] for key in FIGURES for part in (row.mean, row.spread)]
        numbers += [*(row.rank1_interval or (None, None)), row.difference]
        numbers += [*(row.difference_interval or (None, None)), row.p_value]
        rounded = [None if number is None else round(number, 6) for number in numbers]
        writer.writerow([*map(as_text, _labels(row)), row.runs, *rounded])
    return text.getvalue()


FORMATS = {"markdown": as_markdown, "latex": as_latex, "csv": as_csv}


def _labels(row: Row) -> list[str]:
    """Each on one line, with no character that a terminal would obey."""
    labels = (row.name, " + ".join(row.streams), row.data)
    return ["".join(char if char.isprintable() else " " for char in label) for label in labels]


def _cells(rows: Sequence[Row], escaped: Callable[[str], str]) -> list[list[str]]:
    titles = [f"{title} (%)" for title in FIGURES.values()]
    titles.insert(1, "95% interval")
    table = [["Method", "Streams", "Probes", "Runs", *titles, "Rank-1 gain", "95% interval", "p"]]
    for row in rows:
        figures = [_mean_and_spread(row.mean[key], row.spread[key]) for key in FIGURES]
        figures.insert(1, _range(row.rank1_interval))
        gain = "–" if row.difference is None else f"{100 * row.difference:+z.1f}"
        p_value = "–" if row.p_value is None else f"{row.p_value:.3f}"
        table.append([*_labels(row), str(row.runs), *figures, gain, _range(row.difference_interval), p_value])
    return [list(map(escaped, line)) for line in table]


def _mean_and_spread(mean: float | None, spread: float | None) -> str:
    if mean is None:
        return "–"
    return f"{100 * mean:.1f}" if spread is None else f"{100 * mean:.1f} ± {100 * spread:.1f}"


def _range(bounds: list[float] | None) -> str:
    return "–" if bounds is None else f"{100 * bounds[0]:z.1f} to {100 * bounds[1]:z.1f}"

"""What an experiment found, and the files that hold it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lbp3d.evaluation.outputs import as_text, write_csv, write_json
from lbp3d.evaluation.plots import save_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILES = ("results.json", "results.csv")
_RATES = ("rank1", "accuracy", "standard_error", "accuracy_at_eer")


@dataclass
class Results:
    """Each row is one figure: its labels, then `measure`, `ours` and `published`. Rates are fractions.

    `claims` holds a verdict for each claim that the experiment tests.
    """

    setup: str
    rows: list[dict[str, Any]] = field(default_factory=list)
    figures: dict[str, "Figure"] = field(default_factory=dict)
    claims: list[dict[str, Any]] = field(default_factory=list)

    def add(self, measure: str, ours: float | None, published: float | None = None, **labels: Any) -> None:
        self.rows.append(labels | {"measure": measure, "ours": ours, "published": published})

    @property
    def record(self) -> dict[str, Any]:
        return {"setup": self.setup, "results": self.rows} | ({"claims": self.claims} if self.claims else {})

    @property
    def table(self) -> tuple[list[list[str]], list[str]]:
        """The cells, and the header."""

        def cell(row: dict[str, Any], key: str) -> str:
            if key not in ("ours", "published"):
                return str(row[key])
            if row[key] is None:
                return "–"
            return f"{row[key]:.2%}" if row["measure"] in _RATES else f"{row[key]:.4f}"

        return [[cell(row, key) for key in row] for row in self.rows], [
            key.capitalize() for key in self.rows[0]
        ]

    @property
    def verdicts(self) -> Iterator[str]:
        for claim in self.claims:
            yield f"{claim['claim'].capitalize()}: {claim['verdict']}"
            for rival, found in claim["against"].items():
                gain, low, high = (f"{100 * rate:+.1f}" for rate in (found["gain"], *found["interval"]))
                yield f"  {claim['method']} against {rival}: {gain} points (95% interval: {low} to {high})"

    def save(self, folder: Path) -> None:
        write_json(folder / "results.json", self.record)
        cells = ([as_text(v) if isinstance(v, str) else v for v in row.values()] for row in self.rows)
        write_csv(folder / "results.csv", [list(self.rows[0]), *cells])
        for name, figure in self.figures.items():
            save_figure(figure, folder / f"{name}.png")

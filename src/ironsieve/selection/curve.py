"""The held-out score after each pick, and its picture."""

from typing import TYPE_CHECKING, NamedTuple

from ironsieve.report.view import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BAR_WIDTH = 20
_CLEAR_LEAD = 0.02


class Curve(NamedTuple):
    """How well a detector predicts held-out rows as the picks are added. Higher is better.

    Attributes:
        scoring: The name of the score.
        scores: The score with the picks up to each one.
        no_columns, all_columns: The scores to compare with. For a fixed k, all columns are scored only if
            `select` is given `cumulative=True`, as it is by the command.
        costs: What the picks up to each one cost, if costs were given.
    """

    scoring: str
    scores: tuple[float, ...]
    no_columns: float
    all_columns: float | None
    costs: tuple[float, ...] | None = None

    def cut(self, size: int) -> "Curve":
        return self._replace(scores=self.scores[:size], costs=self.costs and self.costs[:size])

    @property
    def points(self) -> list[tuple[float, float]]:
        """The number of picks, or their cost, and the score, from no picks on."""
        return [
            (0, self.no_columns),
            *zip(self.costs or range(1, len(self.scores) + 1), self.scores, strict=True),
        ]

    @property
    def summary(self) -> str:
        """Say what the scores are to be compared with."""
        if self.all_columns is None:
            return f"The held-out score ({self.scoring}) is {self.no_columns:z.4f} with no columns."
        ends = f"is {self.all_columns:z.4f} with all columns, and {self.no_columns:z.4f} with none"
        lead = max(self.scores, default=self.no_columns) - self.all_columns
        is_ahead = lead > _CLEAR_LEAD * abs(self.all_columns - self.no_columns)
        caveat = " These rows also chose the picks, which flatters them. `validate` tests on other rows."
        return f"The held-out score ({self.scoring}) {ends}." + caveat * (is_ahead and bool(self.scores))

    def bar(self, score: float) -> str:
        """Draw a score for a terminal, from that of no columns to the best."""
        span = (
            max(self.no_columns if self.all_columns is None else self.all_columns, *self.scores)
            - self.no_columns
        )
        return "#" * round(_BAR_WIDTH * (score - self.no_columns) / span) if span > 0 else ""

    def html(self) -> str:
        from ironsieve.report.page import render

        return render("curve.html", curve=self)

    def plot(self, axes: "Axes | None" = None) -> "Axes":
        """Draw the curve with matplotlib, and return the axes."""
        try:
            from matplotlib import pyplot, ticker
        except ImportError as error:
            raise ImportError("Plots need matplotlib: pip install 'ironsieve[plot]'.") from error
        axes = axes or pyplot.subplots(layout="constrained")[1]
        axes.plot(*zip(*self.points, strict=True), marker="o", label="the picks so far")
        if self.all_columns is not None:
            axes.axhline(self.all_columns, color="grey", linestyle="--", label="all columns")
        axes.set_xlabel("cost" if self.costs else "picks")
        axes.set_ylabel(f"held-out score: {printable(self.scoring)}", parse_math=False)
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=not self.costs))
        axes.legend(loc="lower right")
        return axes

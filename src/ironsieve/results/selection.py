from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ironsieve.results.set_aside import SetAside, remarks_on
from ironsieve.results.view import Grid, Result, Sentence, View, decimals


class Pick(NamedTuple):
    """One selected column. Information is in bits."""

    name: Hashable
    index: int  # type: ignore[assignment]
    """The position among the columns of X."""
    score: float
    """What the method gave it when it was picked."""
    relevance: float
    """Its mutual information with the label."""
    lead: float | None
    """Its score less the best rival's at that step; None when no rival was left."""
    cumulative: float | None = None
    """What the picks up to this one jointly tell about the label, if that was asked for."""
    file_column: int | None = None
    """The position in the file, if X came from `read`."""


@dataclass(frozen=True)
class Selection(Result):
    method: str
    features: tuple[Pick, ...]
    rows: int
    columns: int
    label: Hashable
    classes: int
    label_entropy: float
    bins: str
    """The rule: quantile, uniform, mdl, frozen or none."""
    n_bins: int | None
    """The most bins a column may have, for the rules that fix it."""
    set_aside: tuple[SetAside, ...] = field(repr=False)
    notes: tuple[str, ...]
    """What was done to the input, and why the result is shorter than k if it is."""
    distrusted: tuple[int, ...] = field(default=(), repr=False)
    """The positions of the rows that `robust` left out."""
    layout: str | None = field(default=None, repr=False)
    """The known data set whose columns these are, if any."""

    @property
    def indices(self) -> list[int]:
        return [pick.index for pick in self.features]

    @property
    def names(self) -> list[Hashable]:
        return [pick.name for pick in self.features]

    @property
    def scores(self) -> list[float]:
        return [pick.score for pick in self.features]

    @property
    def relevance(self) -> list[float]:
        return [pick.relevance for pick in self.features]

    @property
    def leads(self) -> list[float | None]:
        return [pick.lead for pick in self.features]

    @property
    def cumulative(self) -> list[float | None]:
        return [pick.cumulative for pick in self.features]

    def __len__(self) -> int:
        return len(self.features)

    def _summary(self) -> Sentence:
        label = "" if self.label is None else f" of {self.label!r}"
        bins = {"none": "the values as they are", "mdl": "MDL bins"}.get(self.bins, f"{self.bins} bins")
        bins = f"up to {self.n_bins} {bins}" if self.n_bins else bins
        return Sentence(
            f"{self.layout + ', ' if self.layout else ''}{self.rows:,} rows, {self.columns:,} features, "
            f"{self.classes:,} classes{label}. {self.method.upper()} on {bins}."
        )

    def _view(self) -> View:
        header = ("#", "feature", "score", "MI (bits)", "lead", f"joint MI (of {self.label_entropy:.4f})")
        shown = len(header) - all(value is None for value in self.cumulative)
        rows = [
            (rank, pick.name, *map(decimals, (pick.score, pick.relevance, pick.lead, pick.cumulative)))[
                :shown
            ]
            for rank, pick in enumerate(self.features, 1)
        ]
        return [self._summary(), Grid(header[:shown], rows)]

    def remarks(self) -> list[str]:
        return remarks_on(self.set_aside, self.notes)

    def to_dict(self) -> dict[str, Any]:
        return {
            **vars(self),
            "features": [pick._asdict() for pick in self.features],
            "set_aside": [column._asdict() for column in self.set_aside],
            "notes": list(self.notes),
            "distrusted": list(self.distrusted),
        }

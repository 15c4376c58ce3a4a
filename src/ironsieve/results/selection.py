"""The result of a selection."""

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
    """Its mutual information with the label, by default less what chance would give."""
    lead: float | None
    """Its score less the best rival's at that step; None when no rival was left."""
    cumulative: float | None = None
    """What the picks up to this one jointly tell about the label, if that was asked for."""
    file_column: int | None = None
    """The position in the file, if X came from `read`."""
    beats_chance: bool | None = None
    """False if noise could tell as much, alone or beside another pick. None without the correction for chance."""


@dataclass(frozen=True)
class Selection(Result):
    """The columns that `select` picked, in order, and how it came to them. Printing it shows a table.

    Attributes:
        method: The method's name.
        features: A `Pick` for each column. `names`, `indices`, `scores`, `relevance`, `leads`, `cumulative` and
            `beats_chance` list one field of every pick.
        rows, columns, classes: The size of the table.
        label: The label's name, if it has one.
        label_entropy: The most that any columns can tell about the label, in bits.
        bins: The binning rule: quantile, uniform, mdl, frozen or none.
        n_bins: The most bins a column may have, for the rules that fix it.
        set_aside: The columns that could not be picked, each with the reason.
        notes: What was done to the input, why the result is shorter than k, and which picks may be noise.
        distrusted: The positions of the rows that `robust` left out.
        layout: The known data set whose columns these are, if any.

    >>> import ironsieve as iv
    >>> from sklearn.datasets import load_wine
    >>> picked = iv.select(*load_wine(return_X_y=True, as_frame=True), k=2)
    >>> picked.names[0], picked.beats_chance
    ('flavanoids', [True, True])
    """

    method: str
    features: tuple[Pick, ...]
    rows: int
    columns: int
    label: Hashable
    classes: int
    label_entropy: float
    bins: str
    n_bins: int | None
    set_aside: tuple[SetAside, ...] = field(repr=False)
    notes: tuple[str, ...]
    distrusted: tuple[int, ...] = field(default=(), repr=False)
    layout: str | None = field(default=None, repr=False)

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

    @property
    def beats_chance(self) -> list[bool | None]:
        return [pick.beats_chance for pick in self.features]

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
        columns: dict[str, list[Any]] = {
            "#": list(range(1, len(self) + 1)),
            "feature": self.names,
            "score": list(map(decimals, self.scores)),
            "MI (bits)": list(map(decimals, self.relevance)),
            "lead": list(map(decimals, self.leads)),
        }
        if any(value is not None for value in self.cumulative):
            columns[f"joint MI (of {self.label_entropy:.4f})"] = list(map(decimals, self.cumulative))
        if False in self.beats_chance:
            columns["beats chance"] = ["yes" if beats else "no" for beats in self.beats_chance]
        return [self._summary(), Grid(list(columns), list(zip(*columns.values(), strict=True)))]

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

"""The result of a selection."""

import os
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from ironsieve.errors import InputError
from ironsieve.report.view import GAP, Grid, Result, Sentence, View, decimals
from ironsieve.schema.matching import columns_of_x
from ironsieve.schema.names import are_placeholders, names_or_placeholders
from ironsieve.schema.schema import Schema
from ironsieve.schema.set_aside import DROPPED, MOST_IN_JSON, SetAside, remarks_on
from ironsieve.selection.basis import Basis, Guarantee, Revision
from ironsieve.selection.columns import column_grid, column_rows
from ironsieve.selection.curve import Curve


class Pick(NamedTuple):
    """One selected column. Information is in bits."""

    name: Hashable
    """The column's name. Columns without names are called x0, x1 and so on."""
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


@dataclass(frozen=True, eq=False)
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
        schema: How the table was read, and which columns were dropped, which `like=` applies to other rows.
        certificate: What `certify` proved, if the selection was saved with that.
        curve: The held-out score after each pick beside that of all columns, if the method is `residual`.
        revision: What changed and why, if `update` made the selection.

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
    set_aside: Sequence[SetAside] = field(repr=False)
    notes: tuple[str, ...]
    distrusted: tuple[int, ...] = field(default=(), repr=False)
    layout: str | None = field(default=None, repr=False)
    certificate: Guarantee | None = field(default=None, repr=False)
    revision: Revision | None = field(default=None, repr=False)
    curve: Curve | None = field(default=None, repr=False)
    basis: Basis = field(kw_only=True, repr=False)

    @property
    def schema(self) -> Schema:
        return self.schema_without(self.basis.settings.options.get("drop", ()))

    def schema_without(self, columns: Iterable[Hashable]) -> Schema:
        """Give the schema with these columns set aside, but for the picks."""
        schema, dropped = self.basis.schema, set(columns).difference(self.names)
        names = names_or_placeholders(schema.names, schema.width)
        # A file's X loses the columns that are set aside, and a matrix without names must keep its width.
        if not dropped or (schema.is_file and are_placeholders(names)):
            return schema
        more = {
            position: schema.column(position)._replace(set_aside=DROPPED)
            for position in columns_of_x(schema)
            if names[position] in dropped
        }
        return replace(schema, columns={**schema.columns, **more}, ruled_out=tuple(more))

    @property
    def positions(self) -> list[int]:
        """Where the picks stand among all the columns of the schema."""
        columns = columns_of_x(self.basis.schema)
        return [columns[pick.index] for pick in self.features]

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

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Selection) and self._compared() == other._compared()

    def __hash__(self) -> int:
        return hash(self.features)

    def _compared(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(Selection) if each.name != "basis"}

    def __len__(self) -> int:
        return len(self.features)

    def transform(self, X: Any, encode: bool = False) -> Any:
        """Take the picked columns of other rows, in pick order and in the same kind of container.

        Columns are found by name, so their order and any others do not matter. An array has no names, and must
        have the columns of the first X. A table from `read` gives a `pyarrow.Table`.

        With `encode`, all columns are floats that a model takes as they are, and each category has the same code in
        every batch. A missing value is NaN.

        >>> import ironsieve as iv
        >>> from sklearn.datasets import load_wine
        >>> X, y = load_wine(return_X_y=True, as_frame=True)
        >>> list(iv.select(X, y, k=1).transform(X[["hue", "flavanoids"]]))
        ['flavanoids']
        """
        from ironsieve.selection.picked import take_picked

        return take_picked(
            X, self.basis.schema, self.positions, self.basis.measures.profiles if encode else None
        )

    def save(self, path: str | os.PathLike) -> None:
        """Write the picks, the schema and the options to a JSON file, which `iv.load` opens."""
        from ironsieve.selection.stored.saved import save

        save(self, path)

    def plot(self, axes: Any = None) -> Any:
        """Draw the `curve` with matplotlib, on these axes or new ones, and return the axes."""
        if not self.curve:
            raise InputError("Only a selection that the default method, residual, made has a curve to plot.")
        return self.curve.plot(axes)

    def _repr_html_(self) -> str:
        return super()._repr_html_() + (self.curve.html() if self.curve and len(self) else "")

    def certified(self, proof: Any) -> "Selection":
        """Return the same selection with the sizes of its `Certificate`. `Certificate.save` does this for you."""
        if proof.selection != replace(self, certificate=None):
            raise InputError("That certificate is about another selection.")
        sizes = (
            tuple(None if size is None else int(size) for size in own)
            for own in (proof.safe_up_to, proof.evicted_by)
        )
        guarantee = Guarantee._make((proof.threat, proof.unit, *sizes, proof.assumes, proof.notes))
        return replace(self, certificate=guarantee)

    def column_rows(self) -> list[dict[str, Any]]:
        """Give the rows of `to_frame` as plain dictionaries."""
        return column_rows(self.basis, dict(zip(self.indices, self.scores, strict=True)), self.set_aside)

    def to_frame(self) -> Any:
        """Describe every column of the table, picked or not, in a pandas frame with a row for each.

        Its columns are `name`, `picked`, `rank`, `score`, `relevance` in bits, `p_value` against chance, `bins`,
        `missing`, `redundant_with` and `set_aside`. A column is redundant with a pick if, beside that pick, it
        adds at most a quarter of its relevance. Only the pairs that the method itself compared are known,
        unless `select` was given `explain=True`.

        >>> import ironsieve as iv
        >>> from sklearn.datasets import load_wine
        >>> frame = iv.select(*load_wine(return_X_y=True, as_frame=True), k=2).to_frame()
        >>> len(frame), int(frame.picked.sum())
        (13, 2)
        """
        import pandas

        rows = self.column_rows()
        frame = pandas.DataFrame(rows).astype(dict.fromkeys(("score", "relevance", "p_value"), float))
        # A missing entry would turn names that are whole numbers into floats.
        frame["redundant_with"] = pandas.Series([row["redundant_with"] for row in rows], dtype=object)
        return frame.astype(dict.fromkeys(("rank", "bins", "missing"), "Int64"))

    def _summary(self) -> Sentence:
        if self.schema.label and self.schema.label.regression:
            label = "a numeric label" + f" {self.label!r}" * (self.label is not None)
        else:
            label = f"{self.classes:,} classes" + f" of {self.label!r}" * (self.label is not None)
        bins = {"none": "the values as they are", "mdl": "MDL bins"}.get(self.bins, f"{self.bins} bins")
        bins = f"up to {self.n_bins} {bins}" if self.n_bins else bins
        return Sentence(
            f"{self.layout + ', ' if self.layout else ''}{self.rows:,} rows, {self.columns:,} features, {label}. "
            f"Picked by {self.method.upper()}. MI is measured on {bins}."
        )

    def _view(self) -> View:
        columns: dict[str, list[Any]] = {
            "#": list(range(1, len(self) + 1)),
            "feature": self.names,
            "score": list(map(decimals, self.scores)),
            "MI (bits)": list(map(decimals, self.relevance)),
            "lead": list(map(decimals, self.leads)),
        }
        if self.revision:  # Its picks were scored in different runs.
            del columns["score"]
        if all(lead is None for lead in self.leads):
            del columns["lead"]
        if curve := self.curve:
            columns |= {"cost": [f"{cost:g}" for cost in curve.costs]} if curve.costs else {}
            columns["held-out score"] = list(map(decimals, curve.scores))
            columns[""] = list(map(curve.bar, curve.scores))
        elif any(value is not None for value in self.cumulative):
            columns[f"joint MI (of {self.label_entropy:.4f})"] = list(map(decimals, self.cumulative))
        if False in self.beats_chance and not curve:
            columns["beats chance"] = ["yes" if beats else "no" for beats in self.beats_chance]
        grid = Grid(
            list(columns), list(zip(*columns.values(), strict=True)), (1, len(columns) - 1 if curve else 1)
        )
        view: View = [self._summary(), grid if len(self) else Sentence("No column was picked.")]
        view += [Sentence(curve.summary, wraps=True)] if curve else []
        if revision := self.revision:
            view += [GAP, Sentence(revision.answer, wraps=True), *[revision.grid()] * bool(revision.changes)]
            view += [Sentence(" ".join(revision.advice), wraps=True)]
        return view

    def remarks(self) -> list[str]:
        return remarks_on(self.set_aside, self.notes)

    def to_dict(self) -> dict[str, Any]:
        """Give the selection as plain lists and dictionaries, as `--json` prints it.

        It lists the first 10,000 columns that were set aside, and `more_set_aside` counts any others.
        """
        extras: dict[str, Any] = {"certificate": self.certificate and self.certificate._asdict()}
        extras["curve"] = self.curve and self.curve._asdict()
        if len(self.set_aside) > MOST_IN_JSON:
            extras["more_set_aside"] = len(self.set_aside) - MOST_IN_JSON
        if self.revision:
            changes = [change._asdict() for change in self.revision.changes]
            extras["revision"] = self.revision._asdict() | {"changes": changes}
        return {
            **{
                name: value
                for name, value in self._compared().items()
                if name not in ("certificate", "revision", "curve")
            },
            **{name: value for name, value in extras.items() if value},
            "features": [pick._asdict() for pick in self.features],
            "set_aside": [column._asdict() for column in self.set_aside[:MOST_IN_JSON]],
            "notes": list(self.notes),
            "distrusted": list(self.distrusted),
        }


@dataclass(frozen=True)
class EveryColumn(Result):
    """A selection that is shown with all the columns of its table."""

    selection: Selection

    def _view(self) -> View:
        return [self.selection._summary(), column_grid(self.selection.column_rows())]

    def remarks(self) -> list[str]:
        return list(self.selection.notes)

    def to_dict(self) -> dict[str, Any]:
        return self.selection.to_dict() | {"all_columns": self.selection.column_rows()}

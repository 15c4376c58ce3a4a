"""Every decision that is taken from a table's data."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Literal, NamedTuple

from ironsieve.io.ranges import Ranges
from ironsieve.lazy import lazy
from ironsieve.schema import vocabulary
from ironsieve.schema.names import Columns
from ironsieve.schema.set_aside import Reason

Task = Literal["auto", "classification", "regression"]

GIVEN_LABEL = -1
"""The position of a label that was given beside the table."""


class Kind(StrEnum):
    """What a column's values are."""

    NUMBER = "number"
    DATE = "date"
    CODE = "code"
    """Numbers that stand for names, such as ports."""
    NAME = "name"
    NESTED = "nested"


class Roles(NamedTuple):
    """What the user said about the columns."""

    label: Hashable = None
    benign: tuple[object, ...] = ()
    task: Task = "auto"
    categorical: Columns = ()
    drop: Columns = ()
    keep: Columns = ()
    day_first: bool | None = None
    as_written: bool = False
    """Take all text as names, and look for no leaks."""


class ColumnSchema(NamedTuple):
    """How one column is read."""

    kind: Kind = Kind.NUMBER
    second_reading: bool = False
    """Whether 01/02/2020 is in February, or a mark that could group thousands marks decimals."""
    has_words: bool = False
    """Whether they are held as text, because words stand among codes, or most numbers are too long for a float."""
    set_aside: Reason | None = None

    @property
    def is_text(self) -> bool:
        return self.kind == Kind.NAME or self.has_words

    @property
    def is_category(self) -> bool:
        return self.kind in (Kind.NAME, Kind.CODE)


class LabelSchema(NamedTuple):
    """Which column is predicted, and what its values mean."""

    position: int
    name: Hashable
    column: ColumnSchema
    regression: bool
    classes: tuple[Hashable, ...] | None
    """In their usual spellings. None in a regression, or if there are too many."""
    benign: tuple[Hashable, ...] = ()
    """The harmless classes. If there are any, they count as one and all others as one."""
    closed: bool = False
    """Whether no row can bring a new class."""


class Decision(NamedTuple):
    """One thing that was decided from the rows."""

    column: Hashable
    question: Literal["kind", "spelling", "leak", "task", "classes", "layout", "new columns", "other columns"]
    answer: str
    margin: float
    """Adding, removing or changing fewer rows than this cannot overturn it."""

    def __str__(self) -> str:
        return {
            "kind": f"that {self.column!r} holds {self.answer}s",
            "spelling": f"how the values of {self.column!r} are spelled",
            "leak": f"that {self.column!r} is {'set aside' if self.answer else 'no leak'}",
            "task": f"that the task is {self.answer}",
            "classes": "which labels count as one class",
            "layout": "how a text file of under 100 lines is laid out",
            "new columns": "which columns there are, since a row of this format can bring its own",
            "other columns": "that the columns keep their types and roles, which is checked for an eighth of the rows",
        }[self.question]


class Margin(NamedTuple):
    """How firm a schema is."""

    rows: float
    """Adding, removing or changing fewer rows than this leaves the schema as it is."""
    reason: str
    """What so many rows could overturn and how to prevent that, as the end of "more could overturn ..."."""


@dataclass(frozen=True)
class Schema:
    """Every decision that was taken from a table: how each column is read, what is set aside, and the label.

    It is inferred once, and is the same whether the rows come as a file, a frame, a stream or on a cluster.

    Attributes:
        names: The names of all columns, or None for an array.
        width: The number of columns.
        columns: By position, the columns that are not simply numbers to select from.
        label: The label's column, classes and task, or None if there is no label.
        layout: The known data set whose columns these are, if any.
        missing: More texts that mean "no value".
        decisions: What depends on the rows, each with its margin. A schema that is applied again has none,
            unless a text file is so short that added rows could change its layout.
        margin: The fewest `rows` that could overturn any of them, and the `reason`.
        dedupe: Whether equal rows were merged, once everything else was decided.

    >>> import ironsieve as iv
    >>> from sklearn.datasets import load_wine
    >>> load_wine(as_frame=True).frame.to_csv("wine.csv", index=False)
    >>> iv.read("wine.csv").schema.label.classes
    (0, 1, 2)
    """

    names: Sequence[Hashable] | None = field(repr=False)
    width: int
    columns: Mapping[int, ColumnSchema] = field(repr=False)
    label: LabelSchema | None
    layout: str | None = None
    missing: tuple[str, ...] = ()
    decisions: tuple[Decision, ...] = field(default=(), repr=False)
    dedupe: bool = False
    is_file: bool = field(default=False, repr=False)
    ruled_out: tuple[int, ...] = field(default=(), repr=False)
    """The columns that a selection dropped from its X, which an array in the place of that X still holds."""

    def column(self, position: int) -> ColumnSchema:
        return self.columns.get(position, NUMBERS)

    def held_as_text(self) -> list[int]:
        """List the positions of the columns, the label among them, whose values are told apart by their spelling."""
        own = {self.label.position: self.label.column} if self.label else {}
        return [position for position, column in {**self.columns, **own}.items() if column.is_text]

    @property
    def closed_classes(self) -> bool:
        """Whether no added row can bring a new class."""
        return bool(self.label and self.label.closed)

    @lazy
    def is_traffic(self) -> bool:
        """Whether to speak of attacks and false alarms: a harmless class was named, or the table shows traffic."""
        classes = {str(name).lower() for name in self.label.classes or ()} if self.label else set()
        names = () if isinstance(self.names, Ranges) else self.names or ()  # Numbered ones can be millions.
        has_attacks = (self.label and self.label.benign) or classes & vocabulary.ATTACK_CLASSES
        return bool(has_attacks or self.layout or vocabulary.is_traffic(names))

    @property
    def set_aside(self) -> dict[int, Reason]:
        """The reason for each column that is set aside, by position."""
        return {position: each.set_aside for position, each in sorted(self.columns.items()) if each.set_aside}

    @property
    def margin(self) -> Margin:
        """The fewest rows that could overturn a decision, which is infinite if nothing was decided from the rows."""
        if not self.decisions:
            return Margin(math.inf, "")
        weakest = min(self.decisions, key=lambda decision: decision.margin)
        remedy = "A longer file, or Parquet," if weakest.question == "layout" else "A saved schema (--like)"
        return Margin(weakest.margin, f"the decision {weakest}. {remedy} lifts this limit")

    def after(self, earlier: "Schema") -> "Schema":
        """Restate it for rows that were merged under an earlier schema, on whose decisions it then rests too."""
        return replace(self, dedupe=True, decisions=earlier.decisions + self.decisions)


def reach(rows: int) -> int:
    """Find the margin beyond which no rule is examined. That spares most columns a closer look."""
    return math.ceil(rows / 8)


NUMBERS = ColumnSchema()
SHORT_FILE = Decision(None, "layout", "", 1)

"""What an attacker knows and can do. Every attack reads this, and nothing else."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

import numpy as np

from ironsieve.counting.factors import Factor
from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError, check_number
from ironsieve.heldout.folds import stratified_draw
from ironsieve.lazy import lazy
from ironsieve.poison.attacks.rehearsal import Rehearsal
from ironsieve.poison.attacks.rows import KnownRows, PoisonRows
from ironsieve.schema.labels import find_class
from ironsieve.schema.names import Columns, listed_references
from ironsieve.selection.procedure import Procedure
from ironsieve.table.data import Data
from ironsieve.table.floats import quantity, to_unit_range
from ironsieve.table.problem import Problem
from ironsieve.table.rows import BLANK

Value = TypeVar("Value")
Threat = Literal["add", "remove", "change"]
Defence = Callable[[Problem, list[int]], list[int]]
"""Turns a method's picks from some rows into those that the victim goes on to use."""


@dataclass(frozen=True)
class Capability:
    columns: np.ndarray
    """Which the attacker can set. The others keep the values of a real row."""
    labels: tuple[Any, ...] | None
    """Which the poison can carry; None for any."""
    box: float | None
    """How far from its mean a continuous column may be set, in standard deviations."""
    blanks: np.ndarray | None = None
    """Which columns the attacker can also leave empty."""
    threat: Threat = "add"
    new_labels: bool = False
    """Whether poison can also carry labels that no row has."""

    @staticmethod
    def of(
        data: Data,
        columns: Columns = None,
        labels: Any = None,
        box: float | None = None,
        real_rows: bool = False,
    ) -> "Capability":
        """Check the threat model's arguments against the rows."""
        if real_rows and (columns is not None or box is not None):
            raise InputError(
                "An attacker who sends real rows sets no values, so columns and box do not apply."
            )
        settable = np.full(data.features.width, columns is None and not real_rows)
        settable[data.find(columns)] = True
        if box is not None and box != np.inf:
            check_number("box", box, 0)
        if labels is None:
            return Capability(settable, None, box)
        if data.regression:
            raise InputError("A numeric label has no classes to limit the attacker to.")
        classes = data.label.values.tolist()
        return Capability(
            settable, tuple(find_class(each, classes) for each in listed_references(labels) or [None]), box
        )


def view_of(
    data: Data, knowledge: str | float, capability: Capability, random: np.random.Generator
) -> PoisonRows | None:
    """The rows that the attacker sees, or None for all of them as they are."""
    if knowledge == "perfect":
        return None
    if knowledge == "none":
        # Each column's values are known, but not how they go with the label or with each other.
        view = PoisonRows.copies(np.arange(data.rows), data.features.width)
        if not capability.columns.any():
            return PoisonRows(view.bases, view.cells, random.permutation(view.labels))
        view.cells[:, capability.columns] = random.permuted(view.cells[:, capability.columns], axis=0)
        return view
    if isinstance(knowledge, bool) or not isinstance(knowledge, int | float) or not 0 < knowledge <= 1:
        raise InputError(
            f"knowledge must be 'perfect', 'none', a share of the rows or other data; got {knowledge!r}."
        )
    return PoisonRows.copies(stratified_share(data.label.partition, knowledge, random), data.features.width)


def describe_threat(data: Data, knowledge: str | float | Data, capability: Capability) -> str:
    known = {"perfect": "every row", "none": "only each column's values"}.get(str(knowledge))
    known = f"{knowledge.rows:,} rows of their own" if isinstance(knowledge, Data) else known
    names = [str(data.features.name(column)) for column in np.flatnonzero(capability.columns).tolist()]
    power = "sets every column" if capability.columns.all() else f"sets only {', '.join(names)}"
    return (
        f"The attacker knows {known or f'{knowledge:.0%} of the rows'}, "
        f"{power if names else 'sends only rows that really occur'}"
        f"{'' if capability.box is None else f' within {capability.box:g} standard deviations of the mean'}, and uses "
        f"{'any label' if capability.labels is None else 'only the labels ' + ', '.join(map(str, capability.labels))}."
    )


def stratified_share(label: Partition, share: float, random: np.random.Generator) -> np.ndarray:
    """That share of each class's rows, and at least one."""
    return stratified_draw(label.codes, np.maximum(1, np.rint(label.sizes() * share)), random)


@dataclass(frozen=True)
class Attacker:
    """What an attacker sees, can do and aims at."""

    rehearsal: Rehearsal
    """The rows that the attacker sees. Poison refers to them."""
    procedure: Procedure
    capability: Capability
    target: int | None = None
    scale: float = 1.0
    """The rows that the attacker sees, over the rows that there are."""
    sharpness: float = 3.0
    """How much a direct attack favours the closest races over the others."""
    batches: int = 24
    """How many distinct rows a direct attack makes."""
    disguise: bool = False
    """Vary the rows, so that they do not look like colluders."""
    dedupe: bool = False
    """Whether the victim merges equal rows."""
    defence: Defence | None = None
    tries: int = 12
    """How many plans the harm attack tries."""
    memory: dict[Hashable, Any] = field(default_factory=dict)
    """What has been worked out about the rows so far. Attackers who differ only in their aim share it."""

    @property
    def problem(self) -> Problem:
        return self.rehearsal.problem

    def remembered(self, key: Hashable, work_out: Callable[[], Value]) -> Value:
        """Work something out about the rows, unless it is known under this key."""
        if key not in self.memory:
            self.memory[key] = work_out()
        return self.memory[key]

    @property
    def clean_picks(self) -> list[int]:
        """What the method picks from the rows that the attacker sees."""
        procedure = self.procedure  # Kept with the picks, so that no other takes its identity.
        return self.remembered(("picks", id(procedure)), lambda: (procedure.picks(self.problem), procedure))[
            0
        ]

    @property
    def size(self) -> int:
        """How many picks to reckon with."""
        return self.procedure.count if self.procedure.fixed_size else max(1, len(self.clean_picks))

    def picks(self, problem: Problem) -> list[int]:
        """Find the columns that the victim ends up with."""
        picks = self.procedure.picks(problem)
        return self.defence(problem, picks) if self.defence else picks

    def on_rows(self, kept: np.ndarray) -> "Attacker":
        """The same, but seeing only the rows at these positions."""
        return replace(self, rehearsal=self.rehearsal.changed(kept), memory={})

    def on_real_rows(self) -> "Attacker":
        """The same, but unable to set any column."""
        fixed = replace(self.capability, columns=np.zeros_like(self.capability.columns))
        return replace(self, capability=fixed)

    @lazy
    def classes(self) -> np.ndarray:
        """Those that poison can carry."""
        values, allowed = self.problem.data.label.values.tolist(), self.capability.labels
        classes = np.flatnonzero([allowed is None or value in allowed for value in values])
        if not len(classes):
            raise InputError("The attacker's data has no row with a label that the attacker can use.")
        return classes

    def rows_of_classes(self, classes: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """A random row of each of these classes."""
        label = self.problem.sample.label
        sizes, by_class = self.remembered(
            "classes", lambda: (label.sizes(), label.codes.argsort(kind="stable"))
        )
        return by_class[(sizes.cumsum() - sizes)[classes] + random.integers(sizes[classes])]

    @property
    def known_rows(self) -> KnownRows:
        return self.remembered("known rows", lambda: KnownRows(self.problem.data))

    def is_missing(self, column: int) -> bool:
        """Whether a row has no value in this column."""

        def work_out() -> bool:
            values = self.problem.data.features.column(column)
            return values.has_missing if isinstance(values, Factor) else bool(np.isnan(values.max()))

        return self.remembered(("missing", column), work_out)

    def of_same_bin(self, column: int, donors: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """For each donor, a random row with a legal value in the same bin of this column."""
        codes, rows = self.problem.sample.codes.column(column).codes, self.by_value(column)
        rows = rows[codes[rows].argsort(kind="stable")]
        first, last = (codes[rows].searchsorted(codes[donors], side) for side in ("left", "right"))
        draws = rows.take(first + random.integers(np.maximum(1, last - first)), mode="clip")
        return np.where((last > first) & (donors != BLANK), draws, donors)

    def legal_rows(self, column: int, box: float | None) -> np.ndarray:
        """The rows whose value in this column lies in the box, or nearest to it.

        The box spares names and columns of two values, which may have no value inside it.
        """
        values = None if box in (None, np.inf) else quantity(self.problem, column)
        if values is None or not np.any(
            (values > np.fmin.reduce(values)) & (values < np.fmax.reduce(values))
        ):
            return np.arange(self.problem.data.rows)
        to_unit_range(values[None])
        distances = np.abs(values - np.nanmean(values)) / np.nanstd(values)
        return np.flatnonzero(distances <= max(box, np.nanmin(distances)))  # type: ignore[type-var]

    def by_value(self, column: int) -> np.ndarray:
        """The rows whose value the attacker may use in this column, in order of that value."""
        order, box = self.rehearsal.orders[column], self.capability.box
        if box is None:
            return order
        return self.remembered(
            ("legal", column, box), lambda: order[np.isin(order, self.legal_rows(column, box))]
        )

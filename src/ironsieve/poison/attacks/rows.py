"""Poison as references to real rows, which makes every value one that the column really takes."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ironsieve.counting.factors import Factor, from_dictionary
from ironsieve.counting.partition import Partition
from ironsieve.table.data import Data
from ironsieve.table.features import Features
from ironsieve.table.problem import Problem
from ironsieve.table.rows import mixed, take_values


@dataclass(frozen=True)
class PoisonRows:
    bases: np.ndarray
    """The row that each starts as a copy of, and that gives it the columns outside X."""
    cells: np.ndarray
    """For each row and column of X, the row whose value it has, or BLANK."""
    labels: np.ndarray
    """The row whose label each has, or -1 - j for the j-th label that no row has."""

    @staticmethod
    def copies(rows: np.ndarray, width: int) -> "PoisonRows":
        return PoisonRows(rows, np.repeat(rows[:, None], width, axis=1), rows.copy())

    def __len__(self) -> int:
        return len(self.bases)

    def __getitem__(self, which: np.ndarray | slice) -> "PoisonRows":
        return PoisonRows(self.bases[which], self.cells[which], self.labels[which])

    def __add__(self, more: "PoisonRows") -> "PoisonRows":
        return PoisonRows(
            *(np.concatenate([getattr(self, part), getattr(more, part)]) for part in vars(self))
        )

    def thinned(self, count: int) -> "PoisonRows":
        """An evenly spaced part."""
        return self[(2 * np.arange(count) + 1) * len(self) // (2 * max(count, 1))]

    def through(self, view: "PoisonRows") -> "PoisonRows":
        """Rows that refer to `view`, made to refer to what `view` does."""
        return PoisonRows(*map(looked_up, vars(view).values(), vars(self).values()))

    def data(self, origin: Data) -> Data:
        """Look up the values that the rows refer to."""
        old, known = origin.features, origin.raw_label
        features = replace(
            old,
            rows=len(self),
            matrix=None if old.matrix is None else take_values(old.matrix, self.cells),
            columns=list(map(take_values, old.columns, self.cells.T)),
            sparse=None if old.sparse is None else mixed(old.sparse, self.cells, {}),
        )
        label = known.take(self.labels.clip(0))
        if (is_new := self.labels < 0).any():
            codes = np.where(is_new, len(known.values) - 1 - self.labels, known.partition.codes[self.labels])
            label = from_dictionary(codes, known.values.tolist() + self.new_labels(known), known.ordered)
        sources = origin.sources and Partition.of(origin.sources.codes[self.bases], origin.sources.levels)
        return replace(
            origin,
            features=features,
            raw_label=label,
            weights=None,
            positions=None,
            split=None,
            sources=sources,
        )

    def new_labels(self, known: Factor) -> list[Any]:
        """Make as many labels that no row has as these rows need."""
        values, count = known.values.tolist(), -int(self.labels.min(initial=0))
        if not count or isinstance(values[-1], str):
            names = (f"new label {number}" for number in range(count + len(values)))
            return [name for name in names if name not in values][:count]
        return [values[-1] + 1 + number for number in range(count)]


def looked_up(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Take the values at these rows, or at other rows of each column. Negative numbers stand for no row, and stay."""
    return np.where(rows < 0, rows, values[rows] if values.ndim == 1 else np.take_along_axis(values, rows, 0))


def can_have_new_labels(problem: Problem) -> bool:
    """Whether poison could bring a class that no row has, and weigh what other rows do."""
    data = problem.data
    if data.regression or problem.preparation.balance or (data.schema and data.schema.closed_classes):
        return False
    return set(map(type, data.raw_label.values.tolist())) in ({str}, {int}, {float})


def appended(data: Data, added: Data, cap: int | None) -> Data:
    """Append poison as the victim would, in sources of `cap` rows. Sparse rows stay sparse."""
    matrix = data.features.sparse
    if matrix is None or added.features.sparse is None:
        return data.dense().followed_by(added.dense(), cap)
    from scipy.sparse import vstack

    first, second = (replace(each, features=Features(each.rows, 0, None)) for each in (data, added))
    joined, matrix = first.followed_by(second, cap), vstack([matrix, added.features.sparse], "csc")
    return replace(joined, features=replace(data.features, rows=joined.rows, sparse=matrix))


@dataclass(frozen=True)
class Edit:
    """Rows to append, and present rows to take out. Its size is the larger number: a changed row is one of each."""

    added: PoisonRows
    removed: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    """The most harmful first."""

    def __len__(self) -> int:
        return max(len(self.added), len(self.removed))

    @staticmethod
    def none(width: int) -> "Edit":
        return Edit(PoisonRows.copies(np.empty(0, int), width))

    def last(self, count: int) -> "Edit":
        """Keep the rows that were added last, and the most harmful of the removed ones."""
        return Edit(self.added[max(0, len(self.added) - count) :], self.removed[:count])

    def thinned(self, count: int) -> "Edit":
        """Keep an evenly spaced part of the added rows, and the most harmful of the removed ones."""
        return Edit(self.added.thinned(min(count, len(self.added))), self.removed[:count])

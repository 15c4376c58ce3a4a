"""Poison as references to real rows, which makes every value one that the column really takes."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ironsieve.counting.factors import Factor, from_dictionary
from ironsieve.counting.partition import Partition
from ironsieve.table.data import Data
from ironsieve.table.features import Features
from ironsieve.table.problem import Problem
from ironsieve.table.rows import BLANK, mix_features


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
        return PoisonRows(
            view.bases[self.bases],
            np.where(self.cells == BLANK, BLANK, np.take_along_axis(view.cells, self.cells, 0)),
            _looked_up(view.labels, self.labels),
        )

    def among(self, rows: np.ndarray) -> "PoisonRows":
        """Make rows that refer to a part of a table refer to the whole, in which that part has these positions."""
        return PoisonRows(*(_looked_up(rows, part) for part in vars(self).values()))

    def data(self, origin: Data) -> Data:
        """Look up the values that the rows refer to."""
        features = origin.features
        if features.sparse is None:
            features = mix_features(features, self.cells)
        else:
            features = replace(features, rows=len(self), sparse=self.of_sparse(features.sparse).tocsc())
        return replace(
            origin,
            features=features,
            raw_label=self._label(origin.raw_label),
            weights=None,
            positions=None,
            split=None,
            sources=origin.sources and Partition.of(origin.sources.codes[self.bases], origin.sources.levels),
        )

    def of_sparse(self, matrix: Any) -> Any:
        """Mix the cells of a SciPy matrix, reading only the bases and the cells that differ from theirs."""
        from scipy.sparse import coo_array

        by_rows = matrix.tocsr()
        own = by_rows[self.bases].tocoo()
        stays = self.cells[own.row, own.col] == self.bases[own.row]
        rows, columns = np.nonzero(self.cells != self.bases[:, None])
        donors = self.cells[rows, columns]
        values = np.asarray(by_rows[donors, columns]).ravel() if len(rows) else own.data[:0]
        values = np.where(donors == BLANK, np.nan, values) if (donors == BLANK).any() else values
        places = np.append(own.row[stays], rows), np.append(own.col[stays], columns)
        mixed = coo_array((np.append(own.data[stays], values), places), self.cells.shape)
        mixed.eliminate_zeros()
        return mixed

    def _label(self, known: Factor) -> Factor:
        if not (is_new := self.labels < 0).any():
            return known.take(self.labels)
        codes = np.where(
            is_new, len(known.values) - 1 - self.labels, _looked_up(known.partition.codes, self.labels)
        )
        values = [*known.values.tolist(), *new_labels(known, -int(self.labels.min()))]
        return from_dictionary(codes, values, known.ordered)


def _looked_up(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Take the values at these rows. Negative numbers stand for no row, and stay."""
    return np.where(rows < 0, rows, values[np.maximum(rows, 0)])


def new_labels(known: Factor, count: int) -> list[Any]:
    """Make so many labels that no row has."""
    values = known.values.tolist()
    if not count or isinstance(values[-1], str):
        names = (f"new label {number}" for number in range(count + len(values)))
        return [name for name in names if name not in values][:count]
    return [values[-1] + 1 + number for number in range(count)]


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

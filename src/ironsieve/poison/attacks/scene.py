"""Some rows, as the victim or an attacker has them, with what has been worked out about them."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from ironsieve.counting.factors import as_factor
from ironsieve.lazy import lazy, memoised
from ironsieve.poison.attacks.rows import Edit, appended
from ironsieve.schema.hashes import value_hashes
from ironsieve.selection.procedure import Procedure
from ironsieve.table.data import Data
from ironsieve.table.duplicates import compared, row_hashes
from ironsieve.table.floats import quantity, to_unit_range
from ironsieve.table.problem import Problem
from ironsieve.table.rows import BLANK

Value = TypeVar("Value")
_SAMPLED_VALUES = 256


class Scene:
    """The clean rows of a problem. All attacks on them share one, so that nothing is worked out twice.

    Attributes:
        dedupe: Whether added rows are merged with those that they repeat.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.dedupe = problem, bool(problem.data.schema and problem.data.schema.dedupe)
        self._memory: dict[Hashable, Any] = {}

    def remembered(self, key: Hashable, work_out: Callable[[], Value]) -> Value:
        """Work something out about the rows, unless it is known under this key."""
        if key not in self._memory:
            self._memory[key] = work_out()
        return self._memory[key]

    def result_of(self, run: Callable[[Procedure, Problem], Value], procedure: Procedure) -> Value:
        """Run a procedure on the clean rows, once. It is kept too, so that no other takes its identity."""
        return self.remembered((run, id(procedure)), lambda: (run(procedure, self.problem), procedure))[0]

    def edited(self, edit: Edit, origin: Data | None = None, merges: bool = True) -> Problem:
        """Make the problem of the rows after an edit, under their schema. Added rows refer to these, or to `origin`."""
        problem, data = self.problem, self.problem.data
        if not edit:
            return problem
        if len(edit.removed):
            data = data.take(np.delete(np.arange(data.rows), edit.removed))
        if edit.added:
            added = edit.added.data(origin or problem.data)
            added = added.take(np.flatnonzero(~self.repeats(added))) if self.dedupe and merges else added
            data = appended(data, added, problem.cap) if added.rows else data
        return Problem(data, problem.preparation, problem.workers)

    def repeats(self, added: Data) -> np.ndarray:
        """Flag the added rows that equal a clean row, or an earlier one of their own."""
        hashes, known = _hashed(added), self.remembered("hashes", lambda: np.sort(_hashed(self.problem.data)))
        flags = np.ones(len(hashes), bool)
        flags[np.unique(hashes, return_index=True)[1]] = False
        return flags | (known.take(known.searchsorted(hashes), mode="clip") == hashes)

    def rows_of_classes(self, classes: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Draw a row of each of these classes."""
        sizes = self.problem.sample.label.sizes()
        return self._by_class[(sizes.cumsum() - sizes)[classes] + random.integers(sizes[classes])]

    @lazy
    def _by_class(self) -> np.ndarray:
        return self.problem.sample.label.codes.argsort(kind="stable")

    def legal_rows(self, column: int, box: float | None) -> np.ndarray:
        """Find the rows whose value in this column lies in the box, or nearest to it.

        The box spares names and columns of two values, which may have no value inside it.
        """
        values = None if box is None or box == np.inf else quantity(self.problem, column)
        if values is None or not np.any(
            (values > np.fmin.reduce(values)) & (values < np.fmax.reduce(values))
        ):
            return np.arange(self.problem.data.rows)
        to_unit_range(values[None])
        distances = np.abs(values - np.nanmean(values)) / np.nanstd(values)
        return np.flatnonzero(distances <= max(box or 0, np.nanmin(distances)))

    @memoised
    def donors(self, column: int, box: float | None) -> np.ndarray:
        """Find a few legal rows that stand for a column's values, in order of value. Common values recur."""
        rows, factor = self.legal_rows(column, box), as_factor(self.problem.data.features.column(column))
        rows = rows[factor.partition.codes[rows].argsort(kind="stable")]
        firsts = np.flatnonzero(np.diff(factor.partition.codes[rows].astype(int), prepend=-1))
        is_binned = factor.ordered and column not in self.problem.preparation.categorical
        firsts = firsts[_spread(len(firsts))] if is_binned else firsts
        return rows[np.union1d(firsts, _spread(len(rows)))]

    def of_same_bin(
        self, column: int, box: float | None, donors: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        """For each donor, draw a row with a legal value in the same bin of this column."""
        codes, rows = self.problem.sample.codes.column(column).codes, self.legal_rows(column, box)
        rows = rows[codes[rows].argsort(kind="stable")]
        first, last = (codes[rows].searchsorted(codes[donors], side) for side in ("left", "right"))
        draws = rows.take(first + random.integers(np.maximum(1, last - first)), mode="clip")
        return np.where((last > first) & (donors != BLANK), draws, donors)


def _hashed(data: Data) -> np.ndarray:
    return row_hashes(compared(data.features, data.schema)) + value_hashes(data.raw_label)


def _spread(length: int) -> np.ndarray:
    """Choose evenly spaced positions, with the first and the last."""
    return np.linspace(0, length - 1, min(length, _SAMPLED_VALUES)).round().astype(int)

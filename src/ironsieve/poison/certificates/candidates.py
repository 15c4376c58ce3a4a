"""The columns that poison could get picked, their count tables by atom, and the effort that is left for them."""

from dataclasses import replace
from typing import Any

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.counting.sparse import SparseCodes
from ironsieve.info.pairs import PairTables
from ironsieve.lazy import lazy
from ironsieve.poison.certificates.atoms import Atoms, Dose, category_atoms, fixed_atoms, quantile_atoms
from ironsieve.poison.certificates.one_row import NEW_LEVELS
from ironsieve.table.binning.cuts import least_category_rows
from ironsieve.table.binning.sparse import sparse_by_value
from ironsieve.table.problem import Problem

_MOST_CELLS = 2**23


class OutOfEffort(Exception):
    """The proof for this budget would take too long or too much memory."""


def check_size(cells: int) -> None:
    """Give up on a table that is too large to hold."""
    if cells > _MOST_CELLS:
        raise OutOfEffort


class Candidates:
    """The columns that poison could get picked, numbered from 0, with what no budget changes."""

    def __init__(self, problem: Problem, effort: float) -> None:
        self.problem = problem
        self.effort = effort
        self.columns = np.flatnonzero(problem.eligible)
        preparation = problem.preparation
        self.forced = np.isin(self.columns, preparation.include)
        self.guarded = ~np.isin(self.columns, preparation.include + preparation.keep) & (
            not problem.rule.is_textbook
        )
        """The columns that are set aside if they are constant or copies."""
        self.refitted = problem.rule.proof == "quantile"
        weights, codes = problem.sample.row_weights, problem.sample.codes
        self.lightest = 1.0 if weights is None else float(weights.min())
        self.is_sparse = isinstance(codes, SparseCodes)
        self.cells = (
            len(codes.entry_rows) if isinstance(codes, SparseCodes) else len(self.columns) * codes.rows
        )
        """How many cells one count goes through."""
        if self.is_sparse:
            self._matrix = problem.data.features.sparse[:, self.columns]
            self._counts, self._ordered = self._sparse_counts(), [True] * len(self.columns)
        elif self.refitted:
            self._counts, self._ordered, self._regroup = problem.by_value(self.columns)

    def spend(self, effort: float) -> None:
        """Take so much from the effort that is left, and give up if there is none."""
        self.effort -= effort
        if self.effort < 0:
            raise OutOfEffort

    def atoms(self, budget: Dose) -> tuple[list[Atoms], PairTables]:
        """Group each column's values by where this budget can move them, and make ready to count the groups."""
        problem = self.problem
        self.spend(self.cells * 3 * self.refitted + len(self.columns) * 20_000)
        if not self.refitted:
            new_cells = (
                budget.new_values if problem.rule.proof == "values" else min(NEW_LEVELS, budget.new_values)
            )
            levels = problem.sample.codes.levels[self.columns].tolist()
            check_size(max(levels) ** 2)
            by_count = {count: fixed_atoms(count, new_cells) for count in set(levels)}
            return [by_count[count] for count in levels], self._fixed_tables
        # Poison can fill a column that has no value with names, which may take more levels than numbers.
        atoms = [
            quantile_atoms(counts, problem.rule.count, budget)
            if ordered and len(counts)
            else self._of_names(counts, budget)
            for counts, ordered in zip(self._counts, self._ordered, strict=True)
        ]
        if self.is_sparse:
            return atoms, self._sparse_tables(self._sparse_regrouped(atoms))
        coded = self._regroup([Partition.of(each.of_value, len(each.options)) for each in atoms])
        return atoms, PairTables(coded, np.arange(len(atoms)), problem.workers)

    def _of_names(self, counts: np.ndarray, budget: Dose) -> Atoms:
        total = self.problem.sample.total
        at_stake = np.count_nonzero(counts + budget.added >= least_category_rows(total - budget.removed))
        check_size(int(at_stake) ** 2)
        return category_atoms(counts, total, self.problem.rule.count, budget)

    @lazy
    def _fixed_tables(self) -> PairTables:
        if self.is_sparse and self.problem.rule.is_textbook:
            return self._sparse_tables(self._sparse_values)
        return PairTables(self.problem.sample, self.columns, self.problem.workers)

    @lazy
    def _sparse_values(self) -> SparseCodes:
        """A level for each distinct value in order, and last one for missing if any row is."""
        return sparse_by_value(self._matrix)[0]

    def _sparse_tables(self, codes: Any) -> PairTables:
        sample = replace(self.problem.sample, codes=codes)
        return PairTables(sample, np.arange(len(self.columns)), self.problem.workers)

    def _sparse_counts(self) -> list[np.ndarray]:
        codes, entries = self._sparse_values, self._matrix.tocoo()
        sizes = self._sparse_tables(codes).table(None).sum(axis=(0, 1))
        stops = codes.levels.cumsum()
        has_missing = np.isin(np.arange(len(stops)), entries.col[entries.data != entries.data])
        spans = zip((stops - codes.levels).tolist(), (stops - has_missing).tolist(), strict=True)
        return [sizes[start:stop] for start, stop in spans]

    def _sparse_regrouped(self, atoms: list[Atoms]) -> SparseCodes:
        codes, lengths = self._sparse_values, np.array([len(each.of_value) for each in atoms])
        of_value, firsts = np.concatenate([each.of_value for each in atoms]), lengths.cumsum() - lengths
        return replace(
            codes,
            entry_levels=of_value[firsts.repeat(np.diff(codes.starts)) + codes.entry_levels],
            zero_levels=of_value[firsts + codes.zero_levels],
            levels=np.array([len(each.options) for each in atoms]),
        )

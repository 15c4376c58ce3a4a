"""How low and how high each conditional entropy, times the rows, can be under one budget."""

import math
from typing import NamedTuple

import numpy as np

from ironsieve.binning.cuts import least_category_rows
from ironsieve.certificates import bounds
from ironsieve.certificates.atoms import Atoms, Budget, category_atoms, fixed_atoms, quantile_atoms
from ironsieve.certificates.bounds import Placements
from ironsieve.certificates.chance import Margins, correction
from ironsieve.counting.partition import Partition
from ironsieve.info.pairs import PairTables
from ironsieve.info.significance import Evidence
from ironsieve.info.sums import n_log_n_of
from ironsieve.io.limits import MOST_CLASSES
from ironsieve.lazy import lazy
from ironsieve.preparation.problem import Problem

_MOST_CELLS = 2**23
_WHOLE = Placements.exact(fixed_atoms(1, 0))


class OutOfEffort(Exception):
    """The proof for this budget would take too long or too much memory."""


class Interval(NamedTuple):
    low: np.ndarray
    high: np.ndarray

    def plus(self, other: "Interval") -> "Interval":
        return Interval(self.low + other.low, self.high + other.high)


class Candidates:
    """The columns that poison could get picked, numbered from 0, with what no budget changes."""

    def __init__(self, problem: Problem, effort: float) -> None:
        self.problem, self.effort, self.columns = problem, effort, np.flatnonzero(problem.eligible)
        self.refitted = problem.rule.proof == "quantile"
        weights = problem.sample.row_weights
        self.lightest = 1.0 if weights is None else float(weights.min())
        if self.refitted:
            self._values = problem.by_value(self.columns)

    def spend(self, effort: float) -> None:
        self.effort -= effort
        if self.effort < 0:
            raise OutOfEffort

    @lazy
    def _fixed_tables(self) -> PairTables:
        return PairTables(self.problem.sample, self.columns, self.problem.workers)

    def atoms(self, budget: Budget) -> tuple[list[Atoms], PairTables]:
        problem, sample = self.problem, self.problem.sample
        if not self.refitted:
            # Frozen bins have room for missing values and for one pool of unknown categories.
            new_cells = budget.new_values if problem.rule.proof == "values" else min(2, budget.new_values)
            levels = sample.codes.levels[self.columns]
            self.check_size(int(levels.max()) ** 2)
            return [fixed_atoms(count, new_cells) for count in levels.tolist()], self._fixed_tables
        self.spend(len(self.columns) * (sample.codes.rows + 100_000))
        atoms = []
        for counts, ordered in zip(self._values.counts, self._values.ordered, strict=True):
            if ordered:
                atoms.append(quantile_atoms(counts, problem.rule.count, budget))
            else:
                at_stake = np.count_nonzero(
                    counts + budget.added >= least_category_rows(sample.total - budget.removed)
                )
                self.check_size(int(at_stake) ** 2)
                atoms.append(category_atoms(counts, sample.total, problem.rule.count, budget))
        coded = self._values.regroup([Partition.of(each.of_value, len(each.options)) for each in atoms])
        return atoms, PairTables(coded, np.arange(len(atoms)), problem.workers)

    @staticmethod
    def check_size(cells: int) -> None:
        if cells > _MOST_CELLS:
            raise OutOfEffort


class Ranges:
    """Intervals over all candidates f. `s` is one of them, or None for no column.

    With `pools_classes`, each G(y | ..., s) is less an amount that depends on the poison's own labels and on s, but
    not on f. Without that, a poison in which every row has its own label would make all intervals very wide.
    """

    def __init__(self, candidates: Candidates, budget: Budget, pools_classes: bool = False) -> None:
        self.candidates = candidates
        self.budget = budget
        self.pools_classes = pools_classes and budget.new_classes > 2
        self.debias = candidates.problem.sample.debias
        self.rows = candidates.problem.sample.total
        self.atoms, self.tables = candidates.atoms(budget)
        self.starts = self.tables.starts
        self.exact = list(map(Placements.exact, self.atoms))
        self._most_levels = [atoms.most_levels for atoms in self.atoms]
        self._paid_labels = min(budget.new_classes, float(np.median(self._most_levels)))
        sizes = np.split(self._alone.sum(axis=(1, 2)), self.starts[1:-1])
        self.refined = [
            Placements.refined(atoms, 2 * size >= budget.added + budget.removed)
            for atoms, size in zip(self.atoms, sizes, strict=True)
        ]

    def _tables(self, s: int | None) -> np.ndarray:
        """By (atom of every f in turn, atom of s, class)."""
        sample = self.tables.sample
        cells = self.starts[-1] * (1 if s is None else len(self.atoms[s].options)) * sample.label.levels
        self.candidates.check_size(cells // 4)
        self.candidates.spend(
            len(self.atoms) * (sample.codes.rows / 5 * self.candidates.refitted + 50_000) + 40 * cells
        )
        return np.ascontiguousarray(
            self.tables.table(s, keep=not self.candidates.refitted).transpose(2, 0, 1)
        )

    def _bound(
        self,
        table: np.ndarray,
        f: int | None,
        s: int | None,
        s_is_class: bool,
        centre: np.ndarray | None = None,
    ) -> tuple[float, float]:
        f_exact, f_refined = (_WHOLE, _WHOLE) if f is None else (self.exact[f], self.refined[f])
        s_exact, s_refined = (_WHOLE, _WHOLE) if s is None else (self.exact[s], self.refined[s])
        s_refined = s_exact if s_is_class else s_refined  # Splitting a class would raise G.
        centre = np.zeros(s_refined.size) if centre is None else centre
        low = bounds.lowest(
            table, f_refined, s_refined, s_is_class, centre, self.budget.removed, self.candidates.lightest
        )
        added = self.budget.added
        if self.pools_classes and not s_is_class:
            # The poison tells its own labels apart no better than the levels of f allow.
            told_apart = min(self.budget.new_values, 1 if f is None else self._most_levels[f], MOST_CLASSES)
            present = bounds.highest(table, f_exact, s_exact, False, centre, 0.0, 0.0)
            hiding = n_log_n_of(np.array([self.rows + added, self.rows, added])) @ [1, -1, -1]
            return (
                low - added * max(0.0, math.log2(told_apart / self._paid_labels)),
                present + hiding + added * math.log2(self._paid_labels),
            )
        new_classes = self._new_cells[s] if s_is_class and s is not None else self.budget.new_classes
        if new_classes == np.inf:
            return low, np.inf
        return low, bounds.highest(table, f_exact, s_exact, s_is_class, centre, added, new_classes)

    def _each(
        self, table: np.ndarray, s: int | None, s_is_class: bool, centre: np.ndarray | None = None
    ) -> Interval:
        def bound(f: int) -> tuple[float, float]:
            return self._bound(table[self.starts[f] : self.starts[f + 1]], f, s, s_is_class, centre)

        workers = self.candidates.problem.workers
        found = workers.map(
            bound, range(len(self.atoms)), workers.worth(20 * table.size - 50_000 * len(self.atoms))
        )
        return Interval(*np.array(found).T)

    def label_given_pair(self, s: int) -> Interval:
        """G(y | f, s), with the correction for what f tells by chance beside s."""
        counted = self._each(self._tables(s), s, False)
        least, most = self._margins[s]
        return counted.plus(
            self._by_chance(Margins(least, most, self._new_cells[s], self.budget.new_classes))
        )

    def selected_given(self, s: int, centred: bool) -> Interval:
        """G(s | f), with the correction for chance, which does not raise it above G(s).

        If `centred`, less an amount that depends on the bins of s but is the same for every f.
        """
        table = self._tables(s).sum(axis=2, keepdims=True)
        options = self.atoms[s].options
        of_atoms = table[self.starts[s] : self.starts[s + 1]].sum(axis=0, keepdims=True)
        sizes = (of_atoms.ravel() / options.sum(axis=1)) @ options
        centre = -np.log2((sizes + 1) / (sizes + 1).sum()) if centred and self.candidates.refitted else None
        least, most = (each.sum(axis=1)[None] for each in self._margins[s])
        low, high = self._each(table, s, True, centre).plus(
            self._by_chance(Margins(least, most, 0.0, self._new_cells[s]))
        )
        if self.debias:
            return Interval(*map(np.minimum, (low, high), self._bound(of_atoms, None, s, True, centre)))
        return Interval(low, high)

    @lazy
    def _new_cells(self) -> list[float]:
        return [float(atoms.new_cells) for atoms in self.atoms]

    @lazy
    def _margins(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each column, the least and the most of the present rows by (cell, class)."""
        counts = (
            bounds.cell_counts(self._alone[self.starts[f] : self.starts[f + 1]], self.exact[f], _WHOLE)
            for f in range(len(self.atoms))
        )
        return [(least[:, 0].copy(), most[:, 0].copy()) for least, _, most in counts]

    @lazy
    def _level_margins(self) -> list[Margins]:
        return [
            Margins(least.sum(axis=1)[:, None], most.sum(axis=1)[:, None], new_cells, 0.0, float(most_levels))
            for (least, most), new_cells, most_levels in zip(
                self._margins, self._new_cells, self._most_levels, strict=True
            )
        ]

    def _by_chance(self, table: Margins) -> Interval:
        if not self.debias:
            return Interval(np.zeros(len(self.atoms)), np.zeros(len(self.atoms)))
        entropies = np.minimum(self.own.high / (self.rows - self.budget.removed), np.log2(self._most_levels))
        self.candidates.spend(30 * table.most.size * sum(each.size for each in self.exact))
        ends = [
            correction(f, table, self.rows, self.budget, entropy)
            for f, entropy in zip(self._level_margins, entropies.tolist(), strict=True)
        ]
        return Interval(*np.array(ends).T)

    @lazy
    def label_by_chance(self) -> Interval:
        """The correction of G(y | f) for chance."""
        sizes = self._alone[: self.starts[1]].sum(axis=0)
        return self._by_chance(Margins(sizes, sizes, 0.0, self.budget.new_classes))

    @lazy
    def plausible(self) -> Interval:
        """Whether each column is sure to pass `Evidence.is_plausible`, and whether it can."""
        least, most = self.label.low - self.label_given.high, self.label.high - self.label_given.low
        nats, rounding = math.log(2), 1e-9 * (1 + self.rows)
        worst = Evidence(
            least * nats - rounding, self.label_by_chance.high * nats, self.rows + self.budget.added
        )
        best = Evidence(
            most * nats + rounding, self.label_by_chance.low * nats, self.rows - self.budget.removed
        )
        return Interval(worst.is_plausible(), best.is_plausible())

    @lazy
    def _alone(self) -> np.ndarray:
        return self._tables(None)

    @lazy
    def label_given(self) -> Interval:
        """G(y | f), without the correction for chance."""
        return self._each(self._alone, None, False)

    @lazy
    def own(self) -> Interval:
        """G(f)"""
        sizes = self._alone.sum(axis=(1, 2))
        parts = (
            sizes[start:stop].reshape(1, -1, 1)
            for start, stop in zip(self.starts, self.starts[1:], strict=False)
        )
        return Interval(*np.array([self._bound(part, None, f, True) for f, part in enumerate(parts)]).T)

    @lazy
    def label(self) -> Interval:
        """G(y)"""
        return Interval(
            *np.array(
                self._bound(self._alone[: self.starts[1]].sum(axis=0, keepdims=True), None, None, False)
            )
        )

    def may_be_equal(self, a: int, b: int) -> bool:
        """Whether two columns could split the rows alike, which needs G(a | b) = G(b | a) = 0."""
        for low, high in (self.label_given, self.own):
            if low[a] > high[b] + 1e-6 or low[b] > high[a] + 1e-6:
                return False
        sample = self.tables.sample
        self.candidates.spend(5 * sample.codes.rows + 100_000)
        table = self.tables.between(a, b)[:, :, None]
        rounding = 1e-9 * (1 + sample.total)
        return (
            self._bound(table, a, b, True)[0] <= rounding
            and self._bound(table.transpose(1, 0, 2).copy(), b, a, True)[0] <= rounding
        )

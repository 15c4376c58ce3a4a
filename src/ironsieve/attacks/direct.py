"""Attacks on the count tables themselves: evict a column, promote one, or scramble the set.

Poison is added in batches of equal rows. Each batch is the row that lowers the race's loss most. Since
poison also moves the bins, they are fitted again along the way.
"""

import math
from dataclasses import replace

import numpy as np

from ironsieve.attacks.race import Goal, Race, Slopes
from ironsieve.attacks.rows import Rows
from ironsieve.attacks.tables import GrowingTables, improve_row, row_costs
from ironsieve.attacks.threat import Attacker
from ironsieve.counting.workers import spans
from ironsieve.info.pairs import PairTables
from ironsieve.preparation.problem import Problem
from ironsieve.selection import criteria
from ironsieve.selection.criterion import Criterion

_MOST_CELLS = 2**24
BATCHES, SHARPNESS, ROUNDS = 24, 4.0, (0, 0.4, 0.75, 1)


def evict(attacker: Attacker, count: int, random: np.random.Generator) -> Rows:
    """drive the target out of the selection"""
    return _craft(attacker, [attacker.target], False, count, random)  # type: ignore[list-item]


def promote(attacker: Attacker, count: int, random: np.random.Generator) -> Rows:
    """bring the target into the selection"""
    return _craft(attacker, [attacker.target], True, count, random)  # type: ignore[list-item]


def scramble(attacker: Attacker, count: int, random: np.random.Generator) -> Rows:
    """replace as many of the picks as possible"""
    picks = attacker.recipe.picks(attacker.problem)
    return _craft(attacker, picks[len(attacker.recipe.preparation.include) :], False, count, random)


def _criterion(attacker: Attacker) -> Criterion:
    """Methods that do not run on pair tables are attacked through the nearest one that does."""
    method = attacker.recipe.method
    if not isinstance(method, Criterion):
        return criteria.mim()
    return criteria.jmi() if method.combine == "joint" else method


def _craft(
    attacker: Attacker, attacked: list[int], promote: bool, count: int, random: np.random.Generator
) -> Rows:
    clean, k = attacker.problem, attacker.recipe.count
    preparation = attacker.recipe.preparation
    ranked = np.argsort(np.where(clean.eligible, -clean.entropies.relevance, 1), kind="stable")
    columns = np.union1d(
        ranked[: min(clean.eligible.sum(), max(200, 3 * k))], [*attacked, *preparation.include]
    ).astype(int)
    levels = clean.sample.codes.levels[columns]
    if (
        k * levels.mean() * levels.sum() * clean.sample.label.levels > _MOST_CELLS
        and clean.rule.name == "none"
    ):
        preparation = replace(preparation, bins="auto")
        clean = Problem(clean.data, preparation, clean.workers)
    is_attacked = np.isin(columns, attacked)
    goal = Goal(is_attacked, promote, tuple(columns.searchsorted(preparation.include).tolist()), k)

    seen = max(1, round(count * attacker.scale))  # In the attacker's own data, this many rows weigh the same.
    rounds = np.unique(
        np.ceil(np.array(ROUNDS if clean.rule.name not in ("frozen", "none") else (0, 1)) * seen)
    ).astype(int)
    poison = Rows.copies(np.empty(0, int), clean.data.features.width)
    for size in np.diff(rounds).tolist():
        problem = (
            Problem(clean.data.followed_by(poison.data(clean.data)), preparation, clean.workers)
            if len(poison)
            else clean
        )
        poison += _Round(attacker, problem, columns, goal, seen, random).rows(size)
    return poison.thinned(count)


class _Round:
    """Poison made under one set of bins."""

    def __init__(
        self,
        attacker: Attacker,
        problem: Problem,
        columns: np.ndarray,
        goal: Goal,
        budget: int,
        random: np.random.Generator,
    ) -> None:
        self.attacker, self.problem, self.columns, self.goal = attacker, problem, columns, goal
        self.budget, self.random, self.criterion = budget, random, _criterion(attacker)
        self.tables = GrowingTables(problem.sample, PairTables(problem.sample, columns, problem.workers))
        self.codes = [
            problem.sample.codes.column(column).codes[: attacker.problem.data.rows] for column in columns
        ]
        self.examples = np.concatenate([self._examples(position) for position in range(len(columns))])
        self.is_free = attacker.capability.columns[columns]

    def _examples(self, position: int) -> np.ndarray:
        """For each level a clean row to take the value from, or -1 if the attacker cannot set it."""
        examples, column = np.full(self.tables.levels[position], -1), self.columns[position]
        if self.attacker.capability.columns[column]:
            rows = self.attacker.by_value(column)
            codes = self.codes[position][rows]
            firsts = np.flatnonzero(np.concatenate([[True], codes[1:] != codes[:-1]]))
            # The middle of a bin is likeliest to stay in it when the edges move.
            examples[codes[firsts]] = rows[(firsts + np.append(firsts[1:], len(rows))) // 2]
        return examples

    def rows(self, count: int) -> Rows:
        sizes = [stop - start for start, stop in spans(count, -(-BATCHES * count // self.budget))]
        batches = []
        for size in sizes:
            batches.append(self._best_batch(size))
            self.tables.add(*batches[-1][1:])
        bases, levels, classes = (
            np.repeat([batch[part] for batch in batches], sizes, axis=0) for part in range(3)
        )
        if self.is_free.all() and self.attacker.capability.columns.all():
            bases = self.random.integers(self.attacker.problem.data.rows, size=count)
        rows = Rows.copies(bases, len(self.problem.usable))
        self._tell_copies_apart(levels[0])
        rows.cells[:, self.columns[self.is_free]] = self.examples[self.tables.starts[:-1] + levels][
            :, self.is_free
        ]
        return Rows(
            bases, rows.cells, self.attacker.rows_of_classes(self._in_clean_classes(classes), self.random)
        )

    def _in_clean_classes(self, classes: np.ndarray) -> np.ndarray:
        """Poison moves the bins of a numeric label, and may change their number."""
        return np.minimum(classes, self.attacker.problem.sample.label.levels - 1)

    def _tell_copies_apart(self, row: np.ndarray) -> None:
        """A rival that is set aside as a copy becomes a candidate once one row differs."""
        for copy, original in self.problem.copies.items() if not self.goal.promote else ():
            if copy in self.columns and original in self.columns:
                own, other = self.columns.searchsorted([copy, original])
                twin_rows = self.codes[other] == row[other]
                settable = np.flatnonzero(
                    self.examples[self.tables.starts[own] : self.tables.starts[own + 1]] >= 0
                )
                if twin_rows.any() and row[own] == self.codes[own][twin_rows.argmax()] and len(settable) > 1:
                    row[own] = settable[settable != row[own]][0]

    def _best_batch(self, size: int) -> tuple[int, np.ndarray, int, float]:
        """The real row that it starts from, its levels, its class and its weight."""
        tables, class_weights = self.tables, self.problem.sample.class_weights
        slopes = Race(self.criterion, tables, self._goal_within_reach()).slopes(
            self.budget / tables.total, SHARPNESS
        )
        links, link_slopes = self._links(slopes)
        ends = np.concatenate([links[:, 0], links[:, 2]])
        order = ends.argsort(kind="stable")
        touching, bounds = order % len(links), ends[order].searchsorted(np.arange(len(self.columns) + 1))
        bases = self.random.integers(len(self.codes[0]), size=16 if self.is_free.all() else 256)
        starts = np.column_stack([codes[bases] for codes in self.codes]).astype(np.int64)
        options = []
        for label in self.attacker.classes[self.attacker.classes < tables.classes].tolist():
            weight = size * (1.0 if class_weights is None else class_weights[label])
            arguments = tables.counts, tables.starts, links, link_slopes
            best = row_costs(*arguments, starts, label, weight).argsort()[: max(1, 4 // tables.classes)]
            rows = starts[best]
            for row in rows:
                improve_row(*arguments, row, label, weight, self.examples >= 0, touching, bounds)
            costs = row_costs(*arguments, rows, label, weight) - slopes.label * np.log(
                tables.class_sizes[label] + 0.4 * weight
            )
            options += [
                (cost, bases[base], row, label, weight)
                for cost, base, row in zip(costs, best, rows, strict=True)
            ]
        return min(options, key=lambda option: option[0])[1:]

    def _goal_within_reach(self) -> Goal:
        """Columns share pair tables, so a scramble does best to fight for only the last few picks at a time."""
        goal = self.goal
        if np.count_nonzero(goal.attacked) == 1 or not self.criterion.term:
            return goal
        path = Race(self.criterion, self.tables, replace(goal, attacked=np.zeros_like(goal.attacked))).path
        attacked = goal.attacked.copy()
        attacked[[column for column in path if attacked[column]][: -math.ceil(goal.k / 4)]] = False
        return replace(goal, attacked=attacked)

    def _links(self, slopes: Slopes) -> tuple[np.ndarray, np.ndarray]:
        """The tables that matter, as `row_costs` takes them."""
        all_slopes = np.concatenate([[slopes.singles], slopes.pairs])
        sizes = np.abs(all_slopes).max(axis=2)
        givens = np.array([-1, *slopes.path])
        sizes[np.arange(1, len(givens)), givens[1:]] = 0
        given, column = np.nonzero(sizes > 1e-4 * sizes.max())
        offsets = self.tables.offsets[self.tables.open(givens.tolist())]
        return np.column_stack([givens[given], offsets[given], column]), all_slopes[given, column]

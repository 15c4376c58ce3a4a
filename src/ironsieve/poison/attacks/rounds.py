"""One round of a direct attack: the rows to add, or to take out, under one set of bins."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ironsieve.counting.codes import BYTE_LEVELS
from ironsieve.counting.partition import Partition, code_type
from ironsieve.info.pairs import PairTables
from ironsieve.lazy import lazy
from ironsieve.parallel.threads import spans
from ironsieve.poison.attacks.best_row import improve_row, row_costs
from ironsieve.poison.attacks.field import Field
from ironsieve.poison.attacks.rows import PoisonRows
from ironsieve.poison.attacks.score_gaps import ScoreGaps, Slopes
from ironsieve.poison.attacks.tables import Counted, GrowingTables, add_cells, middle_rows, spare_cheapest
from ironsieve.selection import criteria
from ironsieve.selection.criterion import Criterion
from ironsieve.table.problem import Problem
from ironsieve.table.rows import BLANK

_BARRED = -2
_LIKELY_CLASSES = 8
# A table is heeded if its slope is at least this share of the steepest:
_STEEP_SHARE = 0.02  # to choose rows for removal, and columns to leave undisguised;
_STRONG_SHARE = 0.002  # to choose a row's label, and the columns that others are paired with;
_FAINT_SHARE = 1e-4  # to choose the other columns.


class _Batch(NamedTuple):
    """Equal rows."""

    base: int
    levels: np.ndarray
    label: int
    weight: float


class Round:
    """Plans on a problem: the attacker's rows, followed by the `poison` that earlier rounds have made."""

    def __init__(
        self,
        field: Field,
        problem: Problem,
        budget: int,
        random: np.random.Generator,
        poison: PoisonRows | None = None,
    ) -> None:
        self.attacker = attacker = field.attacker
        self.problem = problem
        self.columns = columns = field.columns
        self.goal = field.goal
        self.budget = budget
        self.random = random
        self.criterion = _stand_in(attacker.procedure.unstopped).corrected(problem.sample.debias)
        self.is_free = attacker.capability.columns[columns]
        self._matters = np.zeros(len(columns), bool)
        self._last_row: np.ndarray | None = None
        sample, blanks = problem.sample, attacker.capability.blanks
        self.codes = [sample.codes.column(column).codes[: attacker.problem.data.rows] for column in columns]
        levels = sample.codes.levels.copy()
        self.can_be_blank = (
            self.is_free & (blanks is not None and blanks[columns]) & (levels[columns] != BYTE_LEVELS)
        )
        is_blank = np.zeros(len(levels), bool) if poison is None else (poison.cells == BLANK).any(axis=0)
        for column in columns[self.can_be_blank].tolist():
            levels[column] += not (is_blank[column] or attacker.is_missing(column))
        sample = replace(sample, codes=replace(sample.codes, levels=levels))
        if attacker.capability.new_labels and sample.class_weights is None:
            sample = replace(sample, label=self._with_new_class(sample.label))
        counted: Counted | None = None
        if problem is attacker.problem:  # Every attack starts from the tables of the clean rows.
            shape = columns.tobytes(), levels.tobytes(), sample.label.levels
            counted = attacker.remembered(("tables", shape), dict)
        self.tables = GrowingTables(sample, PairTables(sample, columns, problem.workers), counted)

    def _with_new_class(self, label: Partition) -> Partition:
        """Number the classes as the attacker's rows do, and make room for one more after them."""
        known = self.attacker.problem.sample.label
        numbers = np.full(label.levels, known.levels)
        numbers[label.codes[: len(known.codes)]] = known.codes[: len(label.codes)]
        return Partition.of(numbers.astype(code_type(known.levels + 1)).take(label.codes), known.levels + 1)

    def rows_to_add(self, count: int, fewest: int | None = None) -> PoisonRows:
        """Add, batch by batch, the row that lowers the race's loss most.

        With `fewest`, stop as soon as there are that many rows and the attacked columns are out.
        """
        spanned = spans(count, -(-self.attacker.batches * count // self.budget))
        sizes = [stop - start for start, stop in spanned]
        # Poison moves the bins of a numeric label, and may change their number.
        allowed = self.attacker.classes[self.attacker.classes < self.tables.classes].tolist()
        known = self.attacker.problem.sample.label.levels
        allowed += [known] * (self.attacker.capability.new_labels and known < self.tables.classes)
        batches, likely = [], allowed
        for number, size in enumerate(sizes):
            # The slopes of a race with many attacked columns are dear, and turn slowly.
            if number % 2 == 0 or np.count_nonzero(self.goal.attacked) == 1:
                slopes = self._slopes()
            # Of very many classes, trying all now and then is enough.
            ranked = self._best_batches(
                slopes, size, likely if number % 6 and len(allowed) > 4 * _LIKELY_CLASSES else allowed
            )
            likely = [batch.label for batch in ranked[:_LIKELY_CLASSES]]
            batches.append(ranked[0])
            self._last_row = ranked[0].levels
            self.tables.add(*ranked[0][1:])
            vars(self).pop("gaps", None)
            if fewest is not None and spanned[number][1] >= fewest and self.gaps.keeps_out:
                break
        sizes = sizes[: len(batches)]
        bases, levels, classes = (
            np.repeat([batch[part] for batch in batches], sizes, axis=0) for part in range(3)
        )
        is_new, classes = classes == known, classes % known
        if self.attacker.capability.columns.all():
            bases = self.attacker.rows_of_classes(classes, self.random)
        self._tell_copies_apart(levels[0])
        cells = PoisonRows.copies(bases, len(self.problem.usable)).cells
        cells[:, self.columns[self.is_free]] = self._examples[self.tables.starts[:-1] + levels][
            :, self.is_free
        ]
        for position in np.flatnonzero(self.is_free).tolist() if self.attacker.disguise else ():
            column = self.columns[position]
            cells[:, column] = (
                self._varied(position, levels[:, position], cells[:, column])
                if self._matters[position]
                else bases
            )
        return PoisonRows(
            bases, cells, np.where(is_new, -1, self.attacker.rows_of_classes(classes, self.random))
        )

    def _varied(self, position: int, levels: np.ndarray, examples: np.ndarray) -> np.ndarray:
        """Any value of each level, instead of always the same."""
        rows = self.attacker.by_value(int(self.columns[position]))
        rows = rows[self.codes[position][rows].argsort(kind="stable")]
        first, last = (self.codes[position][rows].searchsorted(levels, side) for side in ("left", "right"))
        draws = first + self.random.integers(np.maximum(1, last - first))
        return np.where(last > first, rows[np.minimum(draws, len(rows) - 1)], examples)

    def rows_to_remove(self, count: int) -> np.ndarray:
        """Find those of the attacker's rows that would cost most to add, but spare one of each class."""
        slopes, label = self._slopes(), self.problem.sample.label
        label = label._replace(codes=label.codes[: len(self.codes[0])])
        costs = -slopes.label * np.log(np.maximum(self.tables.class_sizes, 1e-300))[label.codes]
        givens, offsets, by_table, sizes = self._by_table(slopes)
        for position, column in np.argwhere(sizes >= _STEEP_SHARE * sizes.max()).tolist():
            given, offset, own = givens[position], offsets[position], by_table[position, column]
            lines = slice(offset, offset + (1 if given < 0 else self.tables.levels[given]))
            table = self.tables.counts[lines, :, slice(*self.tables.starts[column : column + 2])]
            logs = np.log(np.maximum(table, 1e-300))
            given_codes = self.problem.sample.whole.codes if given < 0 else self.codes[given]
            add_cells(
                costs, -own[0] * logs[:, -1:] - own[1] * logs, given_codes, label.codes, self.codes[column]
            )
        spare_cheapest(costs, label.codes, label.levels)
        count = min(count, len(costs))
        dearest = np.flatnonzero(costs >= np.partition(costs, -count)[-count])
        return dearest[np.argsort(-costs[dearest], kind="stable")[:count]]

    def _levels_of(self, rows: np.ndarray) -> np.ndarray:
        return np.array([codes.take(rows) for codes in self.codes], np.int64).T.copy()

    @lazy
    def _starts(self) -> tuple[np.ndarray, np.ndarray]:
        rows = self.random.integers(len(self.codes[0]), size=256)
        return rows, self._levels_of(rows)

    @lazy
    def gaps(self) -> ScoreGaps:
        """The race with the rows added so far."""
        return ScoreGaps(self.criterion, self.tables, self.goal)

    @lazy
    def _examples(self) -> np.ndarray:
        """For each level of each column, a clean row to take the value from."""
        examples = np.full(self.tables.starts[-1], _BARRED)
        for position in np.flatnonzero(self.is_free).tolist():
            column = int(self.columns[position])
            values = self.attacker.problem.data.features.column(column)
            is_binned = (
                getattr(values, "ordered", True) and column not in self.problem.preparation.categorical
            )
            # The middle of a bin is likeliest to stay in it when the edges move.
            middles = examples[self.tables.starts[position] :]
            middle_rows(self.codes[position], self.attacker.by_value(column), is_binned, middles)
        examples[self.tables.starts[1:][self.can_be_blank] - 1] = BLANK
        return examples

    def _tell_copies_apart(self, row: np.ndarray) -> None:
        """A rival that is set aside as a copy becomes a candidate once one row differs."""
        for copy, original in self.problem.copies.items() if not self.goal.promote else ():
            if copy in self.columns and original in self.columns:
                own, other = self.columns.searchsorted([copy, original])
                twins = self.codes[own][self.codes[other] == row[other]]
                settable = np.flatnonzero(
                    self._examples[self.tables.starts[own] : self.tables.starts[own + 1]] != _BARRED
                )
                if row[own] == (twins[0] if len(twins) else row[other]) and len(settable) > 1:
                    row[own] = settable[settable != row[own]][0]

    def _best_batches(self, slopes: Slopes, size: int, labels: list[int]) -> list[_Batch]:
        """One for each label, the best first."""
        tables, class_weights = self.tables, self.problem.sample.class_weights
        givens, offsets, by_table, sizes = self._by_table(slopes)
        if self.attacker.disguise:
            stakes = sizes.clip(0).sum(axis=0)
            self._matters |= stakes > _STEEP_SHARE * stakes.max()
            self._matters[slopes.path] = True
        strong, faint = (sizes >= share * sizes.max() for share in (_STRONG_SHARE, _FAINT_SHARE))
        is_given = np.zeros_like(self.is_free)
        is_given[givens[1:]] = True
        contested = np.flatnonzero(self.is_free & (is_given | strong.any(axis=0)))
        arguments = tables.counts, tables.starts, givens, offsets, by_table
        if self.is_free.all():
            # Any row will do as a start, and the last one is seldom far from the best.
            drawn = self.random.integers(len(self._starts[0]), size=4)
            bases, starts = (each[drawn] for each in self._starts)
            starts[0] = starts[0] if self._last_row is None else self._last_row
        else:
            bases = self.random.integers(len(self.codes[0]), size=256)
            starts = self._levels_of(bases)
        allowed = self._examples != _BARRED
        options = []
        for label in labels:
            weight = size * (1.0 if class_weights is None else class_weights[label])
            best = row_costs(*arguments, strong, starts, label, weight).argmin()
            row = starts[best].copy()
            improve_row(*arguments, strong, row, label, weight, allowed, contested)
            cost = row_costs(*arguments, strong, row[None], label, weight)[0]
            cost -= slopes.label * math.log(tables.class_sizes[label] + 0.4 * weight)
            options.append((cost, _Batch(bases[best], row, label, weight)))
        ranked = [batch for _, batch in sorted(options, key=lambda option: option[0])]
        improve_row(*arguments, faint, *ranked[0][1:], allowed, np.flatnonzero(self.is_free & ~is_given))
        return ranked

    def _slopes(self) -> Slopes:
        """Columns share pair tables, so a scramble does best to fight for only the last few picks at a time."""
        goal = self.goal
        if np.count_nonzero(goal.attacked) > 1 and self.criterion.term:
            path = ScoreGaps(
                self.criterion, self.tables, replace(goal, attacked=np.zeros_like(goal.attacked))
            ).path
            attacked = goal.attacked.copy()
            attacked[[column for column in path if attacked[column]][: -math.ceil(goal.k / 4)]] = False
            goal = replace(goal, attacked=attacked)
        gaps = self.gaps if goal is self.goal else ScoreGaps(self.criterion, self.tables, goal)
        return gaps.slopes(self.budget / self.tables.total, self.attacker.sharpness)

    def _by_table(self, slopes: Slopes) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Lay the slopes out as `row_costs` takes them: givens, offsets and slopes; and give each table's steepness."""
        by_table = np.concatenate([[slopes.singles], slopes.pairs])
        steepness = np.abs(by_table)
        sizes = np.maximum(steepness[..., 0], steepness[..., 1])
        givens = np.array([-1, *slopes.path])
        sizes[np.arange(1, len(givens)), givens[1:]] = -1
        return givens, self.tables.offsets[self.tables.open(givens.tolist())], by_table, sizes


def _stand_in(method: object) -> Criterion:
    """Methods that do not run on pair tables are attacked through the nearest one that does."""
    if not isinstance(method, Criterion):
        return criteria.mim()
    return criteria.jmi() if method.combine == "joint" else method

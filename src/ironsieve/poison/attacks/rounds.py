"""One round of the attack on the count tables: the rows to add, or to take out, under one set of bins."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ironsieve.counting.codes import BYTE_LEVELS
from ironsieve.counting.factors import Factor
from ironsieve.counting.partition import Partition
from ironsieve.info.pairs import PairTables
from ironsieve.info.sample import Sample
from ironsieve.lazy import lazy
from ironsieve.parallel.threads import spans
from ironsieve.poison.attacks.best_row import improve_row, row_costs
from ironsieve.poison.attacks.poisoner import Poisoner
from ironsieve.poison.attacks.rows import Edit, PoisonRows
from ironsieve.poison.attacks.score_gaps import Goal, ScoreGaps, Slopes
from ironsieve.poison.attacks.tables import Counted, GrowingTables
from ironsieve.schema.cells import Column
from ironsieve.selection import criteria
from ironsieve.selection.criterion import Criterion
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
    """Plans on the attacker's rows after the `edit` that earlier rounds have made, for a poison of `budget` rows."""

    def __init__(
        self, attacker: Poisoner, goal: Goal, edit: Edit, budget: int, random: np.random.Generator
    ) -> None:
        self.attacker, self.goal, self.edit, self.budget, self.random = attacker, goal, edit, budget, random
        self.problem = problem = attacker.scene.edited(edit)
        criterion = _stand_in(attacker.procedure.unstopped)
        self.criterion, self._is_own_race = (
            criterion.corrected(problem.sample.debias),
            criterion is attacker.procedure.method,
        )
        self.is_free = attacker.capability.columns
        self.can_be_blank = (
            self.is_free & attacker.capability.blanks & (problem.sample.codes.levels != BYTE_LEVELS)
        )
        self.kept = np.delete(np.arange(attacker.problem.data.rows), edit.removed)
        columns = np.arange(len(self.is_free))
        self.codes = [
            problem.sample.codes.column(column).codes[: len(self.kept)] for column in columns.tolist()
        ]
        self._matters = np.zeros(len(columns), bool)
        self._last_row: np.ndarray | None = None
        sample = self._with_room(problem.sample)
        # Every attack starts from the tables of the clean rows.
        counted: Counted = (
            {}
            if edit
            else attacker.scene.remembered((self.can_be_blank.tobytes(), sample.label.levels), dict)
        )
        self.tables = GrowingTables(sample, PairTables(sample, columns, problem.workers), counted)

    def _with_room(self, sample: Sample) -> Sample:
        """Add an empty level to each column that can become blank, and a class for a new label after the others."""
        levels = sample.codes.levels.copy()
        for column in np.flatnonzero(self.can_be_blank).tolist():
            levels[column] += not _has_missing(self.problem.data.features.column(column))
        sample = replace(sample, codes=replace(sample.codes, levels=levels))
        if not self.attacker.capability.new_labels:
            return sample
        known, rows = self.attacker.problem.sample.label, np.append(self.kept, self.edit.added.labels)
        classes = np.where(rows < 0, known.levels, known.codes[rows].astype(int))
        return replace(sample, label=Partition.of(classes, known.levels + 1))

    def extended(self, count: int, enough: int) -> Edit:
        """Make the edit larger by so many rows: added, taken out or both, as the threat allows.

        Adding stops early once there are `enough` more rows, if the method's own race is won.
        """
        added, removed, threat = self.edit.added, self.edit.removed, self.attacker.capability.threat
        if threat != "add":
            removed = np.append(removed, self.kept[self._rows_to_remove(count)])
        return Edit(added if threat == "remove" else added + self._rows_to_add(count, enough), removed)

    def _rows_to_add(self, count: int, enough: int) -> PoisonRows:
        """Add, batch by batch, the row that lowers the race's loss most."""
        attacker, known = self.attacker, self.attacker.problem.sample.label.levels
        sizes = [
            stop - start for start, stop in spans(count, -(-attacker.pace.batches * count // self.budget))
        ]
        # Poison moves the bins of a numeric label, and may change their number.
        allowed = attacker.classes[attacker.classes < self.tables.classes].tolist()
        allowed += [known] * attacker.capability.new_labels
        batches, likely = [], allowed
        for number, size in enumerate(sizes):
            # The slopes of a race with many attacked columns are dear, and turn slowly.
            if number % 2 == 0 or np.count_nonzero(self.goal.attacked) == 1:
                slopes = self._slopes()
            if slopes.is_won and self._is_own_race and sum(sizes[:number]) >= max(enough, 1):
                break
            # Of very many classes, trying all now and then is enough.
            labels = likely if number % 6 and len(allowed) > 4 * _LIKELY_CLASSES else allowed
            ranked = self._best_batches(slopes, size, labels)
            likely, self._last_row = [batch.label for batch in ranked[:_LIKELY_CLASSES]], ranked[0].levels
            batches.append(ranked[0])
            self.tables.add(*ranked[0][1:])
        return self._as_rows(
            *(
                np.repeat([batch[part] for batch in batches], sizes[: len(batches)], axis=0)
                for part in range(3)
            )
        )

    def _as_rows(self, bases: np.ndarray, levels: np.ndarray, classes: np.ndarray) -> PoisonRows:
        """Find real values for rows that are given by their levels."""
        scene, random, known = self.attacker.scene, self.random, self.attacker.problem.sample.label.levels
        of_class = scene.rows_of_classes(classes % known, random)
        bases = of_class if self.is_free.all() else self.kept[bases]
        self._tell_copies_apart(levels[0])
        cells = np.where(self.is_free, self._examples[self.tables.starts[:-1] + levels], bases[:, None])
        if self.attacker.hides:
            cells[:, ~self._matters] = bases[:, None]
            for column in np.flatnonzero(self.is_free & self._matters).tolist():
                cells[:, column] = scene.of_same_bin(
                    column, self.attacker.capability.box, cells[:, column], random
                )
        return PoisonRows(bases, cells, np.where(classes == known, -1, of_class))

    def _rows_to_remove(self, count: int) -> np.ndarray:
        """Find those of the kept rows that would cost most to add, but spare one of each class."""
        tables, slopes = self.tables, self._slopes()
        label = tables.sample.label.codes[: len(self.kept)].astype(np.intp)
        costs = -slopes.label * np.log(np.maximum(tables.class_sizes, 1e-300))[label]
        for slot, column in np.argwhere(slopes.at_least(_STEEP_SHARE)).tolist():
            given, offset, (along_cell, along_class) = (
                slopes.givens[slot],
                slopes.offsets[slot],
                slopes.by_table[slot, column],
            )
            lines = slice(offset, offset + (1 if given < 0 else tables.levels[given]))
            logs = np.log(tables.counts[lines, :, slice(*tables.starts[column : column + 2])].clip(1e-300))
            by_cell = along_cell * logs[:, -1:] + along_class * logs
            costs -= by_cell[0 if given < 0 else self.codes[given], label, self.codes[column]]
        dearest = np.argsort(-costs, kind="stable")
        return np.delete(dearest, -1 - np.unique(label[dearest[::-1]], return_index=True)[1])[:count]

    def _real_rows(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Draw some of the kept rows, and give their levels too."""
        rows = self.random.integers(len(self.kept), size=count)
        return rows, np.array([codes[rows] for codes in self.codes], np.int64).T.copy()

    @lazy
    def _examples(self) -> np.ndarray:
        """For each level of each column, a clean row to take the value from."""
        examples, places = (
            np.full(self.tables.starts[-1], _BARRED),
            np.full(self.attacker.problem.data.rows, -1),
        )
        places[self.kept] = np.arange(len(self.kept))
        for column in np.flatnonzero(self.is_free).tolist():
            donors = self.attacker.scene.donors(column, self.attacker.capability.box)
            donors = donors[places[donors] >= 0]
            codes = self.codes[column][places[donors]]
            # The middle of a bin is likeliest to stay in it when the edges move.
            sizes = np.bincount(codes)
            middles = (sizes.cumsum() - (sizes + 1) // 2)[sizes > 0]
            examples[self.tables.starts[column] + np.flatnonzero(sizes)] = donors[
                codes.argsort(kind="stable")[middles]
            ]
        examples[self.tables.starts[1:][self.can_be_blank] - 1] = BLANK
        return examples

    def _tell_copies_apart(self, row: np.ndarray) -> None:
        """A rival that is set aside as a copy becomes a candidate once one row differs."""
        for own, other in self.problem.copies.items() if not self.goal.promote else ():
            twins = self.codes[own][self.codes[other] == row[other]]
            settable = np.flatnonzero(self._examples[slice(*self.tables.starts[own : own + 2])] != _BARRED)
            if row[own] == (twins[0] if len(twins) else row[other]) and len(settable) > 1:
                row[own] = settable[settable != row[own]][0]

    def _best_batches(self, slopes: Slopes, size: int, labels: list[int]) -> list[_Batch]:
        """Find one for each label, the best first."""
        tables, class_weights = self.tables, self.problem.sample.class_weights
        is_given = np.zeros_like(self.is_free)
        is_given[slopes.givens[1:]] = True
        if self.attacker.hides:
            stakes = slopes.steepness.clip(0).sum(axis=0)
            self._matters |= is_given | (stakes > _STEEP_SHARE * stakes.max())
        strong, allowed = slopes.at_least(_STRONG_SHARE), self._examples != _BARRED
        contested = np.flatnonzero(self.is_free & (is_given | strong.any(axis=0)))
        race = tables.counts, tables.starts, slopes.givens, slopes.offsets, slopes.by_table
        # If every column is free, any row will do as a start, and the last one is seldom far from the best.
        bases, starts = self._real_rows(4 if self.is_free.all() else 256)
        if self.is_free.all() and self._last_row is not None:
            starts[0] = self._last_row
        options = []
        for label in labels:
            weight = size * (1.0 if class_weights is None else class_weights[label])
            best = row_costs(*race, strong, starts, label, weight).argmin()
            row = starts[best].copy()
            improve_row(*race, strong, row, label, weight, allowed, contested)
            cost = row_costs(*race, strong, row[None], label, weight)[0]
            cost -= slopes.label * math.log(tables.class_sizes[label] + 0.4 * weight)
            options.append((cost, _Batch(bases[best], row, label, weight)))
        ranked = [batch for _, batch in sorted(options, key=lambda option: option[0])]
        others = np.flatnonzero(self.is_free & ~is_given)
        improve_row(*race, slopes.at_least(_FAINT_SHARE), *ranked[0][1:], allowed, others)
        return ranked

    def _slopes(self) -> Slopes:
        """Columns share pair tables, so an attack on many does best to fight for only the last few at a time."""
        goal = self.goal
        if np.count_nonzero(goal.attacked) > 1 and self.criterion.term:
            path = ScoreGaps(
                self.criterion, self.tables, goal._replace(attacked=np.zeros_like(goal.attacked))
            ).path
            goal = goal._replace(attacked=goal.attacked.copy())
            goal.attacked[[column for column in path if goal.attacked[column]][: -math.ceil(goal.k / 4)]] = (
                False
            )
        gaps = ScoreGaps(self.criterion, self.tables, goal)
        return gaps.slopes(self.budget / self.tables.total, self.attacker.sharpness)


def _has_missing(column: Column) -> bool:
    return column.has_missing if isinstance(column, Factor) else bool(np.isnan(column.max()))


def _stand_in(method: object) -> Criterion:
    """Methods that do not run on pair tables are attacked through the nearest one that does."""
    if not isinstance(method, Criterion):
        return criteria.mim()
    return criteria.jmi() if method.combine == "joint" else method

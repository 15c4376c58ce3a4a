"""The search behind every aimed attack: keep some columns out of a selection, or bring one in.

It adds a batch of the row that helps most on the count tables, and repeats. Poison also moves the bins, so it is made
in rounds, and the bins are fitted again for each.
"""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ironsieve.counting.codes import BYTE_LEVELS
from ironsieve.counting.factors import Factor
from ironsieve.counting.partition import Partition
from ironsieve.info.pairs import PairTables
from ironsieve.lazy import lazy
from ironsieve.poison.attacks.best_row import improve_row, row_costs
from ironsieve.poison.attacks.poisoner import Poisoner
from ironsieve.poison.attacks.race import Race, Slopes
from ironsieve.poison.attacks.rows import Edit, PoisonRows
from ironsieve.poison.attacks.scene import Scene
from ironsieve.poison.attacks.tables import GrowingTables
from ironsieve.schema.cells import Column
from ironsieve.selection import criteria
from ironsieve.selection.criterion import Criterion
from ironsieve.table.problem import Problem
from ironsieve.table.rows import BLANK

Heeded = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]
_MOST_CELLS = 2**24
_MOST_RIVALS = 200
_MOST_CLASSES = 24
_CACHED_ROWS = 1024
_BARRED = -2
_RECOUNTS = (0.3, 0.55, 0.75, 0.9)
"""After what shares of the rows that it takes out an attack counts again."""
# A table is heeded if its slope is at least this share of the steepest:
_STRONG = 0.002  # to choose a row's label, and the columns that others are paired with;
_FAINT = 1e-4  # to choose the other columns.
_LEAST_STAKE = 0.02
"""An attacker who hides leaves a column as it is, if its slopes come to less than this share of the largest."""


def steer(
    attacker: Poisoner,
    attacked: Collection[int],
    count: int,
    random: np.random.Generator,
    head: Edit | None = None,
    enough: float = math.inf,
    promote: bool = False,
) -> Edit:
    """Grow an edit to this size, so that it keeps the attacked columns out or, with `promote`, brings them in.

    From `enough` rows on, it stops as soon as the tables show that it has won.
    """
    clean, method = attacker.problem, attacker.procedure.unstopped
    forced, rivals = clean.preparation.include, max(_MOST_RIVALS, 3 * attacker.size)
    columns = np.union1d(clean.most_relevant(clean.eligible, rivals), [*attacked, *forced]).astype(int)
    levels = clean.sample.codes.levels[columns]
    if (
        clean.rule.is_textbook
        and attacker.size * levels.mean() * levels.sum() * clean.sample.label.levels > _MOST_CELLS
    ):
        binned = Problem(clean.data, replace(clean.preparation, bins="auto"), clean.workers)
        attacker = replace(attacker, scene=Scene(binned))
    # Methods that do not run on pair tables are attacked through the nearest one that does.
    method = method if isinstance(method, Criterion) else criteria.mim()
    is_own_race = method is attacker.procedure.method and method.combine != "joint" and len(attacked) == 1
    enough = (
        enough if is_own_race and attacker.scale == 1 and attacker.capability.threat == "add" else math.inf
    )
    race = Race(
        (criteria.jmi() if method.combine == "joint" else method).corrected(attacker.problem.sample.debias),
        attacker.size,
        columns.searchsorted(forced).tolist(),
        np.isin(columns, list({*attacked} - {*forced})),
        promote,
    )
    seen = max(1, round(count * attacker.scale))  # In the attacker's own data, this many rows weigh the same.
    edit = head.thinned(int(len(head) * attacker.scale)) if head else Edit.none(len(clean.usable))
    refits = attacker.pace.refits * attacker.problem.rule.is_fitted
    for share in (*(refits if attacker.capability.threat == "add" else _RECOUNTS), 1):
        if (more := math.ceil(share * seen) - len(edit)) > 0:
            edit = _Round(attacker, columns, race, edit, seen, random).extended(more, enough)
        if len(edit) < share * seen:
            break
    return edit if seen == count else Edit(edit.added.thinned(count))


class _Round:
    """Plans under the bins that the attacker's rows have after an `edit`, for a poison of `budget` rows.

    It works on the attacked `columns` and their likeliest rivals alone, and numbers them from 0.
    """

    def __init__(
        self,
        attacker: Poisoner,
        columns: np.ndarray,
        race: Race,
        edit: Edit,
        budget: int,
        random: np.random.Generator,
    ) -> None:
        self.attacker, self.columns, self.race = attacker, columns, race
        self.edit, self.budget, self.random = edit, budget, random
        self.problem, able = attacker.scene.edited(edit, merges=False), attacker.capability
        self.kept = np.delete(np.arange(attacker.problem.data.rows), edit.removed)
        codes = self.problem.sample.codes
        self.codes = np.stack([codes.column(column).codes[: len(self.kept)] for column in columns.tolist()])
        self.is_free = able.columns[columns]
        self.can_be_blank = self.is_free & able.blanks[columns] & (codes.levels[columns] != BYTE_LEVELS)
        # Every attack starts from the tables of the clean rows.
        key = columns.tobytes(), self.can_be_blank.tobytes(), able.new_labels
        source = self._tables() if edit else attacker.scene.remembered(key, self._tables)
        self.tables = GrowingTables(source.sample, source)

    def _tables(self) -> PairTables:
        """Count with an empty level for each column that can become blank, and a last class for a new label."""
        sample, levels = self.problem.sample, self.problem.sample.codes.levels.copy()
        for column in self.columns[self.can_be_blank].tolist():
            levels[column] += not _has_missing(self.problem.data.features.column(column))
        sample = replace(sample, codes=replace(sample.codes, levels=levels))
        if self.attacker.capability.new_labels:
            known, rows = self.attacker.problem.sample.label, np.append(self.kept, self.edit.added.labels)
            classes = np.where(rows < 0, known.levels, known.codes[rows].astype(int))
            sample = replace(sample, label=Partition.of(classes, known.levels + 1))
        return PairTables(sample, self.columns, self.problem.workers)

    def extended(self, count: int, enough: float) -> Edit:
        """Make the edit larger by so many rows: added, taken out or both, as the threat allows."""
        added, removed, threat = self.edit.added, self.edit.removed, self.attacker.capability.threat
        if threat != "add":
            removed = np.append(removed, self.kept[self._dearest_rows()[:count]])
        return Edit(
            added if threat == "remove" else added + self._rows_to_add(count, enough - len(added)), removed
        )

    def _slopes(self) -> Slopes:
        return self.race.slopes(
            self.tables, self.budget / self.tables.class_sizes.sum(), self.attacker.sharpness
        )

    def _heeded(self, slopes: Slopes, least: float) -> Heeded:
        """Lay out for the kernels the tables whose slopes are at least this steep."""
        tables, offsets = (
            self.tables,
            np.array([self.tables.offsets[each] for each in slopes.givens.tolist()]),
        )
        return (
            tables.counts,
            tables.starts,
            slopes.givens,
            offsets,
            slopes.by_table,
            slopes.steepness >= least,
        )

    def _label_cost(self, slopes: Slopes, label: int, weight: float) -> float:
        return -slopes.label * math.log(self.tables.class_sizes[label] + 0.4 * weight)

    def _levels(self, rows: np.ndarray) -> np.ndarray:
        return self.codes.T[rows].astype(np.int64, "C")

    def _dearest_rows(self) -> np.ndarray:
        """Rank the kept rows by what it would cost to add them, but spare one of each class."""
        slopes, labels = self._slopes(), self.tables.sample.label.codes[: len(self.kept)]
        costs, strong = np.empty(len(labels)), self._heeded(slopes, _STRONG)
        for label in np.unique(labels).tolist():
            rows = np.flatnonzero(labels == label)
            for part in np.array_split(rows, 1 + len(rows) // _CACHED_ROWS):
                costs[part] = row_costs(*strong, self._levels(part), label, 0.0)
            costs[rows] += self._label_cost(slopes, label, 0)
        dearest = np.argsort(-costs, kind="stable")
        return np.delete(dearest, -1 - np.unique(labels[dearest[::-1]], return_index=True)[1])

    def _rows_to_add(self, count: int, enough: float) -> PoisonRows:
        """Add, batch by batch, the row that lowers the race's loss most."""
        parts = np.array_split(
            range(count), min(count, math.ceil(self.attacker.pace.batches * count / self.budget))
        )
        batches: list[tuple[int, np.ndarray, int]] = []
        matters = np.full(len(self.columns), not self.attacker.hides)
        for number, part in enumerate(parts):
            # The slopes of a race with many attacked columns are dear, and turn slowly.
            if number % 2 == 0 or self.race.attacked.sum() == 1:
                slopes = self._slopes()
                stakes = slopes.steepness.sum(axis=0)
                matters |= stakes > _LEAST_STAKE * stakes.max()
                matters[slopes.givens[1:]] = True
            if slopes.is_won and part[0] >= max(enough, 1):
                break
            base, row, label = self._best_row(slopes, len(part), batches[-1][1] if batches else None)
            self.tables.add(row, label, len(part) * self.tables.class_weights[label])
            batches.append((base, row, label))
        bases, levels, labels = (
            np.repeat(each, list(map(len, parts[: len(batches)])), axis=0)
            for each in zip(*batches, strict=True)
        )
        self._tell_copies_apart(levels[0])
        return self._as_rows(bases, levels, labels, matters)

    def _best_row(self, slopes: Slopes, size: int, last: np.ndarray | None) -> tuple[int, np.ndarray, int]:
        """Find the real row to start from, the levels and the label of the best batch of this size."""
        attacker, known = self.attacker, self.attacker.problem.sample.label.levels
        # Poison moves the bins of a numeric label, and may change their number.
        labels = self.random.permutation(attacker.classes[attacker.classes < len(self.tables.class_sizes)])
        strong, allowed = self._heeded(slopes, _STRONG), self._examples != _BARRED
        is_given = np.isin(np.arange(len(self.columns)), slopes.givens, kind="table")
        contested = np.flatnonzero(self.is_free & (is_given | strong[-1].any(axis=0)))
        # If every column is free, any row will do as a start, and the last one is seldom far from the best.
        bases = self.random.integers(len(self.kept), size=4 if self.is_free.all() else 256)
        starts, options = self._levels(bases), []
        if self.is_free.all() and last is not None:
            starts[0] = last
        for label in sorted(labels[:_MOST_CLASSES].tolist()) + [known] * attacker.capability.new_labels:
            weight = size * self.tables.class_weights[label]
            best = row_costs(*strong, starts, label, weight).argmin()
            improve_row(*strong, row := starts[best].copy(), label, weight, allowed, contested)
            cost = row_costs(*strong, row[None], label, weight)[0] + self._label_cost(slopes, label, weight)
            options.append((cost, label, weight, bases[best], row))
        _, label, weight, base, row = min(options)
        others = np.flatnonzero(self.is_free & ~is_given)
        improve_row(*self._heeded(slopes, _FAINT), row, label, weight, allowed, others)
        return base, row, label

    def _tell_copies_apart(self, row: np.ndarray) -> None:
        """A rival that is set aside as a copy becomes a candidate once one row differs."""
        for pair in self.problem.copies.items():
            if np.isin(pair, self.columns).all() and not self.race.promote:
                own, other = self.columns.searchsorted(pair)
                twin = np.append(self.codes[own, self.codes[other] == row[other]], row[other])[0]
                settable = np.flatnonzero(
                    self._examples[slice(*self.tables.starts[own : own + 2])] != _BARRED
                )
                row[own] = np.append(settable[settable != twin], twin)[0] if row[own] == twin else row[own]

    def _as_rows(
        self, bases: np.ndarray, levels: np.ndarray, labels: np.ndarray, matters: np.ndarray
    ) -> PoisonRows:
        """Find real values for rows that are given by their levels, in the columns that matter."""
        attacker, known = self.attacker, self.attacker.problem.sample.label.levels
        of_class = attacker.scene.rows_of_classes(labels % known, self.random)
        rows = attacker.copies(of_class if self.is_free.all() else self.kept[bases])
        columns = self.columns[is_set := self.is_free & matters]
        rows.cells[:, columns] = self._examples[self.tables.starts[:-1] + levels][:, is_set]
        for column in columns.tolist() if attacker.hides else ():
            donors = rows.cells[:, column]
            rows.cells[:, column] = attacker.scene.of_same_bin(
                column, attacker.capability.box, donors, self.random
            )
        return replace(rows, labels=np.where(labels == known, -1, of_class))

    @lazy
    def _examples(self) -> np.ndarray:
        """For each level of each column, a clean row to take the value from."""
        examples, starts = np.full(self.tables.starts[-1], _BARRED), self.tables.starts
        among_kept = np.full(self.attacker.problem.data.rows, -1)
        among_kept[self.kept] = np.arange(len(self.kept))
        for own in np.flatnonzero(self.is_free):
            donors = self.attacker.scene.donors(int(self.columns[own]), self.attacker.capability.box)
            donors = donors[among_kept[donors] >= 0]
            # The middle of a bin is likeliest to stay in it when the edges move.
            sizes = np.bincount(codes := self.codes[own, among_kept[donors]])
            middles = (sizes.cumsum() - (sizes + 1) // 2)[sizes > 0]
            examples[starts[own] + np.flatnonzero(sizes)] = donors[codes.argsort(kind="stable")[middles]]
        examples[starts[1:][self.can_be_blank] - 1] = BLANK
        return examples


def _has_missing(column: Column) -> bool:
    return column.has_missing if isinstance(column, Factor) else bool(np.isnan(column.max()))

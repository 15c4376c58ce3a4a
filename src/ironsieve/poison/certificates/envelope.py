"""The costly part of a proof: lines that bound each conditional entropy for every poison up to one budget."""

import math

import numpy as np

from ironsieve.lazy import lazy, memoised
from ironsieve.poison.certificates.atoms import Dose, Placings, fixed_atoms
from ironsieve.poison.certificates.bounds import (
    F_GIVEN_S,
    LABEL_GIVEN_BOTH,
    S_GIVEN_F,
    Aim,
    Lines,
    Side,
    lines_of,
)
from ironsieve.poison.certificates.candidates import Candidates, check_size
from ironsieve.poison.certificates.chance import BlockCounts, Correction, Levels, correction
from ironsieve.poison.certificates.one_row import Slope, relevance_less_redundancy

_WHOLE = Placings.of([fixed_atoms(1, 0)])
_NO_CENTRE = np.zeros(0)
_TOLL_MARGIN = 0.5


class Envelope:
    """Lines over all candidates f, each found when it is first asked for. `s` is a candidate, or None for no column.

    With `sets_labels_apart`, the lines for the label leave out what new labels add to every candidate alike.
    Without that, a poison in which every row has a label of its own would make all intervals very wide.
    """

    def __init__(self, candidates: Candidates, budget: Dose, sets_labels_apart: bool) -> None:
        self.candidates = candidates
        self.budget = budget
        self.sets_labels_apart = sets_labels_apart and budget.new_classes > 2
        is_frozen = candidates.problem.rule.proof == "frozen"
        self.only_adds_counts = is_frozen and budget.added > 0 and not (budget.removed or budget.new_classes)
        self.rows = candidates.problem.sample.total
        self.debias = candidates.problem.sample.debias
        self.selected: list[int] = []
        """The columns whose terms a search has asked for so far."""
        atoms, self._tables = candidates.atoms(budget)
        self.width = len(atoms)
        self.most_levels = np.array([each.most_levels for each in atoms], float)
        self._new_cells = np.array([each.new_cells for each in atoms], float)
        self._placings = Placings.of(atoms)
        self._last_table: tuple[int | None, np.ndarray] | None = None
        self._alone = self._table(None)
        self._by_class = self._alone[0].T
        self._least, self._most = self._placings.margins(self._by_class)
        self._cell_starts = np.append(0, self._placings.sizes.cumsum())
        self.toll = 0.0
        """The bits that each row with a new label is taken to add to every G(y | ...). Any amount would be sound."""
        if self.sets_labels_apart:
            by_known = float(np.median(self.known_label_given(0.0).rise))
            self.toll = max(math.log2(1 + self.rows / budget.added) + _TOLL_MARGIN, by_known)

    def _table(self, s: int | None) -> np.ndarray:
        """Count the rows by (atom of s, class, atom of every f in turn). Only the last table is kept."""
        if s is None and self._last_table:
            return self._alone
        if self._last_table is None or self._last_table[0] != s:
            firsts, classes = self._placings.firsts, self.candidates.problem.sample.label.levels
            cells = int(firsts[-1]) * classes * (1 if s is None else int(firsts[s + 1] - firsts[s]))
            check_size(cells // 4)
            self.candidates.spend(self.candidates.cells * self.candidates.refitted + 3 * cells)
            self._last_table = s, self._tables.table(s, keep=not self.candidates.refitted)
        return self._last_table[1]

    def _margins(self, s: int | None) -> tuple[np.ndarray, np.ndarray]:
        """Find the least and the most of the present rows by (cell of s, class)."""
        if s is None:
            sizes = self._by_class[: self._placings.firsts[1]].sum(axis=0, keepdims=True)
            return sizes, sizes
        cells = slice(*self._cell_starts[s : s + 2])
        return self._least[cells], self._most[cells]

    def _aim(self, new_classes: float = 0, least_rise: float = 0, new_labels: float = 0) -> Aim:
        added, removed, *_ = self.budget
        return Aim(
            *map(float, (added, removed, self.candidates.lightest, new_classes, least_rise, new_labels))
        )

    def _lines(
        self,
        s: int | None,
        role: int,
        aim: Aim,
        among: np.ndarray | None = None,
        centre: np.ndarray = _NO_CENTRE,
    ) -> Lines:
        among = np.arange(self.width) if among is None else among
        table = self._table(s) if role == LABEL_GIVEN_BOTH else self._table(s).sum(axis=1, keepdims=True)
        # One empty cell stands for all those that added rows can open.
        s_sizes = np.append(
            self._margins(s)[1].sum(axis=1), [0.0] * bool(s is not None and self._new_cells[s])
        )
        side = Side(_WHOLE if s is None else self._placings, int(s or 0), s_sizes, centre)
        # There is no code for endless classes, and so no upper bound.
        is_endless = aim.new_classes == np.inf
        aim = aim._replace(new_classes=0.0) if is_endless else aim
        nanoseconds = len(among) * (5_000 + 30 * table.size / self.width)
        self.candidates.spend(200_000 + nanoseconds)

        def of_part(start: int, stop: int) -> np.ndarray:
            return lines_of(table, among[start:stop], self._placings, self.most_levels, side, role, aim)

        lines = Lines(*np.hstack(self.candidates.problem.workers.split(of_part, len(among), nanoseconds)))
        return lines._replace(ceiling=lines.ceiling + np.inf) if is_endless else lines

    @property
    def _label_aim(self) -> Aim:
        if self.sets_labels_apart:
            return self._aim(0, self.toll, self.budget.added)
        return self._aim(self.budget.new_classes)

    @memoised
    def label_given(self, s: int | None) -> Lines:
        """Bound G(y | f, s)."""
        return self._lines(s, LABEL_GIVEN_BOTH, self._label_aim)

    @lazy
    def label(self) -> Lines:
        """The bounds on G(y), as lines of one entry."""
        return self._of_label_alone(self._label_aim)

    @memoised
    def known_label_given(self, least_rise: float) -> Lines:
        """Bound G(y | f) with no shared amount taken off. If labels are set apart, new ones count only in the gain."""
        if not self.sets_labels_apart:
            return self.label_given(None)
        return self._lines(None, LABEL_GIVEN_BOTH, self._aim(0, least_rise, self.budget.added))

    @lazy
    def known_label(self) -> Lines:
        """The same for G(y)."""
        return self._of_label_alone(self._aim()) if self.sets_labels_apart else self.label

    def _of_label_alone(self, aim: Aim) -> Lines:
        sizes, aim = self._margins(None)[0], aim._replace(new_labels=0.0)
        side = Side(_WHOLE, 0, sizes.sum(axis=1), _NO_CENTRE)
        return Lines(
            *lines_of(
                sizes[:, :, None].copy(), np.zeros(1, int), _WHOLE, np.ones(1), side, LABEL_GIVEN_BOTH, aim
            )
        )

    @memoised
    def selected_given(self, s: int, centred: bool, with_gain: bool) -> tuple[Lines, Lines]:
        """Bound G(s | f) and G(s). If `centred`, both are less one amount that depends on the bins of s."""
        sizes = np.add(*self._margins(s)).sum(axis=1) / 2 + 1
        centre = -np.log2(sizes / sizes.sum()) if centred and self.candidates.refitted else _NO_CENTRE
        aim = self._aim(self._new_cells[s])
        alone = self._lines(None, F_GIVEN_S, aim, np.array([s]), centre)
        if with_gain:
            # The worst poison has about as many rows with new labels as with present ones.
            aim = aim._replace(new_labels=aim.added / 2)
        return self._lines(s, S_GIVEN_F, aim, centre=centre), alone

    @memoised
    def relevance_less_redundancy(self, s: int) -> tuple[Slope, Slope, Slope]:
        """Bound mRMR's whole term, where poison `only_adds_counts`."""
        table = self._table(s)
        self.candidates.spend(1_000_000 + 50 * table.size)
        return relevance_less_redundancy(table, self._placings.firsts, self.budget.added)

    @lazy
    def own(self) -> Lines:
        """The bounds on G(f)."""
        lines = np.empty((len(Lines._fields), self.width))
        for new_cells in np.unique(self._new_cells):
            among = np.flatnonzero(self._new_cells == new_cells)
            lines[:, among] = self._lines(None, F_GIVEN_S, self._aim(new_cells), among)
        return Lines(*lines)

    @memoised
    def label_by_chance(self, s: int | None, with_new_labels: bool) -> Correction:
        """Bound the correction of G(y | f, s) for chance."""
        new_blocks = 0.0 if s is None else self._new_cells[s]
        return self._by_chance(
            BlockCounts(*self._margins(s), new_blocks, self.budget.new_classes * with_new_labels)
        )

    @memoised
    def selected_by_chance(self, s: int) -> Correction:
        """Bound the correction of G(s | f) for chance."""
        least, most = (each.sum(axis=1)[None] for each in self._margins(s))
        return self._by_chance(BlockCounts(least, most, 0.0, self._new_cells[s]))

    def _by_chance(self, table: BlockCounts) -> Correction:
        if not self.debias:
            return Correction(*np.zeros((len(Correction._fields), self.width)))
        self.candidates.spend(300_000 + 20 * min(table.most.size, 300) * self._levels.sizes.shape[1])
        highest = self.own.high(self.budget.added) / (self.rows - self.budget.removed)
        entropies = np.minimum(highest, np.log2(self.most_levels))
        return correction(self._levels, table, self.rows, self.budget, entropies)

    @lazy
    def _levels(self) -> Levels:
        sizes = self._least.sum(axis=1), self._most.sum(axis=1)
        return Levels.of(*sizes, self._placings.sizes, self._new_cells)

    @memoised
    def may_equal(self, s: int) -> np.ndarray:
        """Flag the columns f that could split the rows just as s does, which needs G(s | f) = G(f | s) = 0."""
        added, removed, *_ = self.budget
        alike = np.arange(self.width) != s
        for lines in (self.known_label_given(0.0), self.own):
            low, high = lines.low(removed), lines.high(added) + 1e-6
            alike &= (low <= high[s]) & (low[s] <= high)
        for role in (S_GIVEN_F, F_GIVEN_S):
            if alike.any():
                lines = self._lines(s, role, self._aim(), np.flatnonzero(alike))
                alike[alike] = lines.low(removed) <= 1e-9 * (1 + self.rows)
        return alike

"""Whether one budget can evict a column: the terms' intervals are gathered as the search asks for them."""

import numpy as np

from ironsieve.lazy import lazy
from ironsieve.poison.certificates.candidates import OutOfEffort
from ironsieve.poison.certificates.ranges import Intervals
from ironsieve.poison.certificates.search import REACHED, SAFE, TOO_MANY, Rules, Terms, search
from ironsieve.poison.certificates.terms import Provable, Term
from ironsieve.selection.greedy import TIE

_ONE_SEARCH = 1e8  # In the units of effort that `Candidates` counts.
_FEWEST_SETS = 2000
_MOST_EFFORT = 100  # Memory limits how many sets one search can see.


class Reach:
    """The search for one budget. Columns are numbered as in `Candidates`."""

    def __init__(self, provable: Provable, ranges: Intervals, k: int, effort: float) -> None:
        self.provable = provable
        self.ranges = ranges
        self.k = k
        parts = k * k if provable.criterion.combine == "min" else 10
        self._cost_of_set = 500 + parts * ranges.envelope.width
        self._most_sets = int(min(effort, _MOST_EFFORT) * max(_FEWEST_SETS, _ONE_SEARCH / self._cost_of_set))
        self.selected = ranges.envelope.selected
        self._candidates = candidates = ranges.envelope.candidates
        self._relevance = provable.relevance(ranges)
        # Twice the tie rule's width: the second half is for rounding.
        self._margin = 2 * TIE * (ranges.envelope.rows + ranges.budget.added)
        self._may_be_constant = candidates.guarded & (ranges.own.low <= self._margin)
        self._blocks: list[tuple[np.ndarray, ...]] = [self._block(self._relevance, [0], False)]
        self._terms: Terms | None = None

    def is_safe(self, target: int) -> bool:
        """Whether the target is picked whatever the scores are within their intervals."""
        forced = self._candidates.forced
        if forced[target]:
            return True
        if self._may_be_constant[target] or not self._is_always_picked(target):
            return False
        originals = forced | (np.arange(len(forced)) < target)
        return not (
            self._candidates.guarded[target] and (self.ranges.envelope.may_equal(target) & originals).any()
        )

    def _is_always_picked(self, target: int) -> bool:
        if not self.provable.criterion.term:
            rivals = self._relevance.own.high >= self._relevance.own.low[target] - self._margin
            return int(np.count_nonzero(rivals | self._candidates.forced)) <= self.k
        while True:
            outcome, sets = search(self._gathered(), self._rules, target, self._most_sets)
            self._candidates.spend(200_000 + sets * self._cost_of_set)
            if outcome == TOO_MANY:
                raise OutOfEffort
            if outcome in (SAFE, REACHED):
                return outcome == SAFE
            self._blocks.append(self._block_for([outcome]))
            self.selected.append(outcome)

    @lazy
    def _rules(self) -> Rules:
        criterion, ranges = self.provable.criterion, self.ranges
        everyone = np.ones(ranges.envelope.width, bool)
        some_wait = ranges.envelope.debias and criterion.only_lowers_relevance
        surely_first, possibly_first = ranges.plausible if some_wait else (everyone, everyone)
        return Rules(
            self.k,
            np.flatnonzero(self._candidates.forced),
            criterion.combine == "min",
            criterion.combine == "mean",
            criterion.with_relevance and not self.provable.terms_hold_relevance(ranges),
            ~self._may_be_constant,
            surely_first,
            possibly_first,
            self._margin,
            self._margin if self.provable.scales_with_rows else 2 * TIE,
        )

    def _block(self, term: Term, selected: list[int], copies: np.ndarray | bool) -> tuple[np.ndarray, ...]:
        """Lay out a term and its copies with a row for each selected column."""
        wide = np.empty((3, len(selected), self.ranges.envelope.width))
        # The search strikes a column out with NaN, so none may come from arithmetic.
        wide[0], wide[1], wide[2] = np.fmax(term.own.low, -np.inf), np.fmin(term.own.high, np.inf), copies
        narrow = np.empty((3, len(selected), 1))
        narrow[0], narrow[1], narrow[2] = *term.selected, term.label
        return wide, narrow[:, :, 0]

    def _block_for(self, selected: list[int]) -> tuple[np.ndarray, ...]:
        term, candidates = self.provable.term(self.ranges, selected), self._candidates
        may_equal = np.array([self.ranges.envelope.may_equal(s) for s in selected])
        # Of two equal columns, the one that is forced or comes first is kept.
        is_later = np.array(selected)[:, None] < np.arange(len(candidates.forced))
        gives_way = candidates.guarded & (is_later | candidates.forced[selected, None])
        return self._block(term, selected, may_equal & gives_way)

    def _gathered(self) -> Terms:
        """Give the terms of all the columns that are `selected` so far."""
        if self._terms and len(self._terms.low) > len(self.selected):
            return self._terms
        if lacking := self.selected[sum(wide.shape[1] for wide, _ in self._blocks) - 1 :]:
            self._blocks.append(self._block_for(lacking))
        wide, narrow = (np.concatenate(parts, axis=1) for parts in zip(*self._blocks, strict=True))
        self._blocks = [(wide, narrow)]
        (low, high, copies), (shared_low, shared_high, labels) = wide, narrow
        row_of = np.zeros(low.shape[1], int)
        row_of[self.selected] = np.arange(1, len(low))
        excess = labels[:, None] - labels
        gaps = shared_low[:, None] - shared_high + np.minimum(*(excess * end for end in self.ranges.label))
        np.fill_diagonal(gaps, 0)
        self._terms = Terms(low, high, copies > 0, row_of, gaps, shared_low + labels * self.ranges.label.low)
        return self._terms

"""Keep what a selection has counted about every column, without its rows and without counting more."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ironsieve.counting.factors import Factor
from ironsieve.info.chance import Shares
from ironsieve.info.significance import Evidence
from ironsieve.lazy import lazy
from ironsieve.selection.basis import ColumnScores, Profile
from ironsieve.selection.chance import LEVEL
from ironsieve.selection.criterion import Criterion, Pair
from ironsieve.selection.method import Method
from ironsieve.selection.pairwise import pair_with
from ironsieve.table.binning.bins import ColumnCuts
from ironsieve.table.features import Features
from ironsieve.table.problem import Problem

_MOST_PAIRS = 2**19
_REDUNDANT = 0.25
"""A pick makes a column redundant if, beside it, the column adds at most this share of its own relevance."""


@dataclass(frozen=True, eq=False)
class Counts:
    """The `Measures` of a selection that was just made. Each array has an entry for each column."""

    picks: list[int]
    relevance: np.ndarray
    levels: np.ndarray
    copies: Mapping[int, int]
    pairs: Sequence[Pair]
    """Every column against each of the first picks."""
    evidence: Evidence | None
    shares: Shares | None
    rows: float
    cuts: ColumnCuts | None
    missing: np.ndarray | None
    """Given where there are no bins to tell it."""

    @lazy
    def scores(self) -> ColumnScores:
        unknown = np.full(len(self.levels), np.nan)
        missing = self._missing_by_bins() if self.missing is None else self.missing
        p_values = unknown if self.evidence is None else self.evidence.p_values()
        bins = (self._levels_in_use() - (missing > 0)).astype(float)
        return ColumnScores(self.relevance.clip(0), p_values, bins, missing, self._twins(p_values))

    @lazy
    def profiles(self) -> list[Profile | None]:
        return [None if self.missing is not None else self._profile(column) for column in self.picks]

    def _profile(self, column: int) -> Profile:
        assert self.shares and self.cuts is not None
        cuts = self.cuts[column]
        distinct, of_level, starts = self.shares
        rows = (self.rows * distinct[of_level[starts[column] : starts[column + 1]]]).round(3).tolist()
        return Profile(cuts, (*rows, *[0.0] * (len(cuts.values) + 2 - len(rows))))

    def _levels_in_use(self) -> np.ndarray:
        if self.shares is None:
            return self.levels
        distinct, of_level, starts = self.shares
        return np.add.reduceat(distinct[of_level] > 0, starts[:-1], dtype=int)

    def _missing_by_bins(self) -> np.ndarray:
        """Missing values have the level after the last bin, or after the pool of rare categories."""
        assert self.shares and self.cuts is not None
        distinct, of_level, starts = self.shares
        return np.where(
            self.levels > self.cuts.counts + 1, self.rows * distinct[of_level[starts[1:] - 1]], 0
        ).round(3)

    def _twins(self, p_values: np.ndarray) -> np.ndarray:
        twins = np.full(len(self.levels), np.nan)
        if self.pairs:
            added = np.array([pair.conditional_relevance for pair in self.pairs])
            tells = (self.relevance > 1e-9) & ~(p_values > LEVEL)
            is_redundant = tells & (added.min(axis=0) <= _REDUNDANT * self.relevance)
            twins[is_redundant] = np.array(self.picks)[added.round(9).argmin(axis=0)][is_redundant]
        picked = set(self.picks)
        for copy, first in self.copies.items():
            twins[copy] = first if first in picked else twins[first]
        twins[self.picks] = np.nan
        return twins


def overheard(method: Method, width: int, pairs: list[Pair]) -> Method:
    """Make a criterion that also adds to `pairs` what it counts anyway: every column against each pick."""
    if not (isinstance(method, Criterion) and method.needs_class and method.combine != "joint"):
        return method
    term = method.term
    assert term

    def noted(pair: Pair) -> object:
        if len(pair.h_f) == width and len(pairs) * width < _MOST_PAIRS:
            pairs.append(pair)
        return term(pair)

    listener = replace(method, term=noted)
    # Finding these out calls the term with made-up pairs.
    vars(listener).update(needs_class=True, only_lowers_relevance=method.only_lowers_relevance)
    return listener


def counts_of(problem: Problem, picks: list[int], pairs: list[Pair], thorough: bool) -> Counts:
    """Gather the counts. Only if `thorough` are the rows read again, for what the method had no need of."""
    entropies, sample = problem.entropies, problem.sample
    cuts = None if problem.rule.is_textbook else problem.column_cuts
    if thorough:
        pairs = [
            pair_with(entropies, pick) for pick in picks[: max(1, 64 * _MOST_PAIRS // len(problem.usable))]
        ]
    return Counts(
        picks,
        entropies.relevance,
        sample.codes.levels,
        problem.copies,
        pairs[: len(picks)],
        entropies.evidence if sample.debias or thorough else None,
        None if cuts is None else entropies.shares,
        problem.data.rows if sample.row_weights is None else sample.row_weights.sum(),
        cuts,
        _missing(problem) if cuts is None else None,
    )


def _missing(problem: Problem) -> np.ndarray:
    features: Features = problem.data.features
    if problem.data.in_chunks:
        return np.full(features.width, np.nan)
    if features.sparse is not None:
        owners = features.sparse.indptr.searchsorted(np.flatnonzero(np.isnan(features.sparse.data)), "right")
        return np.bincount(owners - 1, minlength=features.width).astype(float)
    if features.matrix is not None:
        is_float = features.matrix.dtype.kind == "f"
        return np.isnan(features.matrix).sum(axis=0, dtype=float) if is_float else np.zeros(features.width)
    gaps = (
        each.partition.codes == len(each.values) if isinstance(each, Factor) else each != each
        for each in features
    )
    return np.array(list(map(np.count_nonzero, gaps)), float)

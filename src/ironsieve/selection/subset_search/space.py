"""The subsets that a search may visit, and their scores."""

import math
from collections.abc import Sequence

import numpy as np

from ironsieve.errors import InputError
from ironsieve.selection.greedy import TIE
from ironsieve.selection.subset_search.measures import Measure, Subset
from ironsieve.table.problem import Problem

MOST_SECONDS = 300


class Space:
    """The subsets that a search may visit. A search of your own gets one, and returns a subset.

    Attributes:
        start: The positions of the included columns, which every subset holds.
        candidates: The positions of the columns that a subset may add.
        most: The largest size of a subset.
        random: A seeded NumPy generator.

    >>> import ironsieve as iv
    >>> def best_single(space):
    ...     return max(([column] for column in space.candidates), key=space.score)
    >>> iv.select([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 0, 1], method="search", search=best_single).indices
    [1]
    """

    def __init__(self, problem: Problem, measure: Measure, most: int, tolerance: float) -> None:
        self.measure = measure
        self.notes = problem.notes
        self.start = problem.preparation.include
        columns = np.flatnonzero(problem.usable) if measure.columns is None else measure.columns
        self.candidates = np.setdiff1d(columns, self.start).astype(np.int64)
        self.most = min(most, len(self.start) + len(self.candidates))
        self.random = np.random.default_rng(problem.preparation.seed)
        self._relevance = problem.entropies.relevance.round(9)
        self.goal = math.inf
        """A score that is good enough. No subset is given more."""
        if measure.monotone:
            self.goal = self.score(self.with_start(self.candidates)) - tolerance

    def with_start(self, columns: np.ndarray) -> Subset:
        """Follow the included columns with these, most relevant first, which leaves the fewest rows to count."""
        return (*self.start, *columns[np.lexsort((columns, -self._relevance[columns]))].tolist())

    def score(self, subset: Sequence[int]) -> float:
        """Score a subset. Higher is better."""
        if not len(subset):
            return -math.inf
        return float(self.adding(tuple(subset[:-1]), np.array([subset[-1]]))[0])

    def adding(self, subset: Subset, candidates: np.ndarray) -> np.ndarray:
        """Score the subset with each candidate in turn."""
        return np.minimum(self.measure.adding(subset, candidates), self.goal) - self.measure.price * (
            len(subset) + 1
        )

    def outside(self, subset: Subset) -> np.ndarray:
        """List the candidates that are not in the subset."""
        return self.candidates[~np.isin(self.candidates, subset)]

    def reached(self, score: float) -> bool:
        """Whether a score is good enough to end the search."""
        return score >= self.goal - TIE

    def subsets_in(self, seconds: float) -> int:
        """Guess how many subsets can be scored in this time."""
        return int(seconds / self.measure.seconds(self.start))

    def check_size(self, search: str, subsets: int, passes: int = 1) -> None:
        """Refuse a search that would not finish. Each subset takes `passes` over the rows."""
        limit = self.subsets_in(MOST_SECONDS / passes)
        if subsets > limit:
            size = f"{subsets:,}" if subsets < 10**15 else f"about 10^{math.log10(subsets):.0f}"
            raise InputError(
                f"The {search} search would score {size} subsets, and the limit for these rows and this "
                f"measure is {limit:,}. Use fewer columns, a smaller k or another search."
            )

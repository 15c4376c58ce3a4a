"""The subsets that a search may visit, and their scores."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from ironsieve.errors import InputError
from ironsieve.selection.greedy import TIE, leader
from ironsieve.table.problem import Problem

MOST_SECONDS = 300

Subset = tuple[int, ...]


class Measure(ABC):
    """How good a subset of columns is. Higher is better.

    Times are estimated from sizes rather than read from a clock, so that a search ends alike on any machine.
    """

    monotone = False
    """Whether no subset can beat the set of all columns."""

    columns: np.ndarray | None = None
    """The columns that it can score, if not all the usable ones."""

    price = 0.0
    """How much a column must add to the score to be worth having."""

    seconds = 1e-6
    """The time to score one subset."""

    seconds_spent = 0.0
    """The time that a monotone measure has taken so far."""

    @abstractmethod
    def adding(self, subset: Subset, candidates: np.ndarray) -> np.ndarray:
        """Score the subset with each candidate in turn."""


class Space:
    """The subsets that a search may visit. A search of your own gets one, and returns a subset.

    Attributes:
        start: The positions of the included columns, which every subset holds.
        candidates: The positions of the columns that a subset may add.
        most: The largest size of a subset.
        random: A seeded NumPy generator.
        best: The best subset of at most that size that has been scored so far; of equals, the smallest.

    >>> import ironsieve as iv
    >>> def best_single(space):
    ...     return max(([column] for column in space.candidates), key=space.score)
    >>> iv.select([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 0, 1], method="search", search=best_single).indices
    [1]
    """

    def __init__(self, problem: Problem, measure: Measure, most: int, tolerance: float) -> None:
        self.measure, self.notes, self.start = measure, problem.notes, problem.preparation.include
        columns = np.flatnonzero(problem.usable) if measure.columns is None else measure.columns
        self.candidates = np.setdiff1d(columns, self.start).astype(np.int64)
        self.most = min(most, len(self.start) + len(self.candidates))
        self.random = np.random.default_rng(problem.preparation.seed)
        self._ranks = (-problem.entropies.relevance.round(9)).argsort(kind="stable").argsort()
        self.goal = math.inf
        """A score that is good enough. No subset is given more."""
        if measure.monotone:
            every = self.with_start(self.candidates)
            self.goal = measure.adding(every[:-1], np.array(every[-1:]))[0] - tolerance
        self.best, self.best_score = self.start, -math.inf
        self.score(self.start)

    def with_start(self, columns: np.ndarray) -> Subset:
        """Follow the included columns with these, most relevant first, which leaves the fewest rows to count."""
        return (*self.start, *columns[self._ranks[columns].argsort()].tolist())

    def score(self, subset: Sequence[int]) -> float:
        """Score a subset. Higher is better."""
        return float(self.adding(tuple(subset[:-1]), np.array(subset[-1:]))[0]) if len(subset) else -math.inf

    def adding(self, subset: Subset, candidates: np.ndarray) -> np.ndarray:
        """Score the subset with each candidate in turn."""
        size = len(subset) + 1
        scores = np.minimum(self.measure.adding(subset, candidates), self.goal) - self.measure.price * size
        position, score, _ = leader(scores, np.ones(len(scores), bool))
        if size <= self.most and score > self.best_score + (-TIE if size < len(self.best) else TIE):
            self.best, self.best_score = (*subset, int(candidates[position])), score
        return scores

    def outside(self, subset: Subset) -> np.ndarray:
        """List the candidates that are not in the subset."""
        return self.candidates[~np.isin(self.candidates, subset)]

    def reached(self, score: float | None = None) -> bool:
        """Whether a score, by default the best so far, is good enough to end the search."""
        return (self.best_score if score is None else score) >= self.goal - TIE

    def check_size(self, search: str, subsets: int, passes: int = 1) -> None:
        """Refuse a search that would not finish. Each subset takes `passes` over the rows."""
        if subsets > (limit := int(MOST_SECONDS / passes / self.measure.seconds)):
            size = f"{subsets:,}" if subsets < 10**15 else f"about 10^{math.log10(subsets):.0f}"
            raise InputError(
                f"The {search} search would score {size} subsets, and the limit for these rows and this "
                f"measure is {limit:,}. Use fewer columns, a smaller k or another search."
            )
